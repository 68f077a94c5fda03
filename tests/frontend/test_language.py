"""The parts of Metal that are not C++. Each kernel gets `p[0] = (1, 2, 3, 4)` and writes `p[1]`."""

import numpy as np
import pytest

from tests.support import run_kernel

CASES = {
    "constructors": ("", "float2 a(1), b = {2, 3}; p[1] = float4(a.x, b, int(4.5));", [1, 2, 3, 4]),
    "short braced lists": ("", "float2 a = {p[0].y}; int2 b{3}; p[1] = {a.x, a.y + b.y, b.x};", [2, 0, 3, 0]),
    "casts between 16-bit floats": ("", "p[1].x = half(bfloat(half(p[0].z)));", [3, 0, 0, 0]),
    "bfloat functions": (
        "",
        "bfloat a = bfloat(p[0].y), b = -a; p[1] = float4(abs(b), max(a, b), clamp(a, b, 1.0bf), exp2(a));",
        [2, 2, 1, 4],
    ),
    "different operations in two branches": (
        "",
        "device atomic_float* a = (device atomic_float*)(p + 1);"
        "if (p[0].x > 5) atomic_fetch_add_explicit(a, 3, memory_order_relaxed);"
        "else atomic_fetch_sub_explicit(a, 3, memory_order_relaxed);",
        [-3, 0, 0, 0],
    ),
    "conversions": ("", "p[1] = float4(int4(p[0] * -1.5) << 1);", [-2, -6, -8, -12]),
    "swizzles": ("", "p[1].wx = p[0].rg; p[1].yz += p[0].wz * 2;", [2, 8, 6, 1]),
    "overlapping swizzles": ("", "float4 v = p[0]; v.xyz = v.zxy; p[1] = v;", [3, 1, 2, 4]),
    "nested swizzle writes": ("", "p[1].wzy.xy = float2(5, 6); p[1].yx[1] = 7;", [7, 0, 6, 5]),
    "fields named as swizzles": (
        "struct S { float3 rgb; float xy; };",
        "S s = {0, 9}; s.rgb.zx = p[0].xy; p[1] = float4(s.rgb, s.xy);",
        [2, 0, 1, 9],
    ),
    "packed vectors": (
        "",
        "device packed_float3* q = (device packed_float3*)p; q[1] = q[0] * float3(2);"
        "p[1].w = length(q[0].xx * 0);",
        [4, 6, 0, 0],
    ),
    "choice between spaces": (
        "constant float4 c = 2;",
        "p[1] = p[0].x > 0 ? p[0] : p[0].y ? c : 0;",
        [1, 2, 3, 4],
    ),
    "literals": ("", "p[1] = float4(sizeof(1.), sizeof(.5h), sizeof(1e1bf), 0x1p1);", [4, 2, 2, 2]),
    "half arithmetic": ("", "p[1] = float4(half4(p[0]) + 2048.0h);", [2048, 2050, 2052, 2052]),
    "bfloat": (
        "template <class T, class U> T to(U x) { return static_cast<T>(x); }",
        "p[1] = float4(bfloat4(half4(p[0] + 256))); p[1].x += to<bfloat>(half(p[0].y));",
        [258, 258, 260, 260],
    ),
    "constant tables": (
        "constant float2x2 m = float2x2(float2(1, 2), float2(3, 4) * 2); constant float top = max(1.0, 5.0);",
        "constant short t[] = {4, 5, 6}; int i = p[0].x; p[1] = float4(m[i], t[i + 1], top);",
        [6, 8, 6, 5],
    ),
    "overloads on spaces": (
        "int f(device float4&) { return 1; } int f(thread float4&) { return 2; }"
        "int f(threadgroup float4&) { return 3; }"
        "float g(threadgroup float a[2]) { return a[1]; }",
        "float4 a; threadgroup float4 b; threadgroup float c[2]; threadgroup float d = 4; c[1] = d;"
        "p[1] = float4(f(p[0]), f(a), f(b), g(c));",
        [1, 2, 3, 4],
    ),
    "methods in spaces": (
        """struct S { float4 v;
            S(float x) thread : v{x, x, x, x} {}  S(float x) constant : v{x, x, x, x} {}
            thread float& at(int i) thread { return v[i]; }
            device float& at(int i) device { return v[i]; } };""",
        "((device S*)p)[1].at(2) = S(5).at(0);",
        [0, 0, 5, 0],
    ),
    "volatile vectors": (
        "",
        "volatile device float4* q = p; float4 v = q[0]; q[1] = v + 1;",
        [2, 3, 4, 5],
    ),
    "shift counts wrap": (
        "uint turn(uint x, int n) { return x << n | x >> (32 - n); }",
        "p[1].x = turn(p[0].z, 0); p[1].y = uint(p[0].z) << (32 + uint(p[0].x));",
        [3, 6, 0, 0],
    ),
    "aggregates with default constructors": (
        "struct S { int a, b; S() = default; S() threadgroup = default; };",
        "S s = {5, 6}; p[1].xy = float2(s.a, s.b);",
        [5, 6, 0, 0],
    ),
    "threadgroup variables with constructors": (
        "struct S { float x; S() threadgroup { x = 1; } };"
        "typedef void(F)(threadgroup S* s [[threadgroup(0)]]);",
        "threadgroup S s[4]; s[int(p[0].x)].x = 8; p[1].x = s[1].x;",
        [8, 0, 0, 0],
    ),
    "arrays": (
        "",
        "array<float, 3> a = {7, 8, 9}; for (float x : a) p[1].x += x; p[1].y = a[p[0].y];",
        [24, 9, 0, 0],
    ),
}


@pytest.mark.parametrize(("declarations", "body", "expected"), CASES.values(), ids=CASES)
def test_language(declarations, body, expected):
    data = np.array([1, 2, 3, 4, 0, 0, 0, 0], np.float32)
    source = f"{declarations}\nkernel void k(device float4* p) {{\n{body}\n}}"
    assert run_kernel(source, {"p": data}, 1, 1)["p"][4:].tolist() == expected
