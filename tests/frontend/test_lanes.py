"""SIMD, quad, matrix and atomic functions, and built-in inputs, against NumPy."""

import numpy as np
import pytest

from tests.support import run_kernel


@pytest.mark.parametrize(("group", "width"), [("simd", 32), ("quad", 4)])
@pytest.mark.parametrize(("kind", "dtype"), [("int", np.int32), ("half", np.float16)])
def test_functions_across_lanes(group, width, kind, dtype):
    x = np.random.default_rng(5).integers(-9, 10, (32 // width, width))
    lane = np.arange(width)
    expected = {
        "sum(x)": x.sum(axis=1, keepdims=True),
        "min(x)": x.min(axis=1, keepdims=True),
        "max(x)": x.max(axis=1, keepdims=True),
        "xor(int(x))": np.bitwise_xor.reduce(x, axis=1, keepdims=True),
        "prefix_inclusive_sum(x)": x.cumsum(axis=1),
        "prefix_exclusive_sum(x)": x.cumsum(axis=1) - x,
        "prefix_inclusive_product(x < 0 ? -1 : 1)": np.where(x < 0, -1, 1).cumprod(axis=1),
        "broadcast(x, 2)": x[:, 2:3],
        "broadcast_first(x)": x[:, :1],
        "shuffle_xor(x, 1)": x[:, lane ^ 1],
        "shuffle(long(x) << 40, 3) >> 40": x[:, 3:4],
        "shuffle_up(x, 1)": x[:, np.maximum(lane - 1, 0)],
        "shuffle_down(half2(0, x), 1).y": x[:, np.minimum(lane + 1, width - 1)],
        "shuffle_rotate_down(x, 3)": np.roll(x, -3, axis=1),
        "shuffle_and_fill_down(x, -x, 1)": np.c_[x[:, 1:], -x[:, :1]],
        "shuffle_and_fill_up(x, -x, 2)": np.c_[-x[:, -2:], x[:, :-2]],
        "any(x > 7)": (x > 7).any(axis=1, keepdims=True),
        "all(x < 8)": (x < 8).all(axis=1, keepdims=True),
        "is_first()": lane == 0,
        "vote::vote_t(ballot(x > 0)) & 15": ((x[:, :4] > 0) << lane[:4]).sum(axis=1, keepdims=True),
    }
    lines = (
        f"out[{32 * row} + i] = {group}_{text.replace('ballot', f'{group}_ballot')};"
        for row, text in enumerate(expected)
    )
    source = f"""kernel void k(device {kind}* xs, device int* out, uint i [[thread_position_in_grid]]) {{
        {kind} x = xs[i]; {" ".join(lines)} }}"""
    arrays = {"xs": x.astype(dtype).ravel(), "out": np.zeros(32 * len(expected), np.int32)}
    out = run_kernel(source, arrays, 32)["out"].reshape(-1, *x.shape)
    for got, (text, wanted) in zip(out, expected.items(), strict=True):
        np.testing.assert_array_equal(got, np.broadcast_to(wanted, x.shape), err_msg=text)


@pytest.mark.parametrize(("kind", "dtype"), [("float", np.float32), ("half", np.float16)])
def test_simdgroup_matrices(kind, dtype):
    source = """kernel void k(const device T* a, device T* out) {
        threadgroup T tile[64];
        simdgroup_matrix<T, 8, 8> left, right, sum(3);
        simdgroup_load(left, a, 16, ulong2(8, 1));
        simdgroup_load(right, a, 16, ulong2(2, 4), true);
        simdgroup_multiply_accumulate(sum, left, right, sum);
        sum.thread_elements() *= 2;
        simdgroup_store(sum, tile, 8, 0, true);
        simdgroup_load(sum, tile);
        simdgroup_store(sum * make_filled_simdgroup_matrix<T, 8>(1) + sum, out);
    }"""
    a = np.random.default_rng(6).integers(-3, 4, (16, 16))
    arrays = {"a": a.astype(dtype).ravel(), "out": np.zeros(64, dtype)}
    out = run_kernel(source, arrays, 32, defines={"T": kind})["out"]
    middle = 2 * (a[1:9, 8:] @ a[4:12, 2:10].T + 3 * np.eye(8)).T
    np.testing.assert_array_equal(out.reshape(8, 8), middle @ np.ones((8, 8)) + middle)


def test_atomics():
    source = """kernel void k(device atomic_int* out, device atomic_float* total,
                              int i [[thread_position_in_grid]]) {
        threadgroup atomic_uint count;
        if (i == 0) atomic_store_explicit(&count, 5, memory_order_relaxed);
        threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device);
        atomic_fetch_add_explicit(&count, 2, memory_order_relaxed);
        atomic_fetch_sub_explicit(out, i, memory_order_relaxed);
        atomic_fetch_min_explicit(out + 1, 9 - i, memory_order_relaxed);
        atomic_fetch_or_explicit((volatile device atomic_int*)out + 2, 1 << (i % 5), memory_order_relaxed);
        atomic_fetch_add_explicit(total, 0.25 * i, memory_order_relaxed);
        int seen = 0;
        while (!atomic_compare_exchange_weak_explicit(out + 3, &seen, seen + 3,
                                                      memory_order_relaxed, memory_order_relaxed));
        threadgroup_barrier(mem_flags::mem_threadgroup);
        atomic_exchange_explicit(out + 4, atomic_load_explicit(&count, memory_order_relaxed),
                                 memory_order_relaxed);
    }"""
    got = run_kernel(source, {"out": np.zeros(5, np.int32), "total": np.zeros(1, np.float32)}, 64, 64)
    assert got["out"].tolist() == [-2016, -54, 31, 192, 133]
    assert got["total"].tolist() == [504]


def test_built_in_inputs_in_their_several_types():
    source = """kernel void k(device uint* out, ushort3 at [[thread_position_in_grid]],
            uint2 group [[threadgroup_position_in_grid]], ushort2 size [[threads_per_threadgroup]],
            uint groups [[threadgroups_per_grid]], ushort index [[thread_index_in_threadgroup]],
            uint simd [[simdgroup_index_in_threadgroup]], ushort width [[thread_execution_width]]) {
        if (all(at == ushort3(27, 13, 0))) {
            uint values[] = {group.x, group.y, size.x, size.y, groups, index, simd, width};
            for (int i = 0; i < 8; i++) out[i] = values[i];
        }
    }"""
    out = run_kernel(source, {"out": np.zeros(8, np.uint32)}, [48, 16], [16, 8])["out"]
    assert out.tolist() == [1, 1, 16, 8, 3, 91, 2, 32]
