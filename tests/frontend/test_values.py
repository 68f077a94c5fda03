"""Values that Metal defines, or that its devices give, where C++ or IEEE 754 would give another or none."""

import numpy as np
import pytest

from tests.frontend.test_functions import LANES, evaluate
from tests.support import run_kernel

INTEGERS = {
    "literal counts": (
        "",
        "1u << 33, 64u >> 34, 1 << -31, -64 >> 33, uint(1ul << 65), char(1) << 35",
        [2, 16, 2, -32, 2, 8],
    ),
    "a named count": ("constant uint bits = 32;", "(1u << bits) - 1, 1u << 1 + bits << 1", [0, 4]),
    "counts in constants": ("constant uint a = 1u << 34; enum { b = 8 >> 33 };", "a, b", [4, 4]),
    "a count from a template": (
        "template <int N> uint mask() { return (1u << N) - 1; }",
        "mask<4>(), mask<32>(), mask<35>()",
        [15, 0, 7],
    ),
    "a count in a constexpr function": (
        "constexpr uint mask(uint n) { return (1u << n) - 1; }\nconstexpr constant uint m = mask(33);",
        "m, mask(34)",
        [1, 3],
    ),
    "assigning shifts": ("int f(int x) { x <<= 34; x >>= 33; return x; }", "f(3), f(o[0])", [6, 154]),
    "shifts beside templates and vectors": (
        "",
        "array<vec<int, 2>, 1>{int2(8) >> 1}[0].x >> 33, int(sizeof(array<vec<int, 2>, 4>)) << 32",
        [2, 32],
    ),
    "closing two templates beside a shift": ("", "make_scalar_t<vec<int, 2>>(8) >> 33", [4]),
}


@pytest.mark.parametrize(("declarations", "values", "expected"), INTEGERS.values(), ids=INTEGERS)
def test_arithmetic_that_cpp_leaves_undefined(declarations, values, expected):
    source = f"""{declarations}
    kernel void k(device int* o) {{
        const int all[] = {{{values}}};
        for (int i = 0; i < {len(expected)}; i++) o[i] = all[i];
    }}"""
    assert run_kernel(source, {"o": np.full(len(expected), 77, np.int32)}, 1)["o"].tolist() == expected


@pytest.mark.parametrize(
    "value", ["7 / 0", "7u % 0u", "INT_MIN / -1", "int(7l / 0)", "(int2(7) / 0).y", "(int2(INT_MIN) / -1).y"]
)
def test_an_unspecified_quotient_is_still_stored_and_branched_on(value):
    source = f"kernel void k(device int* o) {{ o[0] = {value}; if ({value}) o[2]++; o[1] = 5; }}"
    first, second, _ = run_kernel(source, {"o": np.full(3, 77, np.int32)}, 1)["o"]
    assert first != 77
    assert second == 5


def values_of(expected, kind, dtype, x, y=0.0, **options):
    inputs = [np.full(LANES, each, dtype) for each in (x, y, 0)]
    return {text: row[0] for text, row in evaluate(expected, kind, dtype, inputs, **options).items()}


def test_fast_pow_takes_a_negative_base_and_powr_does_not():
    expected = {
        "pow(x, y)": -8,
        "pow(x, y + 1)": 16,
        "pow(x, 4.0f)": 16,
        "pow(x, -1.0f)": -0.5,
        "pow(-x, y)": 8,
    }
    expected |= dict.fromkeys(["pow(x, y / 2)", "pow(x, 0.5f)", "powr(x, y)", "powr(x, 2.0f)"], np.nan)
    assert values_of(expected, "float", np.float32, -2, 3) == pytest.approx(expected, nan_ok=True)


def test_fast_hyperbolic_functions_overflow_as_their_formulas_do():
    expected = {
        "tanh(x)": np.nan,
        "tanh(-x)": -1,
        "precise::tanh(x)": 1,
        "tanh(half(x))": 1,
        "tanh(x - 6)": 1,
    }
    expected |= {"asinh(y)": np.inf, "acosh(y)": np.inf, "precise::asinh(y)": np.arcsinh(1e30)}
    assert values_of(expected, "float", np.float32, 50, 1e30) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("fast_math", [True, False])
def test_fract_stays_below_one(fast_math):
    expected = {"fract(x)": 1 - 2**-24, "fract(half(y))": 1 - 2**-11, "isnan(fract(x * NAN))": 1}
    assert values_of(expected, "float", np.float32, -1e-9, -1e-4, fast_math=fast_math) == expected


def test_half_functions_keep_their_accuracy_under_fast_math():
    """Within one unit in the last place for every half, and `fmod` exact."""
    names = ["exp", "exp2", "log", "log2", "log10", "sqrt"]
    names += [f"{a}{name}{h}" for name in ("sin", "cos", "tan") for a in ("", "a") for h in ("", "h")]
    x = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    x = np.where(np.isfinite(x), x, 1)
    y = np.random.default_rng(0).permutation(x)
    calls = "".join(f"o[{row << 16} + i] = {name}(x[i]);" for row, name in enumerate(names, 1))
    source = f"""kernel void k(device half* x, device half* y, device half* o,
                               uint i [[thread_position_in_grid]]) {{
        o[i] = fmod(x[i], y[i]); {calls} }}"""
    arrays = {"x": x, "y": y, "o": np.zeros((1 + len(names)) << 16, np.float16)}
    remainders, *rows = run_kernel(source, arrays, 1 << 16, 256)["o"].reshape(-1, 1 << 16)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(remainders, np.fmod(x, y))
        for name, found in zip(names, rows, strict=True):
            exact = getattr(np, name.replace("a", "arc", name.startswith("a")))(x.astype(float))
            is_near = np.abs(found - exact) <= np.abs(np.spacing(exact.astype(np.float16)))
            assert (
                is_near | (found == exact.astype(np.float16)) | np.isnan(found) & np.isnan(exact)
            ).all(), name


@pytest.mark.parametrize("native", ["never", "always"])
def test_subnormal_floats_are_zero_to_arithmetic_and_keep_their_bits_otherwise(monkeypatch, native):
    monkeypatch.setenv("TILESIM_NATIVE", native)
    tiny = float(np.float32(1e-42))
    expected = dict.fromkeys(["x > 0.0f", "bool(x)", "x * 1e30f", "y * 1e-10f", "ceil(x)", "max(x, z)"], 0)
    expected |= {"bfloat(y * 1e-10f + x)": 0, "log2(x)": -np.inf, "x": tiny, "-x": -tiny}
    expected |= {"(as_type<uint>(x) & 0x7fffffff) == 0": 0, "half(y * 1e24f) * 2.0h > 0": 1}
    assert values_of(expected, "float", np.float32, tiny, 1e-30, fast_math=False) == expected
    assert np.float32(tiny) * np.float32(2) > 0  # the host has its own mode back
