"""The values of the maths, integer, geometric, matrix and packing functions, against NumPy."""

import numpy as np
import pytest

from tests.semantics.float_cases import flushed
from tests.support import run_kernel

LANES = 32


def evaluate(expressions, kind, dtype, inputs, width=1, **options):
    """Each expression of `x`, `y` and `z`, for every lane. One kernel does all, to save compiling."""
    lines = "\n".join(f"out[{row * LANES} + i] = {kind}({text});" for row, text in enumerate(expressions))
    source = f"""kernel void k(device {kind}* xs, device {kind}* ys, device {kind}* zs, device {kind}* out,
                               uint i [[thread_position_in_grid]]) {{
        {kind} x = xs[i], y = ys[i], z = zs[i];
        {lines}
    }}"""
    arrays = {name: each.astype(dtype).ravel() for name, each in zip(("xs", "ys", "zs"), inputs, strict=True)}
    arrays["out"] = np.zeros(len(expressions) * LANES * width, dtype)
    out = run_kernel(source, arrays, LANES, **options)["out"]
    return dict(zip(expressions, out.reshape(len(expressions), *inputs[0].shape), strict=True))


def smoothstep(low, high, x):
    t = np.clip((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def real_functions(x, y, z):
    """x is in (-1, 1), y in (1, 3) and z in (-4, 4)."""
    same_name = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "exp2")
    return {
        **{f"{name}(x)": getattr(np, name)(x) for name in same_name},
        **{f"a{name}(x)": getattr(np, f"arc{name}")(x) for name in ("sin", "cos", "tan", "sinh", "tanh")},
        **{f"{name}(y)": getattr(np, name)(y) for name in ("log", "log2", "log10", "sqrt")},
        **{f"{name}(z)": getattr(np, name)(z) for name in ("floor", "ceil", "trunc", "rint", "abs", "sign")},
        "acosh(y)": np.arccosh(y),
        "atan2(x, z)": np.arctan2(x, z),
        "exp10(x)": 10**x,
        "rsqrt(y)": y**-0.5,
        "pow(y, x)": y**x,
        "pow(z, 2)": z**2,
        "powr(y, z)": y**z,
        "sinpi(z)": np.sin(np.pi * z),
        "cospi(z)": np.cos(np.pi * z),
        "tanpi(x / 4)": np.tan(np.pi * x / 4),
        "round(z)": np.trunc(z + np.copysign(0.5, z)),
        "fract(z)": z - np.floor(z),
        "fmod(z, y)": np.fmod(z, y),
        "fdim(z, x)": np.maximum(z - x, 0),
        "fma(x, y, z)": x * y + z,
        "divide(z, y)": z / y,
        "copysign(y, z)": np.copysign(y, z),
        "min(x - x, z)": np.minimum(0, z),
        "max3(x, y, z)": np.max([x, y, z], axis=0),
        "median3(x, y, z)": np.median([x, y, z], axis=0),
        "clamp(z, x, y)": np.clip(z, x, y),
        "saturate(z)": np.clip(z, 0, 1),
        "mix(y, z, x)": y + (z - y) * x,
        "step(x, z)": z >= x,
        "smoothstep(-1, 2, z)": smoothstep(-1, 2, z),
        "select(x, y, z > 0)": np.where(z > 0, y, x),
        "ldexp(z, 3)": z * 8,
        "ilogb(z)": np.frexp(z)[1] - 1,
        "signbit(z)": z < 0,
        "modf(z, y) + 2 * y": z + np.trunc(z),
        "sincos(x, y) + 2 * y": np.sin(x) + 2 * np.cos(x),
    }


@pytest.mark.parametrize(
    ("kind", "dtype", "width", "fast_math", "tolerance"),
    [
        ("float", np.float32, 1, True, 2e-5),
        ("float2", np.float32, 2, False, 2e-5),
        ("half", np.float16, 1, False, 6e-3),
        ("half4", np.float16, 4, True, 6e-3),
    ],
)
def test_real_functions(kind, dtype, width, fast_math, tolerance):
    random = np.random.default_rng(1)
    ranges = [(-0.95, 0.95), (1.1, 3), (-4, 4)]
    inputs = [random.uniform(*each, (LANES, width)).astype(dtype).astype(float) for each in ranges]
    expected = real_functions(*inputs)
    for text, got in evaluate(expected, kind, dtype, inputs, width, fast_math=fast_math).items():
        np.testing.assert_allclose(got, expected[text], rtol=tolerance, atol=tolerance, err_msg=text)


def test_infinities_and_nans_survive_fast_math():
    x = np.resize([np.inf, -np.inf, np.nan, 0, 1e-40, -2], LANES).astype(np.float32)
    expected = {
        "isnan(x)": np.isnan(x),
        "isinf(x)": np.isinf(x),
        "isfinite(x)": np.isfinite(x),
        "isnormal(x)": x == -2,
        "max(-INFINITY, x)": np.fmax(-np.inf, flushed(x)),
        "exp(-INFINITY - y)": np.zeros(LANES),
        "nextafter(x, y)": np.nextafter(x, np.float32(1)),
    }
    for text, got in evaluate(expected, "float", np.float32, [x, np.ones(LANES), x]).items():
        np.testing.assert_array_equal(got, expected[text], err_msg=text)


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [("int", np.int32), ("uint", np.uint32), ("short", np.int16), ("uchar", np.uint8), ("long", np.int64)],
)
def test_integer_functions(kind, dtype):
    limits = np.iinfo(dtype)
    bits, mask = limits.bits, 2**limits.bits - 1
    inputs = np.random.default_rng(2).integers(limits.min, limits.max, (3, LANES), dtype, endpoint=True)
    inputs[0, :4], inputs[1, 2:8] = [0, 1, limits.min, limits.max], [limits.max, limits.max, 0, 1, 2, 3]

    def saturated(value):
        return min(max(value, limits.min), limits.max)

    expected = {
        "abs(x)": lambda x, y, z: abs(x),
        "absdiff(x, y)": lambda x, y, z: abs(x - y),
        "addsat(x, y)": lambda x, y, z: saturated(x + y),
        "subsat(x, y)": lambda x, y, z: saturated(x - y),
        "madsat(x, y, z)": lambda x, y, z: saturated(x * y + z),
        "hadd(x, y)": lambda x, y, z: (x + y) >> 1,
        "rhadd(x, y)": lambda x, y, z: (x + y + 1) >> 1,
        "madhi(x, y, z)": lambda x, y, z: (x * y >> bits) + z,
        "median3(x, y, z)": lambda x, y, z: sorted([x, y, z])[1],
        "clz(x)": lambda x, y, z: bits - (x & mask).bit_length(),
        "ctz(x)": lambda x, y, z: (x & -x).bit_length() - 1 if x else bits,
        "popcount(x)": lambda x, y, z: (x & mask).bit_count(),
        "reverse_bits(x)": lambda x, y, z: int(f"{x & mask:0{bits}b}"[::-1], 2),
        "rotate(x, y)": lambda x, y, z: x << y % bits | (x & mask) >> -y % bits,
        "extract_bits(x, 2, 4)": lambda x, y, z: (x >> 2 & 15) - (16 if limits.min and x & 32 else 0),
        "insert_bits(x, y, 3, 4)": lambda x, y, z: x & ~0x78 | y << 3 & 0x78,
    }
    for text, got in evaluate(expected, kind, dtype, inputs).items():
        wanted = [expected[text](*lane) & mask for lane in inputs.T.tolist()]
        assert [value & mask for value in got.tolist()] == wanted, text


