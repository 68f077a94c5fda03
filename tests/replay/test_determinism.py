import os
import pickle
import subprocess
import sys
from pathlib import Path

from scenarios.files.load import load_scenario
from sim.execute import execute
from sim.workload import prepare
from tests.support import time_on


def sampled_histogram():
    return execute(prepare(load_scenario("histogram", {"n": 2**20, "group": 16, "per_thread": 1}))).trace


def results(trace):
    result = time_on(trace, llc_policy="random", llc_kib=256)
    return repr((result.gpu_time_us, result.sampled_fraction, result.tables))


def test_the_hash_seed_changes_nothing():
    command = [sys.executable, "-m", "tests.replay.test_determinism"]
    other = subprocess.run(
        command,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "12345"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert other.stdout.strip() == results(sampled_histogram())


def test_replay_leaves_the_trace_as_it_was():
    trace = sampled_histogram()
    before, first = pickle.dumps(trace), results(trace)
    time_on(trace, "a17-pro")
    assert results(trace) == first == results(pickle.loads(before))


if __name__ == "__main__":
    print(results(sampled_histogram()))
