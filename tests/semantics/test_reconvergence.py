"""Which lanes meet at a SIMD function. `simd_sum(1u)` counts them."""

import numpy as np
import pytest

from tests.support import run_kernel

X = np.random.default_rng(1).integers(0, 6, 32).astype(np.uint32)
SAME_X = (X[:, None] == X).sum(axis=1)


def run(body, before=""):
    source = f"""{before}
    kernel void k(device const uint* xs, constant uint& n, device uint* out,
                  uint i [[thread_position_in_grid]]) {{
        uint x = xs[i], r = 0;
        {body}
        out[i] = r;
    }}"""
    return run_kernel(source, {"xs": X, "n": 8, "out": np.zeros(32, np.uint32)}, 32, 32)["out"].tolist()


def test_each_arm_has_its_own_lanes_and_all_meet_after():
    found = run("if (x < 2) r = simd_sum(1u); else r = 100 * simd_sum(1u); r += 10000 * simd_sum(1u);")
    assert found == (np.where(X < 2, (X < 2).sum(), 100 * (X >= 2).sum()) + 320000).tolist()


def test_lanes_that_continue_rejoin_in_the_next_iteration():
    found = run(
        "for (uint j = 0; j < n; j++) { r += simd_sum(1u); if (x == j) continue; r += simd_sum(1u); }"
    )
    assert found == [8 * 32 + sum((j != X).sum() for j in range(8) if j != x) for x in X]


@pytest.mark.parametrize(
    "body",
    [
        "for (uint j = 0; j < n; j++) { if (x == j) { r = simd_sum(1u); break; } }",
        "for (uint j = 0; j < 8; j++) { if (x == j) { r = simd_sum(1u); break; } }",
        "for (uint j = 0; ; j++) { if (x == j) { r = simd_sum(1u); break; } }",
        "while (true) { if (x == simd_broadcast_first(x)) { r = simd_sum(1u); break; } }",
        "uint j = 0; while (true) { if (x == j) { r = simd_sum(1u); break; } out[j] = 0; j += n - 7; }",
        "for (uint j = 0; j < n; j++) { if (x == j) { out[i] = simd_sum(1u); return; } }",
        "for (uint j = 0; j < n; j++) { if (x == j) { r = count(); break; } }",
        "for (uint j = 0; j < n; j++) { if (x == j) { for (uint m = 7; m < n; m++) r += count(); break; } }",
        "for (uint j = 0; j < n; j++) { if (x / 2 == j) {"
        " if (x & 1) r = count(); else r = simd_sum(2u) / 2; break; } }",
        "for (uint j = 0; j < n; j++) for (uint m = 6; m < n; m++)"
        " if (x + 6 == 2 * j + m) { out[i] = count(); return; }",
        "for (uint j = 0; j < 3; j++) for (uint m = 6; m < n; m++)"
        " if (x + 6 == 2 * j + m) { r = count(); break; }",
    ],
)
def test_a_sum_before_break_meets_only_the_lanes_of_its_iteration(body):
    assert run(body, "uint count() { return simd_sum(1u); }") == SAME_X.tolist()


@pytest.mark.parametrize("limit", ["j < n", "j < 8", ""])
def test_a_sum_after_the_loop_meets_all_lanes(limit):
    body = f"for (uint j = 0; {limit}; j++) {{ if (x == j) {{ r = simd_sum(1u); break; }} }}"
    assert run(body + "r += 100 * simd_sum(1u);") == (SAME_X + 3200).tolist()


def test_each_of_many_loops_keeps_its_own_sum():
    loop = "for (uint j = 0; j < n; j++) { if (x == j) { r += simd_sum(1u); break; } } r += simd_sum(1u);"
    assert run(loop * 20) == (20 * (SAME_X + 32)).tolist()


def test_a_shuffle_can_read_a_lane_that_took_the_other_arm():
    body = """r = simd_shuffle_xor(x, 0);
        if (i >= 16) r = simd_sum(1u);
        else r += simd_shuffle_down(r, 16);"""
    assert run(body) == [*(X[:16] + X[16:]), *[16] * 16]
