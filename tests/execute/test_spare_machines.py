"""A dispatch leaves nothing on its machine for the next."""

from contextlib import nullcontext

import numpy as np
import pytest

from sim.execute import execute, spare_machines
from sim.execute.parallel import dispatch_parts
from tests.support import dispatch, uints, workload_of

SOURCE = """
kernel void main0(device uint *a, device atomic_uint *bins, threadgroup uint *shared, constant uint &step,
                  uint i [[thread_position_in_grid]], uint t [[thread_index_in_threadgroup]]) {
    uint own[8];
    for (uint k = 0; k < 8; k++) own[k] = a[(i * step + k) % 4096];
    shared[t] += own[(i + step) % min(step, 8u)];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    a[4096 + i] += shared[t / step];
    atomic_fetch_add_explicit(bins + i % step, 1, memory_order_relaxed);
}
"""
# The step, the threads, the threadgroup, and the bytes of its memory.
SHAPES = [
    (7, 700, 64, 1024),
    (1, 64, 64, 256),
    (3, [33, 2], [32, 2], 512),
    (2, 90, 32, 256),
    (7, 701, 64, 1024),
]


def executed():
    buffers = {"a": uints(8192, "index"), "bins": uints(8)}
    dispatches = [
        dispatch(
            {"a": "a", "bins": "bins", "shared": {"threadgroup_bytes": size}, "step": step}, threads, group
        )
        for step, threads, group, size in SHAPES
    ]
    workload = workload_of(SOURCE, buffers, [{"compute": "test", "dispatches": dispatches}])
    return execute(workload, exact=True, keep=buffers, detail=True)


def contents_of(execution):
    trace = execution.trace
    groups = [launch.groups.tobytes() for launch in trace.detail.launches]
    return execution.outputs, [stage.trace.identity for stage in trace.stages], groups


def test_a_used_machine_does_as_a_new_one(monkeypatch):
    made, make = [], spare_machines.machine_for
    monkeypatch.setattr(spare_machines, "machine_for", lambda *given: made.append(1) or make(*given))
    on_used = contents_of(executed())
    assert len(made) == 2

    monkeypatch.setattr(
        spare_machines.SpareMachines,
        "runner",
        lambda _, *given: nullcontext(dispatch_parts.ThreadgroupRunner(*given)),
    )
    np.testing.assert_equal(contents_of(executed()), on_used)


@pytest.mark.parametrize("share", [0, 1e-5, 2e-4])
def test_where_a_dispatch_first_pauses_changes_nothing(monkeypatch, share):
    in_one_call = contents_of(executed())
    monkeypatch.setattr(dispatch_parts, "_OPENING_SHARE", share)
    np.testing.assert_equal(contents_of(executed()), in_one_call)
