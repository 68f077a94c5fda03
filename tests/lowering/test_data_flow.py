import pytest

from tests.lowering.shaders import lowered

A, B, OUT = 0, 1, 2
BARRIER = "threadgroup_barrier(mem_flags::mem_threadgroup);"


def flow(body):
    return lowered("device uint* a, device uint* b, device uint* out", body).data_flow


def test_reads_and_writes():
    found = flow("out[i] += a[i];")
    assert (found.read, found.written, found.steered_by_atomics) == ({A, OUT}, {OUT}, False)


@pytest.mark.parametrize(
    ("body", "steering"),
    [
        ("out[i] = a[i] + b[i];", set()),
        ("out[i] = max(a[i], b[i]);", set()),
        ("out[i] = b[a[i]];", {A}),
        ("if (a[i]) out[i] = b[i];", {A}),
        ("out[simd_sum(b[i])] = a[i];", {B}),
        ("uint x = 0; for (uint j = 0; j < i; j++) x = x * 3 + b[j]; out[x] = a[i];", {B}),
        (f"threadgroup uint t[32]; t[i] = a[i]; {BARRIER} out[t[31 - i]] = b[i];", {A}),
        (f"threadgroup uint t[32]; t[i] = a[i]; {BARRIER} out[i] = t[31 - i];", set()),
        ("uint own[8] = {}; own[i & 7] = b[i]; out[own[i >> 3 & 7]] = a[i];", {B}),
        (f"b[i] = a[i]; {BARRIER} out[b[31 - i]] = 1;", {A, B}),
    ],
)
def test_steering(body, steering):
    assert flow(body).steering == steering


def test_a_loaded_pointer_could_point_anywhere():
    program = lowered("device S* a, device uint* b", "a->p[i] = 1;", before="struct S { device uint* p; };")
    assert (program.data_flow.written, program.data_flow.steering) == ({A, B}, {A})


@pytest.mark.parametrize(
    ("space", "use", "expected"),
    [
        ("device", "out[atomic_fetch_add_explicit(n, 1, memory_order_relaxed)] = i;", True),
        ("device", "if (atomic_load_explicit(n, memory_order_relaxed)) out[i] = 1;", True),
        ("device", "out[i] = atomic_fetch_add_explicit(n, 1, memory_order_relaxed);", False),
        ("threadgroup", "out[atomic_fetch_add_explicit(n, 1, memory_order_relaxed)] = i;", False),
    ],
)
def test_steering_by_other_threadgroups(space, use, expected):
    assert lowered(f"{space} atomic_uint* n, device uint* out", use).data_flow.steered_by_atomics is expected
