"""Stages that are priced and attributed together come out as each would alone."""

import pickle

import numba
import pytest

from scenarios.files.chips import load_chip
from scenarios.files.load import load_scenario
from sim.execute import execute, profile_of
from sim.replay import pinning
from sim.replay.pricing import batches
from sim.replay.pricing.sums import add_rows
from sim.workload import prepare
from tests.support import dispatch, time_on, traced, uints

SOURCE = """
kernel void mixed(device uint *a, device atomic_float *bins, constant uint &step,
                  uint i [[thread_position_in_grid]], uint t [[thread_index_in_threadgroup]]) {
    threadgroup uint shared[1024];
    uint value = a[i * step % 4096];
    if (step > 2) {
        uint own[64];
        for (uint k = 0; k < 8 * step; k++) own[k] = a[k + i];
        value += own[(i + value) % step];
    }
    shared[t * step] = value;
    if (step % 2) threadgroup_barrier(mem_flags::mem_threadgroup);
    a[4096 + i] = shared[t * step / 2];
    if (step < 4) atomic_fetch_add_explicit(bins + i % step, 1, memory_order_relaxed);
}
kernel void plain(device uint *a, uint i [[thread_position_in_grid]]) { a[i] += 1; }
"""


def dispatches():
    own = []
    for step, threads, group in [(1, 999, 32), (7, 300, 128), (2, 4000, 256), (3, 64, 64), (1, 999, 32)]:
        own.append(dispatch({"a": "a", "bins": "bins", "step": step}, threads, group, "mixed"))
        own.append(dispatch({"a": "a"}, threads, group, "plain"))
    return traced(SOURCE, {"a": uints(8192, "index"), "bins": uints(8)}, own)


def passes():
    workload = prepare(load_scenario("bloom", {"width": 160, "height": 96, "levels": 4}))
    return execute(workload, False, (), profile_of(workload, load_chip("m1"))).trace


def close_to(value):
    if isinstance(value, dict):
        return {key: close_to(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(close_to, value))
    return pytest.approx(value, rel=1e-9, abs=1e-9) if isinstance(value, float) else value


@pytest.mark.parametrize("make_trace", [dispatches, passes])
def test_a_batch_changes_no_result(monkeypatch, make_trace):
    trace = make_trace()
    assert max(len(batch.traces) for batch in batches.batches_of(trace)) > 2
    together = time_on(trace, "m1", detail=True).tables

    monkeypatch.setattr(batches, "_MOST_ENTRIES", 0)
    trace = make_trace()
    assert all(len(batch.traces) == 1 for batch in batches.batches_of(trace))
    for name, rows in time_on(trace, "m1", detail=True).tables.items():
        assert together[name] == close_to(rows), name


def test_stretches_that_are_alike_are_priced_once(monkeypatch):
    each_alone = time_on(dispatches(), "m1", detail=True).tables

    monkeypatch.setattr(batches, "_STRETCHES_IN_A_PART", 7)
    trace = dispatches()
    for batch in batches.batches_of(trace):
        assert len(batch.stretches) < batch.first_recorded[-1] / 2
    assert time_on(trace, "m1", detail=True).tables["commands"] == close_to(each_alone["commands"])


def test_those_of_one_path_that_reach_other_lines_are_not(monkeypatch):
    def gather():
        source = """
        kernel void main0(device uint *a, uint i [[thread_position_in_grid]]) { a[i] = a[i * (i / 32 % 3)]; }
        """
        return traced(source, {"a": uints(8192)}, [dispatch({"a": "a"}, 2048)])

    each_alone = time_on(gather()).tables
    monkeypatch.setattr(batches, "_STRETCHES_IN_A_PART", 7)
    assert time_on(gather()).tables == close_to(each_alone)


def test_read_only_arrays_need_no_kernels_of_their_own():
    """Ray hands a trace out so."""
    trace, arrays = dispatches(), []
    pickled = pickle.dumps(trace, protocol=5, buffer_callback=arrays.append)
    read_only = pickle.loads(pickled, buffers=[array.raw().tobytes() for array in arrays])
    expected, kernels = time_on(trace).tables, len(add_rows.signatures)

    assert not read_only.stages[0].trace.recording.runs.flags.writeable
    assert time_on(read_only).tables == expected
    assert len(add_rows.signatures) == kernels
    blanks = (pinning._blank(each.stages[0].trace.recording) for each in (trace, read_only))
    assert len(set(map(numba.typeof, blanks))) == 1
