import subprocess
import sys
from pathlib import Path

import pytest

import tilesim
from tests.sweep.project import ROOT, rows, sweep

EXAMPLE = ROOT / "examples/custom_hardware.py"
MINE = """\
import functools
from dataclasses import dataclass
import numpy as np
from tilesim import Scheduler

USED = 1
NAMES = {"a", "b", "c"}

@functools.cache
def pick(index):
    return int(np.mod(index, USED))

@dataclass
class Mine(Scheduler):
    chip: object

    @property
    def names(self):
        return NAMES

    def place(self, index, count, room):
        return pick(index)
"""


def time_us(results):
    [run] = results.runs.to_pylist()
    assert run["status"] == "ok", run["error"]
    return run["gpu_time_us"]


def test_a_scheduler_class_decides_the_time_and_what_it_reaches_decides_the_id(project):
    options = {"scheduler": "mine.py:Mine", "params": {"n": 2**16}}
    Path("mine.py").write_text(MINE)
    on_one_core = time_us(sweep(**options))
    Path("mine.py").write_text(
        MINE + "\nmod = 1  # an attribute of this name is used, but not the variable\n"
    )
    assert sweep(**options).computed == 0

    Path("mine.py").write_text(MINE.replace("USED = 1", "USED = 8"))

    assert time_us(sweep(**options)) < on_one_core / 2
    assert rows("SELECT scheduler, is_latest FROM runs ORDER BY created_at") == [
        ("Mine", False),
        ("Mine", True),
    ]


def test_the_id_is_the_same_in_another_process(project):
    Path("mine.py").write_text(MINE)
    script = "from sim.sweep.custom import load_custom; print(load_custom('mine.py:Mine').digest)"

    digests = {
        subprocess.check_output(
            [sys.executable, "-c", script], env={"PYTHONHASHSEED": seed, "PYTHONPATH": ROOT}
        )
        for seed in ("1", "2", "3")
    }

    assert len(digests) == 1


def test_classes_from_one_factory_are_told_apart(project):
    def using(cores):
        class Few(tilesim.Scheduler):
            def __init__(self, chip):
                pass

            def place(self, index, count, room):
                return index % cores

        return Few

    assert [sweep(scheduler=using(cores)).computed for cores in (1, 2, 1)] == [1, 1, 0]


def test_the_worked_example_runs_and_its_cache_misses_when_it_is_too_small(project):
    options = {"scheduler": f"{EXAMPLE}:Neighbours", "memory_levels": {"llc": f"{EXAMPLE}:DirectMapped"}}

    sweep(params={"n": 2**18}, overrides={"llc_kib": [64, 8192], "cores": 2}, **options)

    small, large = rows(
        "SELECT last_level_cache_miss_rate, overrides->>'llc' FROM runs JOIN encoder_counters USING (run_id) "
        "ORDER BY llc_kib"
    )
    assert small[0] > large[0] + 40
    assert small[1] == "DirectMapped"


@pytest.mark.parametrize(
    "core", ["index % (self.chip.cores - 1)", "int(__import__('fractions').Fraction(0, self.chip.cores - 1))"]
)
def test_an_exception_in_or_below_a_class_fails_its_run_with_the_line(project, core):
    Path("mine.py").write_text(MINE.replace("return pick(index)", f"return {core}"))

    sweep(scheduler="mine.py:Mine", overrides={"cores": [1, 2]})

    failed, ok = rows("SELECT status, error FROM runs ORDER BY cores")
    assert failed[0] == "failed"
    assert failed[1].startswith("mine.py:22: ZeroDivisionError")
    assert ok == ("ok", None)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (MINE, {"scheduler": "mine.py:Min"}, "did you mean 'Mine'"),
        (MINE, {"memory_levels": {"llc": "mine.py:Mine"}}, "lacks access, flush"),
        (MINE.replace("def place", "def put"), {"scheduler": "mine.py:Mine"}, "lacks place"),
        ("class A:\n  def place(*_): pass", {"scheduler": "mine.py:A"}, r"__init__\(self, chip\)"),
        (MINE, {"scheduler": "gone.py:Mine"}, "gone.py: cannot be read: No such file"),
        ("\nimport no_such_module", {"scheduler": "mine.py:Mine"}, "mine.py:2: ModuleNotFoundError"),
        (MINE.replace("USED = 1", "USED = (x for x in ())"), {"scheduler": "mine.py:Mine"}, "cannot be sent"),
        (MINE, {"scheduler": "mine.py:Mine", "overrides": {"scheduler": "packed"}}, "one or the other"),
        (MINE, {"overrides": {"scheduler": "mine.py:Mine"}}, "least_loaded"),
    ],
)
def test_a_wrong_class_is_refused_before_any_work(project, source, options, message):
    Path("mine.py").write_text(source)

    with pytest.raises(tilesim.InputError, match=message):
        sweep(**options)
