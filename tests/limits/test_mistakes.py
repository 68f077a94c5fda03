"""A scenario with one mistake runs, or is refused with its place. TILESIM_TEST_SEEDS tries more mistakes."""

import os
import random
import re
from pathlib import Path

import pytest

import scenarios
from scenarios.files.load import example_names, load_scenario
from scenarios.files.yaml import read_yaml
from sim.workload import prepare
from tests.limits.mistakes import at, misspelt, mistakes, places, with_value
from tests.support import frame_result
from tilesim.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ROUNDS = int(os.environ.get("TILESIM_TEST_SEEDS", 1))
EXAMPLES = Path(scenarios.__file__).with_name("examples")
EVERYTHING = Path(__file__).parents[1] / "files" / "everything.yaml"
LIBRARIES = {}


def accepted(file, count, use):
    """How many of `count` mistakes still leave a scenario that `use` takes."""
    document, chance, taken = read_yaml(file).value, random.Random(file.stem), 0
    # Each change to these would compile the shaders again.
    paths = [path for path in places(document) if not {"params", "compile", "constants"} & {*path}]
    for path in chance.choices(paths, k=count):
        what, changed = chance.choice(list(mistakes(document, path, chance)))
        message = None
        try:
            use(prepare(load_scenario(changed), LIBRARIES))
        except InputError as error:
            message = str(error)
        except Exception as error:
            error.add_note(f"{path} was {what}")
            raise
        assert message is None or re.match(r"scenario: \S|\S+\.(metal|h):\d+: ", message), (path, what)
        taken += message is None
    return taken


@pytest.mark.parametrize("name", example_names())
def test_an_example_is_prepared_or_refused(monkeypatch, name):
    monkeypatch.chdir(EXAMPLES)
    assert accepted(EXAMPLES / f"{name}.yaml", 12 * ROUNDS, lambda workload: None) < 12 * ROUNDS


def test_a_frame_of_everything_is_timed_or_refused(monkeypatch):
    def run(workload):
        assert frame_result(workload).gpu_time_us > 0

    monkeypatch.chdir(EVERYTHING.parent)
    assert accepted(EVERYTHING, 100 * ROUNDS, run) > 0


@pytest.mark.parametrize("x", [1e30, -1e30])
def test_a_viewport_far_outside_the_pass_draws_nothing(monkeypatch, x):
    monkeypatch.chdir(EVERYTHING.parent)
    path = ("command_buffers", 1, "encoders", 1, "draws", 0, "viewport", 0)
    workload = prepare(load_scenario(with_value(read_yaml(EVERYTHING).value, path, x)), LIBRARIES)
    draw = frame_result(workload).tables["command_counters"][3]
    assert (draw["vs_invocations"], draw["fs_invocations"]) == (6, 0)


def test_no_misspelt_key_is_ignored(monkeypatch):
    monkeypatch.chdir(EVERYTHING.parent)
    document = read_yaml(EVERYTHING).value
    keys = [path for path in places(document) if isinstance(path[-1], str) and len(path) > 1]
    for path in keys:
        with pytest.raises(InputError):
            prepare(load_scenario(misspelt(document, path)), LIBRARIES)


def test_nor_is_one_in_work_that_never_runs(monkeypatch):
    monkeypatch.chdir(EVERYTHING.parent)
    idle = ("command_buffers", 1)
    document = with_value(read_yaml(EVERYTHING).value, (*idle, "repeat"), 0)
    load_scenario(document)
    for path in places(at(document, idle), idle):
        are_names = any(re.search("bind|operations|reads|writes", str(key)) for key in path[:-1])
        if isinstance(path[-1], str) and not are_names:
            with pytest.raises(InputError, match=f"unknown key 'q{path[-1]}'"):
                load_scenario(misspelt(document, path))
