"""Forms that translators write. Each kernel gets `p[0] = (1, 2, 3, 4)` and writes `p[1]`."""

import numpy as np
import pytest

from tests.support import run_kernel

ROW = """template <class E, size_t N> struct Row {
    device E& operator[](size_t i) device { return items[i]; }
    const constant E& operator[](size_t i) const constant { return items[i]; }
    threadgroup E& operator[](size_t i) threadgroup { return items[i]; }
    thread E& operator[](size_t i) thread { return items[i]; }
    E items[N];
};"""
CASES = {
    "a class that converts to anything": (
        "struct Zero { template <class U> operator U() && { return U{}; } };",
        "p[1] = p[0].x > 0 ? p[0] : Zero(); p[1] += p[0].x < 0 ? p[0] : Zero(); p[1].x = Zero();",
        [0, 2, 3, 4],
    ),
    "casts between 16-bit floats, as C writes them": (
        "",
        "p[1].x = (half)((bfloat)((half)(p[0].z))) + sizeof(half);",
        [5, 0, 0, 0],
    ),
    "long long literals": (
        "",
        "p[1].xy = float2(abs(long(p[0].x) - 3LL), clamp(9ULL, 1ul, 7llu));",
        [2, 7, 0, 0],
    ),
    "a longer vector": ("", "p[1] = float4(float3(p[0]), int2(p[0].wzy).y);", [1, 2, 3, 3]),
    "vectors of other lengths": (
        "",
        """vec<float, 5> v(p[0], 5); v *= v; v.y += 1; vec<half, 1> one = 2;
        vec<int, 8> wide(vec<int, 5>(v), 1, 2, 3);
        p[1] = float4(dot(v, vec<float, 5>(1)), sizeof(v), dot(one, one) + one.x,
                      wide[int(p[0].w)] + wide.zw.x);""",
        [56, 32, 6, 34],
    ),
    "a length deduced as unsigned": (
        "template <class T, uint N> T last(vec<T, N> v) { return v[N - 1]; }",
        "p[1].xy = float2(last(p[0]), last(p[0].xy));",
        [4, 2, 0, 0],
    ),
    "addresses through a user's subscript": (
        f"""{ROW} constant Row<float, 2> table = {{5, 6}};
        int space(device float*) {{ return 1; }} int space(threadgroup float*) {{ return 2; }}
        int space(thread float*) {{ return 3; }} float get(constant float* at) {{ return *at; }}""",
        """device auto& row = *(device Row<float, 8>*)p; threadgroup Row<float, 2> shared; Row<float, 2> own;
        device float* const place = &row[4]; *place = get(&table[int(p[0].x)]);
        p[1].yzw = float3(space(&row[0]), space(&shared[0]), space(&own[0]));""",
        [6, 1, 2, 3],
    ),
    "methods that differ by space": (
        """struct Base { float x; float base() const device { return 100; } };
        struct S : Base {
            float f() thread { return 1; }
            float f() const device { return x + 1; }
            float f(void) threadgroup;
            template <int N> float times() device { return N * f(); }
            float all() device { return times<10>() + this->f() + base() + Base::base(); }
        };
        float S::f(void) threadgroup { x = 3; return x; }""",
        "threadgroup S t; device S* s = (device S*)p; p[1] = float4(S().f(), s->f(), t.f(), s->all());",
        [1, 2, 3, 222],
    ),
    "a conversion for each space": (
        "struct S { operator bool() thread { return 1; } operator bool() const device { return 1; } };",
        "p[1].x = half(*(const device S*)p); p[1].y = *(device S*)p;",
        [1, 1, 0, 0],
    ),
    "locals that hide members": (
        """struct S { float a, b; union { float c; int bits; }; float d[1];
            float f(float a) device { float sum = a, *b = &sum; *b += c * d[0]; return sum; }
            float g() device {
                float sum = 0;
                for (int a = 0, b = 2; a < b; a++) { sum += a; }
                { const thread float& c = sum; sum += c; }
                float2 pair = {a * b, c}, d = 0;
                if (a * c > 2) sum += a * b;
                return sum + pair.x + pair.y + d.x + a;
            } };""",
        "device S& s = *(device S*)p; p[1].xy = float2(s.f(10), s.g());",
        [22, 10, 0, 0],
    ),
    "assignments in spaces beside a defaulted one": (
        """struct S { float x; S() thread = default; S(float y) thread : x(y) {}
            thread S& operator=(const thread S&) thread = default;
            device S& operator=(const thread S&) device = default;
            device S& operator=(float y) device { x = 2 * y; return *this; }
            operator float() const thread { return x; } };""",
        "device S* s = (device S*)(p + 1); s[0] = S(3); s[1] = 4.0f;",
        [3, 8, 0, 0],
    ),
    "a swizzle with a variable index": (
        "",
        "p[1].zyx[int(p[0].y)] = 5; (p + 1)->wy[int(p[0].x) - 1] += 6;",
        [5, 0, 0, 6],
    ),
    "components spread through a list": (
        "constant float2 table[2] = {1, 2,\n 3, 4};",
        "int3 own[2] = {5, 6, 7, 8}; p[1] = float4(table[int(p[0].x)], own[1].xy);",
        [3, 4, 8, 0],
    ),
    "constants from the user's functions": (
        """constant float2 pair = float2(2, 3);
        float twice(float x);
        struct Scale { float by; Scale(float x) : by(twice(x)) {}
                       float of(float x) const { return by * x; } };
        float twice(float x) { return pair.x * x; }
        constant float a = Scale(3).of(2), b = fma(a, 2.0f, 1.0f);
        constant float c = sinpi(0.5f) + precise::cosh(0.0f);
        constant float d = round(100 * precise::asinh(tanh(1.0f)));""",
        "p[1] = float4(a, b, c, d);",
        [12, 25, 2, 70],
    ),
}


