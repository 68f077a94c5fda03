"""What a change to tilesim's own files makes it compute again."""

import pytest

from tests.checkout import Checkout

KEYS = """
from sim.cache import engine_digest, tracing_digest
from sim.jit import kernel_cache
from sim.store.ids import model_version
print("traces", tracing_digest())
print("executor", kernel_cache("sim.execute.kernels.interpreter").name)
print("replay", kernel_cache("sim.replay.kernels").name)
print("predictions", engine_digest())
print("runs", model_version())
"""
TIMING = {"replay", "predictions", "runs"}
EVERYTHING = {"traces", "executor", *TIMING}
RUN = """
import sys, tilesim
results = tilesim.run("saxpy", sys.argv[1:], out="results")
print(results.computed, *results.sql("SELECT run_id FROM runs ORDER BY chip")["run_id"])
"""


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_a_file_ends_the_entries_that_it_may_decide_and_no_others(checkout):
    def keys():
        return {tuple(line.split()) for line in checkout.printed_by(KEYS).splitlines()}

    expected = {
        "sim/trace.py": EVERYTHING,
        "sim/new.py": EVERYTHING,
        "hwmodels/new.py": EVERYTHING,
        "scenarios/model/metal.py": EVERYTHING,
        "sim/compiler/frontend/headers/system/metal_stdlib": EVERYTHING,
        "sim/replay/new.py": TIMING,
        "sim/counters/accuracy.csv": {"runs"},
        "hwmodels/chips/m1.yaml": set(),
        "scenarios/examples/saxpy.metal": set(),
        **{f"sim/{litter}": set() for litter in (".DS_Store", ".trace.py.swp", "trace.py~", "#trace.py#")},
    }
    changed, before = {}, keys()
    for file in expected:
        checkout.append(file)
        after = keys()
        changed[file], before = {name for name, _ in after - before}, after

    assert changed == expected


def test_adding_or_editing_a_chip_keeps_the_runs_of_the_others_and_compiles_nothing(checkout):
    _, m1, m3 = checkout.printed_by(RUN, "m1", "m3").split()
    keys = checkout.printed_by(KEYS)

    checkout.append("hwmodels/chips/z1.yaml", "name: z1\nextends: m3\ncores: {value: 3, grade: estimated}\n")
    checkout.replace("hwmodels/chips/m1.yaml", "cores: {value: 8", "cores: {value: 9")
    computed, new_m1, new_m3, _ = checkout.printed_by(RUN, "m1", "m3", "z1").split()

    assert (computed, new_m1 == m1, new_m3 == m3) == ("2", False, True)
    assert checkout.printed_by(KEYS) == keys
