"""What each thread is told of its place, and what the threads of a threadgroup share."""

from math import prod

import numpy as np
import pytest

from tests.support import run_kernel

VECTORS = (
    "thread_position_in_grid",
    "thread_position_in_threadgroup",
    "threadgroup_position_in_grid",
    "threads_per_grid",
    "threads_per_threadgroup",
    "dispatch_threads_per_threadgroup",
    "threadgroups_per_grid",
)
SCALARS = (
    "thread_index_in_threadgroup",
    "thread_index_in_simdgroup",
    "thread_index_in_quadgroup",
    "simdgroup_index_in_threadgroup",
    "quadgroup_index_in_threadgroup",
    "simdgroups_per_threadgroup",
    "quadgroups_per_threadgroup",
    "dispatch_simdgroups_per_threadgroup",
    "dispatch_quadgroups_per_threadgroup",
    "threads_per_simdgroup",
    "thread_execution_width",
)
COMPONENTS = [f"{name}_.{axis}" for name in VECTORS for axis in "xyz"] + [f"{name}_" for name in SCALARS]
PARAMETERS = [f"uint{3 if name in VECTORS else ''} {name}_ [[{name}]]" for name in VECTORS + SCALARS]
INPUTS = f"""
kernel void inputs(device uint *out, {", ".join(PARAMETERS)}) {{
    uint3 p = thread_position_in_grid_, n = threads_per_grid_;
    out += {len(COMPONENTS)} * ((p.z * n.y + p.y) * n.x + p.x);
    {" ".join(f"out[{number}] += {component};" for number, component in enumerate(COMPONENTS))}
}}"""


def expected_inputs(position, threads, size):
    group, local = np.divmod(position, size)
    shape = np.minimum(size, threads - group * size)
    index = (local[2] * shape[1] + local[1]) * shape[0] + local[0]
    vectors = (position, local, group, threads, shape, size, -(-threads // size))
    counts = (-(-prod(extent) // width) for extent in (shape, size) for width in (32, 4))
    return [*np.concatenate(vectors), index, index % 32, index % 4, index // 32, index // 4, *counts, 32, 32]


@pytest.mark.parametrize(
    ("threads", "size"),
    [
        ((1, 1, 1), (1, 1, 1)),
        ((5, 1, 1), (64, 1, 1)),
        ((1100, 1, 1), (1024, 1, 1)),
        ((21, 13, 1), (16, 8, 1)),
        ((7, 8, 9), (3, 5, 7)),
    ],
)
def test_every_thread_runs_once_with_its_own_inputs(threads, size):
    out = np.zeros(prod(threads) * len(COMPONENTS), np.uint32)
    expected = [
        expected_inputs(np.array(position[::-1]), np.array(threads), np.array(size))
        for position in np.ndindex(threads[::-1])
    ]
    found = run_kernel(INPUTS, {"out": out}, threads, size)["out"]
    np.testing.assert_array_equal(found.reshape(-1, len(COMPONENTS)), expected)


def test_a_partial_threadgroup_shares_memory_and_sums_only_its_own_threads():
    source = """
    kernel void reverse(device uint *values, device uint *sums, uint i [[thread_position_in_grid]],
                        uint local [[thread_index_in_threadgroup]], uint size [[threads_per_threadgroup]]) {
        threadgroup uint shared[96];
        shared[local] = values[i];
        threadgroup_barrier(mem_flags::mem_threadgroup);
        values[i] = shared[size - 1 - local];
        sums[i] = simd_sum(1u);
    }"""
    out = run_kernel(source, {"values": np.arange(137, dtype="u4"), "sums": np.zeros(137, "u4")}, 137, 96)
    assert out["values"].tolist() == [*range(95, -1, -1), *range(136, 95, -1)]
    assert out["sums"].tolist() == [32] * 128 + [9] * 9


def test_a_simd_group_can_wait_for_a_later_one_of_its_threadgroup():
    source = """
    kernel void wait(device atomic_uint *flag, device uint *seen, uint i [[thread_position_in_grid]]) {
        if (i == 32) atomic_store_explicit(flag, 7, memory_order_relaxed);
        if (i == 0) while ((*seen = atomic_load_explicit(flag, memory_order_relaxed)) == 0) {}
    }"""
    assert run_kernel(source, {"flag": np.zeros(1, "u4"), "seen": np.zeros(1, "u4")}, 64, 64)["seen"] == [7]