@pytest.mark.parametrize(("declarations", "body", "expected"), CASES.values(), ids=CASES)
def test_form(declarations, body, expected):
    data = np.array([1, 2, 3, 4, 0, 0, 0, 0], np.float32)
    source = f"{declarations}\nkernel void k(device float4* p [[user(fake0)]]) {{\n{body}\n}}"
    assert run_kernel(source, {"p": data}, 1, 1)["p"][4:].tolist() == expected


def test_a_threadgroup_variable_whose_type_has_another_name_is_shared():
    source = """typedef threadgroup uint Shared; template <int N> using Tile = Shared[N];
    typedef threadgroup uint* Pointer;
    kernel void k(device uint* out, uint i [[thread_position_in_grid]]) {
        using Local = threadgroup uint;
        Tile<4> tile; Shared a[4]; Local b[4]; Pointer own = tile + i;
        *own = i, a[i] = 10 * i, b[i] = 100 * i;
        threadgroup_barrier(mem_flags::mem_threadgroup);
        out[i] = tile[i ^ 1] + a[i ^ 1] + b[i ^ 1] + 1000 * *own;
    }"""
    assert run_kernel(source, {"out": np.zeros(4, np.uint32)}, 4, 4)["out"].tolist() == [
        111,
        1000,
        2333,
        3222,
    ]


def test_built_in_inputs_at_program_scope():
    source = """uint2 id [[thread_position_in_grid]];
    namespace lanes { const ushort own [[thread_index_in_simdgroup]]; }
    struct S { uint id; uint get() { return id; } };
    uint hidden(uint id) { return id; }
    uint place() { return id.y * 2 + id.x; }
    kernel void k(device uint* out) { out[place()] = 10 * lanes::own + hidden(100) + S{1000}.get(); }"""
    found = run_kernel(source, {"out": np.zeros(4, np.uint32)}, [2, 2], [2, 1])["out"]
    assert found.tolist() == [1100, 1110, 1100, 1110]
