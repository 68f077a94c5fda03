"""A sampled dispatch has the very trace that it would have had in full, whatever its kernel does."""

import random

import numpy as np
import pytest

from sim.errors import ExecutionError
from sim.execute import execute
from tests.support import dispatch, floats, time_on, workload_of

SIZE = 1 << 21
KERNEL = """
static float churn(float x, uint trips) {
    for (uint trip = 0; trip < trips; trip++) x = fract(x * 1.7 + 0.1);
    return x;
}
kernel void %s(device const float *a, device float *b, device uint *table, constant uint &n,
               uint2 p [[thread_position_in_grid]], uint2 g [[threadgroup_position_in_grid]],
               uint t [[thread_index_in_threadgroup]]) {
    const uint i = p.x;
    %s
}
"""
BUFFERS = {"a": floats(SIZE), "b": floats(SIZE), "table": np.arange(4096, dtype="u4") * 7 % 64}
LINE, PLANE = (2**16, 32), ([512, 256], [8, 4])


@pytest.fixture(autouse=True)
def small_work_is_sampled(monkeypatch):
    monkeypatch.setattr("sim.execute.sampling.selection._LEAST_OPERATIONS", 0)


def workload(body, shape, n=1024, source=None, function="main0"):
    command = dispatch({"a": "a", "b": "b", "table": "table", "n": n}, *shape, function)
    return workload_of(
        source or KERNEL % (function, body), BUFFERS, [{"compute": "test", "dispatches": [command]}]
    )


def share_executed(work):
    """After checking that the time and every counter are those of the exact run."""
    sampled, exact = (
        time_on(execute(work, exact).trace, llc_kib=32, slc_mib=0.25) for exact in (False, True)
    )
    assert sampled.gpu_time_us == exact.gpu_time_us
    assert sampled.tables == exact.tables
    return sampled.sampled_fraction


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("if (i < n * 40 + 5) b[i] = a[i];", LINE),
        ("b[i] = churn(a[i], i == 40000 ? 500 : 1);", LINE),
        ("b[i] = a[i % n * 64 + i / n];", LINE),
        ("uint j = i / n * 2 * n + (i & (n - 1)); b[j] = a[j] + a[j + n];", LINE),
        ("if (t == 0) b[g.x] = a[i * 3 + 1];", LINE),
        ("b[(ulong)i * 3 >> 1] = a[SIZE - 1 - i];".replace("SIZE", str(SIZE)), LINE),
        ("b[i] = churn(a[i], table[i / 16384]);", LINE),
        (
            "atomic_fetch_add_explicit((device atomic_uint *)table + (i < 9000 ? 0 : t), 1, "
            "memory_order_relaxed);",
            LINE,
        ),
        ("b[p.y * 513 + p.x] = a[min(p.y + 1, 255u) * 513 + max(int(p.x) - 1, 0)];", PLANE),
        ("b[p.y * n + p.x] = churn(a[p.x], table[g.x]);", PLANE),
        ("for (uint j = p.y * 4; j != p.y * 4 + n / 256; j++) b[j * 512 + p.x] = a[j];", PLANE),
        ("b[p.y * 500 + p.x] = 1;", ([500, 250], [8, 4])),
    ],
)
def test_regular_work_is_sampled(body, shape):
    assert share_executed(workload(body, shape)) < 0.1


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("b[i] = churn(a[i], i * 0x9E3779B9 < 200000 ? 500 : 1);", LINE),  # alike at both ends
        ("b[i] = churn(a[i], i % 9973 == 5000 ? 500 : 1);", LINE),
        ("b[i] = churn(a[i], i & 0x1010 ? 9 : 1);", LINE),
        ("b[i] = churn(a[i], ushort(i * 8) > 30000 ? 9 : 1);", LINE),
        ("b[i] = churn(a[i], (g.x * 0x9E3779B97F4A7C15ul >> 56) == 3 ? 90 : 1);", LINE),
        ("b[i] = churn(a[i], abs(float(i) - 30000) < 50 ? 500 : 1);", LINE),
        ("b[i] = a[g.x * (2047 - g.x)];", LINE),
        ("b[i] = a[g.x * t];", LINE),
        ("b[i] = a[table[g.x] * 4096 + t];", LINE),
        (
            "threadgroup uint s[32]; s[t] = g.x; simdgroup_barrier(mem_flags::mem_threadgroup);"
            "b[i] = churn(1, s[t ^ 1] == 900 ? 500 : 1);",
            LINE,
        ),
        ("threadgroup float s[1024]; s[t * (g.x / 64)] = a[i]; b[i] = s[n - 1];", LINE),
        ("if (t == 0) table[1] += 1; b[i] = churn(a[i], table[1] / 100);", LINE),
        ("b[p.y * n + p.x] = churn(1, g.x == 20 && g.y == 9 ? 500 : 1);", PLANE),
        ("if (p.x > 2 * p.y) b[p.y * n + p.x] = a[g.x * g.y];", PLANE),
    ],
)
def test_what_the_corners_do_not_show_is_found(body, shape):
    assert share_executed(workload(body, shape)) > 0


def expression(chance, depth):
    if depth == 0:
        return chance.choice(
            ["p.x", "p.x", "p.y", "g.x", "g.y", "t", "n", f"{chance.choice([1, 3, 8, 32, 200, 256])}u"]
        )
    left, right, other = (expression(chance, chance.randrange(depth)) for _ in range(3))
    fixed = chance.choice(["n", "4u", "24u", "64u", "256u"])
    return chance.choice(
        [
            *(f"({left} {sign} {right})" for sign in "+++-*&|^"),
            *(f"({left} {sign} {fixed})" for sign in "**/%&"),
            *(f"({left} {sign} {chance.randrange(8)})" for sign in ("<<", ">>")),
            *(f"({left} {sign} {right} ? {other} : {fixed})" for sign in ("<", "==")),
            f"min({left}, {right})",
            f"uint(max(int({left} - {fixed}), 0))",
            f"uint(int({left} - {fixed}) / 8)",
            f"uint(uchar({left}))",
            f"uint((ulong({left}) * {fixed} + {right}) >> 3)",
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_random_indices_and_guards(seed):
    chance, shares = random.Random(seed), []
    for _ in range(8):
        guard, source, target, trips = (expression(chance, depth) for depth in (2, 3, 2, 1))
        body = (
            f"if ({guard} < {expression(chance, 1)} + 100) "
            f"b[min({target}, {SIZE - 1}u)] = churn(a[{source} % {SIZE}], min({trips}, 3u));"
        )
        shares.append(share_executed(workload(body, ([512, 96], [8, 4]), n=chance.choice([32, 96, 1000]))))
    assert min(shares) < 0.5


def test_a_fault_in_one_threadgroup_of_a_regular_grid_is_found():
    with pytest.raises(ExecutionError, match=r"thread \(40000, 0, 0\)"):
        execute(workload("b[i == 40000 ? n * n * 4 : i] = a[i];", LINE))


def test_a_dispatch_is_timed_alike_whether_or_not_its_output_is_wanted(monkeypatch):
    monkeypatch.setattr("sim.replay.fast_forward.steady_state.WINDOW_ACCESSES", 50_000)
    work = workload("b[i] += a[i] + 1;", (SIZE, 32))
    plain, kept = (execute(work, keep=keep) for keep in ((), ["b"]))
    times = {time_on(each.trace, cores=1, llc_kib=32, slc_mib=0.25).gpu_time_us for each in (plain, kept)}
    assert len(times) == 1
    np.testing.assert_array_equal(kept.outputs["b"], 1)
