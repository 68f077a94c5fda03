"""Compiled shaders give the outputs, traces and faults of interpreted ones. Hot ones are compiled."""

import os
from pathlib import Path

import numpy as np
import pytest

import scenarios
from scenarios.files.load import load_scenario
from sim.errors import ExecutionError, SimulationError
from sim.execute import execute
from sim.execute.machine.encoding import encode
from sim.execute.native import objects
from sim.execute.native.heat import NATIVE_VARIABLE
from sim.workload import prepare
from tests.native.seen import all_that_is_seen, kernel_of
from tests.semantics import control_cases, float_cases, integer_cases
from tests.support import uints

EXAMPLES = sorted(path.stem for path in (Path(scenarios.__file__).parent / "examples").glob("*.yaml"))
SMALL = {"n": 70, "width": 96, "height": 64, "steps": 3, "max_iterations": 200}
SMALL_MODEL = {"layers": 1, "width": 128, "heads": 2, "hidden": 192, "vocabulary": 100, "context": 45}


def check(both_ways, workload):
    interpreted, compiled = both_ways(lambda: all_that_is_seen(workload))
    assert [key for key in interpreted | compiled if compiled.get(key) != interpreted.get(key)] == []


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name, both_ways):
    known = load_scenario(name).params
    small = SMALL_MODEL if name == "llm-decode" else {key: SMALL[key] for key in SMALL if key in known}
    check(both_ways, prepare(load_scenario(name, small)))


@pytest.mark.parametrize("seed", range(int(os.environ.get("TILESIM_TEST_SEEDS", "1"))))
@pytest.mark.parametrize(
    "generate",
    [
        lambda seed: control_cases.generate(seed, 2, True),
        lambda seed: float_cases.generate(seed, 25, fast_math=False),
        lambda seed: integer_cases.generate(seed, 25),
    ],
    ids=["control", "floats", "integers"],
)
def test_random_shaders(generate, seed, both_ways):
    source, inputs, _, expected = generate(seed)
    buffers = {"in": inputs.reshape(-1), "out": np.zeros(expected.size, expected.dtype)}
    check(both_ways, kernel_of(source, buffers, expected.shape[1], compile={"fast_math": False}))


SOURCE = """
#define KERNEL(name) kernel void name(device uint *a, uint i [[thread_position_in_grid]])
KERNEL(overrun) { for (uint k = 0; k < 9; k++) a[i + k * a[63]] += 1; }
KERNEL(endless) { while (((volatile device uint *)a)[i] != 99) {} }
#define BARRIER threadgroup_barrier(mem_flags::mem_device)
KERNEL(divided) { if (a[i] != 40) BARRIER; a[i] = 1; BARRIER; }
KERNEL(busy) { uint x = a[i]; for (uint k = 0; k < 2000 + (i >> 20); k++) x = x * x + k; a[i] = x; }
"""


def case(function, threads=64):
    return kernel_of(SOURCE, {"a": uints(threads, "index")}, threads, function=function)


@pytest.mark.parametrize("function", ["overrun", "endless", "divided"])
def test_faults(function, both_ways, monkeypatch):
    monkeypatch.setenv("TILESIM_MAX_INSTRUCTIONS", "10000")
    workload = case(function)

    def message():
        with pytest.raises(ExecutionError) as caught:
            execute(workload, exact=True)
        return str(caught.value)

    interpreted, compiled = both_ways(message)
    assert compiled == interpreted


def test_a_load_that_was_moved_up_faults_at_its_own_line(both_ways):
    steps = "".join(f"x = (x * x + {step}) ^ (x >> 3);\ny += table[{8 * step}] * i;\n" for step in range(20))
    head = "kernel void k(device uint *a, constant uint *table, uint i [[thread_position_in_grid]])"
    source = f"{head} {{ uint x = a[i], y = 0;\n{steps} a[i] = x + y; }}"
    workload = kernel_of(source, {"a": uints(64, "index"), "table": uints(8 * 15, "index")}, 64)
    program = workload.pipelines[0].program
    assert encode(program).native._listing.scratch
    load = next(
        each for each in program.operations if each.opcode.name == "LOAD" and each.immediates[1] == 32 * 15
    )

    def fault():
        with pytest.raises(ExecutionError, match=f":{load.location.line}: .*table"):
            execute(workload, exact=True)

    both_ways(fault)


def test_only_hot_programs_are_compiled_and_only_once(monkeypatch, tmp_path, loads):
    short, middling, long = (case("busy", threads) for threads in (64, 4096, 65536))
    monkeypatch.delenv(NATIVE_VARIABLE, raising=False)
    expected = all_that_is_seen(short)
    monkeypatch.setenv("TILESIM_CACHE_DIR", str(tmp_path))
    compiles, compile_listing = [], objects._compile
    monkeypatch.setattr(objects, "_compile", lambda each: (compiles.append(1), compile_listing(each))[1])

    def counts_after(workload):
        execute(workload, exact=True)
        return len(compiles), len(loads)

    assert [counts_after(each) for each in (middling, long, middling, short)] == [
        (0, 0),
        (1, 1),
        (1, 2),
        (1, 2),
    ]

    (entry,) = (tmp_path / "native").iterdir()
    entry.write_bytes(entry.read_bytes()[:-100] + bytes(100))
    monkeypatch.setenv(NATIVE_VARIABLE, "always")
    assert all_that_is_seen(short) == expected
    assert len(compiles) == 2

    monkeypatch.setenv("TILESIM_CACHE_DIR", str(entry / "cannot be made"))
    assert all_that_is_seen(short) == expected


def test_a_wrong_setting_is_named(monkeypatch):
    monkeypatch.setenv(NATIVE_VARIABLE, "yes")
    with pytest.raises(SimulationError, match="TILESIM_NATIVE must be hot, always or never, not 'yes'"):
        execute(case("busy"))
