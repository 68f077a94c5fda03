"""A stage that runs in parts, on several threads, gives what running it in order gives."""

import contextlib

import numpy as np
import pytest

import tilesim
from sim.errors import ExecutionError
from sim.execute import execute
from sim.execute.machine.machine import Machine
from sim.execute.parallel import dispatch_parts
from sim.execute.render import passes
from tests.support import dispatch, workload_of

THREADS = 64 * 96
SOURCE = """
#define KERNEL(name) kernel void name(device uint *a, device uint *b, uint i [[thread_position_in_grid]])
KERNEL(copy) { b[i] = a[i] * 3; }
KERNEL(update) { a[i] = a[i] * 3 + 1; }
KERNEL(transpose) { b[i % 64 * 96 + i / 64] = a[i]; }
KERNEL(last_wins) { b[i % 32] = i; }
KERNEL(chain) { if (i >= 32) a[i] += a[i - 32]; }
KERNEL(late_chain) { a[i] += i >= 6000 ? a[i - 1000] : 1; }
KERNEL(count) {
    if (i >= 1000) b[i] = atomic_fetch_add_explicit((device atomic_uint *)a, 1, memory_order_relaxed);
}
KERNEL(relay) { if (i < 32 || a[i - 32] == 0) a[i] = 0; else b[i] = 0; }
KERNEL(late_start) { uint x = a[i]; for (uint k = 1000; k < min(i, 1200u); k++) x = x * x + k; b[i] = x; }
KERNEL(overrun) { b[i * (i < 4000 ? 1 : 2)] = 1; }
"""


@pytest.fixture
def absorbed(monkeypatch):
    """The parts whose work has been kept."""
    parts, absorb = [], Machine.absorb
    monkeypatch.setattr(Machine, "absorb", lambda *arguments: (parts.append(1), absorb(*arguments)))
    monkeypatch.setenv("TILESIM_THREADS", "4")
    return parts


def cut_small(monkeypatch):
    monkeypatch.setattr(dispatch_parts, "_OPERATIONS_IN_A_PART", 100)
    monkeypatch.setattr(passes, "_PIXELS_IN_A_PART", 1000)
    monkeypatch.setattr(passes, "_PIXELS_LIKE_SETTING_UP_A_DRAW", 0)
    monkeypatch.setattr("sim.execute.detail.pictures._VALUES_WORTH_A_THREAD", 0)
    monkeypatch.setattr("sim.execute.textures.store._TEXELS_WORTH_A_THREAD", 0)


def outputs_of(function, b="b"):
    buffers = {name: {"type": "uint", "count": THREADS, "fill": "index"} for name in "ab"}
    encoders = [{"compute": "work", "dispatches": [dispatch({"a": "a", "b": b}, THREADS, 32, function)]}]
    return execute(workload_of(SOURCE, buffers, encoders), exact=True, keep="ab").outputs


@pytest.mark.parametrize(
    ("function", "b", "keeps_apart"),
    [
        *((function, "b", True) for function in ("copy", "update", "transpose")),
        *((function, "b", False) for function in ("last_wins", "chain", "late_chain", "count")),
        ("transpose", "a", False),
    ],
)
def test_outputs_are_those_of_threadgroups_in_order(monkeypatch, absorbed, function, b, keeps_apart):
    in_order = outputs_of(function, b)
    assert not absorbed
    cut_small(monkeypatch)
    np.testing.assert_equal(outputs_of(function, b), in_order)
    assert bool(absorbed) == keeps_apart


def test_a_dispatch_that_starts_cheaply_is_shared_out_too(monkeypatch, absorbed):
    in_order = outputs_of("late_start")
    monkeypatch.setattr(dispatch_parts, "_OPERATIONS_IN_A_PART", 5000)
    np.testing.assert_equal(outputs_of("late_start"), in_order)
    assert len(absorbed) > 10


def test_a_part_that_ran_too_early_leaves_nothing_in_what_is_only_written(monkeypatch):
    def last_part_first(run, parts):
        return contextlib.nullcontext([run(part) for part in reversed(parts)][::-1])

    cut_small(monkeypatch)
    monkeypatch.setattr(dispatch_parts, "in_threads", last_part_first)
    outputs = outputs_of("relay")

    assert not outputs["a"].any()
    assert outputs["b"].tolist() == list(range(THREADS))


def test_the_first_fault_is_the_one_reported(monkeypatch, absorbed):
    cut_small(monkeypatch)
    with pytest.raises(ExecutionError, match=r"thread \(4000, 0, 0\)"):
        outputs_of("overrun")


def close_to(value):
    """Sums are taken in another order."""
    return pytest.approx(value, rel=1e-9, abs=1e-9) if isinstance(value, float) else value


TABLES = (
    "SELECT gpu_time_us, sampled_fraction FROM runs",
    *(
        f"SELECT * EXCLUDE (run_id) FROM {table} ORDER BY ALL"
        for table in ("command_counters", "shader_lines")
    ),
    *(f"SELECT * EXCLUDE (run_id) FROM {table} ORDER BY ALL" for table in ("simd_groups", "pictures")),
)


@pytest.mark.parametrize(
    ("example", "params", "output"),
    [("mandelbrot", {"n": 128}, "iterations"), ("bloom", {"width": 160, "height": 96}, "color")],
)
def test_tables_and_pictures_are_the_same(monkeypatch, tmp_path, absorbed, example, params, output):
    def results(folder):
        run = tilesim.run(example, params=params, out=tmp_path / folder, exact=True, dump=[output])
        return run.outputs, [run.sql(query).to_pylist() for query in TABLES]

    outputs, tables = results("in order")
    assert not absorbed
    cut_small(monkeypatch)
    outputs_in_parts, tables_in_parts = results("in parts")
    assert absorbed
    np.testing.assert_equal(outputs_in_parts, outputs)
    for rows_in_parts, rows in zip(tables_in_parts, tables, strict=True):
        assert rows_in_parts == [{name: close_to(value) for name, value in row.items()} for row in rows]


def test_an_image_too_large_to_check_byte_by_byte_still_runs_in_parts(monkeypatch, absorbed):
    cut_small(monkeypatch)
    monkeypatch.setattr("sim.execute.parallel.races._MOST_SPANS", 0)
    source = (
        "kernel void main0(device uint *b, uint2 p [[thread_position_in_grid]]) { b[p.y * 56 + p.x] = p.y; }"
    )
    encoders = [{"compute": "work", "dispatches": [dispatch({"b": "b"}, [56, 404], [8, 4])]}]
    workload = workload_of(source, {"b": {"type": "uint", "count": 56 * 404}}, encoders)

    image = execute(workload, exact=True, keep="b").outputs["b"]

    np.testing.assert_array_equal(image, np.arange(404).repeat(56))
    assert len(absorbed) > 1