def test_geometry_and_matrices():
    x, y, z = inputs = np.random.default_rng(3).uniform(-1, 1, (3, LANES, 4))

    def dot(a, b):
        return (a * b).sum(axis=1, keepdims=True)

    def unit(a):
        return a / dot(a, a) ** 0.5

    m = np.stack([x, y, z, x * y], axis=2)
    matrix = "float4x4(x, y, z, x * y)"
    cosine = dot(unit(x), unit(y))
    expected = {
        "dot(x, y)": dot(x, y),
        "distance(x, y)": dot(x - y, x - y) ** 0.5,
        "normalize(x)": unit(x),
        "cross(x.xyz, y.rgb), 1": np.c_[np.cross(x[:, :3], y[:, :3]), np.ones(LANES)],
        "reflect(x, y)": x - 2 * dot(x, y) * y,
        "faceforward(x, y, z)": np.where(dot(z, y) < 0, x, -x),
        "refract(normalize(x), normalize(y), 0.5)": unit(x) / 2
        - (cosine / 2 + np.sqrt(1 - (1 - cosine**2) / 4)) * unit(y),
        f"{matrix} * z": np.einsum("nrc,nc->nr", m, z),
        f"z * {matrix}": np.einsum("nrc,nr->nc", m, z),
        f"transpose({matrix})[1]": m[:, 1],
        f"({matrix} * ({matrix} - float4x4(2)))[2]": (m @ (m - 2 * np.eye(4)))[:, :, 2],
        f"determinant({matrix})": np.linalg.det(m)[:, None],
        "determinant(float3x3(x.xyz, y.xyz, z.xyz))": np.linalg.det(m[:, :3, :3])[:, None],
        "float2x4(x, y) * (float3x2(1, 2, 3, 4, 5, 6) * float3(1, 0, 1))": 6 * x + 8 * y,
    }
    for text, got in evaluate(expected, "float4", np.float32, inputs, 4).items():
        np.testing.assert_allclose(got, np.broadcast_to(expected[text], got.shape), atol=1e-5, err_msg=text)


def test_packing():
    x = np.random.default_rng(4).uniform(-1.2, 1.2, (LANES, 4))
    unit, levels = np.clip(x, 0, 1), np.array([1023, 1023, 1023, 3])
    srgb = np.where(unit <= 0.0031308, 12.92 * unit, 1.055 * unit ** (1 / 2.4) - 0.055)
    expected = {
        "as_type<uchar4>(pack_float_to_unorm4x8(x))": np.rint(unit * 255),
        "as_type<char4>(pack_float_to_snorm4x8(x))": np.rint(np.clip(x, -1, 1) * 127),
        "as_type<uchar4>(pack_float_to_srgb_unorm4x8(x))": np.rint(np.c_[srgb[:, :3], unit[:, 3]] * 255),
        "unpack_unorm10a2_to_float(pack_float_to_unorm10a2(x))": np.rint(unit * levels) / levels,
        "unpack_snorm2x16_to_float(0x80007fff).xyxy": np.tile([1, -1], (LANES, 2)),
        "unpack_unorm4x8_srgb_to_float(0xff00bcff)": np.tile([1, 0.5028865, 0, 1], (LANES, 1)),
    }
    for text, got in evaluate(expected, "float4", np.float32, [x, x, x], 4).items():
        np.testing.assert_allclose(got, expected[text], atol=1e-5, err_msg=text)
