"""Random float and half expressions, as Metal and as NumPy. Each operation has one exactly right answer."""

import random

import numpy as np

THREADS = 64
TYPES = {"float": np.float32, "half": np.float16}


def fused(x, y, z):
    """The sum is rounded to odd in float64, so that rounding it again gives what one rounding would."""
    product, addend = x.astype(np.float64) * y, z.astype(np.float64)
    total = product + addend
    part = total - product
    error = (product - (total - part)) + (addend - part)
    is_even = total.view(np.int64) % 2 == 0
    inexact = np.isfinite(total) & (error != 0) & is_even
    return np.where(inexact, np.nextafter(total, error * np.inf), total)


def flushed(x):
    """As the GPU's arithmetic takes and gives it: a subnormal float is zero, and a subnormal half is not."""
    return np.where(np.abs(wide(x)) < 2.0**-126, np.copysign(0, x), x).astype(x.dtype)


def wide(x):
    return x.astype(np.float64)


def bounded(x, low, high):
    return np.trunc(np.where((wide(x) >= low) & (wide(x) <= high), wide(x), 1)).astype(np.int64)


def to_bfloat(x):
    bits = x.astype(np.float32).view(np.uint32).astype(np.uint64)
    rounded = ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF_0000).astype(np.uint32).view(np.float32)
    return np.where(np.isnan(x), x, rounded)


# Either zero may come from a minimum or a maximum, so adding zero settles the sign.
PRECISE = [
    ("x + y", lambda x, y, z: x + y),
    ("x - y", lambda x, y, z: x - y),
    ("x * y", lambda x, y, z: x * y),
    ("x / y", lambda x, y, z: x / y),
    ("fma(x, y, z)", fused),
    ("-x", lambda x, y, z: -x),
    ("fabs(x)", lambda x, y, z: np.abs(x)),
    ("copysign(x, isnan(y) ? T(1) : y)", lambda x, y, z: np.copysign(x, np.where(np.isnan(y), 1, y))),
    ("fmin(x, y) + T(0)", lambda x, y, z: np.fmin(x, y) + 0),
    ("fmax(x, y) + T(0)", lambda x, y, z: np.fmax(x, y) + 0),
    ("__builtin_elementwise_minimum(x, y) + T(0)", lambda x, y, z: np.minimum(x, y) + 0),
    ("sqrt(x)", lambda x, y, z: np.sqrt(x)),
    ("fmod(x, y)", lambda x, y, z: np.fmod(x, y)),
    ("floor(x)", lambda x, y, z: np.floor(x)),
    ("ceil(x)", lambda x, y, z: np.ceil(x)),
    ("trunc(x)", lambda x, y, z: np.trunc(x)),
    ("rint(x)", lambda x, y, z: np.rint(x)),
    ("round(x)", lambda x, y, z: np.copysign(np.floor(np.abs(wide(x)) + 0.5), x)),
    ("x < y ? z : x", lambda x, y, z: np.where(x < y, z, x)),
    ("!(x >= y) ? z : y", lambda x, y, z: np.where(x >= y, y, z)),
    ("x != y && y <= z", lambda x, y, z: (x != y) & (y <= z)),
    ("x == y || x > z ? x : z", lambda x, y, z: np.where((x == y) | (x > z), x, z)),
    ("isinf(x) ? y : x", lambda x, y, z: np.where(np.isinf(x), y, x)),
    ("isfinite(x) ? x : y", lambda x, y, z: np.where(np.isfinite(x), x, y)),
    ("isnormal(x)", lambda x, y, z: np.isfinite(x) & (np.abs(x) >= np.finfo(x.dtype).tiny)),
    (
        "__builtin_isfpclass(x, 0xf8)",
        lambda x, y, z: np.isfinite(x) & (x < np.finfo(x.dtype).tiny),
    ),
    ("int(x >= -60000 && x <= 60000 ? x : T(1)) * 31415", lambda x, y, z: bounded(x, -6e4, 6e4) * 31415),
    ("char(x >= -128 && x <= 127 ? x : T(1))", lambda x, y, z: bounded(x, -128, 127)),
    ("ushort(x >= 0 && x <= 60000 ? x : T(1))", lambda x, y, z: bounded(x, 0, 6e4)),
    ("long(fabs(float(x)) <= 0x1p50f ? x : T(1)) + 1", lambda x, y, z: bounded(x, -(2**50), 2**50) + 1),
    ("ldexp(x, int(fabs(y) <= 400 ? y : T(1)))", lambda x, y, z: np.ldexp(wide(x), bounded(y, -400, 400))),
    ("frexp(x, spare)", lambda x, y, z: np.frexp(x)[0]),
    (
        "(frexp(isfinite(x) ? x : T(0), spare), spare)",
        lambda x, y, z: np.frexp(np.where(np.isfinite(x), x, 0))[1],
    ),
    ("float(bfloat(float(x)))", lambda x, y, z: to_bfloat(x)),
    (
        "float(bfloat(bfloat(float(x)) * bfloat(float(y))))",
        lambda x, y, z: to_bfloat(flushed(to_bfloat(x) * to_bfloat(y))),
    ),
]

# On small whole numbers these are exact however fast math regroups them.
FAST = [
    ("x + y", lambda x, y, z: x + y),
    ("x - y", lambda x, y, z: x - y),
    ("x * y", lambda x, y, z: x * y),
    ("x * y - z", lambda x, y, z: x * y - z),
    ("z - x * y", lambda x, y, z: z - x * y),
    ("x * x - y * z", lambda x, y, z: x * x - y * z),
    ("-x", lambda x, y, z: -x),
    ("fabs(x)", lambda x, y, z: np.abs(x)),
    ("min(x, y)", lambda x, y, z: np.minimum(x, y)),
    ("saturate(x)", lambda x, y, z: np.clip(x, 0, 1)),
    ("clamp(x, T(0), T(1))", lambda x, y, z: np.clip(x, 0, 1)),
    ("x > y ? z : -y", lambda x, y, z: np.where(x > y, z, -y)),
]
AWKWARD = [
    0,
    1,
    0.5,
    1.5,
    2.5,
    3,
    130,
    260,
    2049,
    65504,
    65520,
    6e-8,
    3e-5,
    1e-40,
    2e-38,
    3e38,
    np.inf,
    np.nan,
]


def awkward_number(rng):
    return rng.choice((-1, 1)) * rng.choice(
        (rng.choice(AWKWARD), rng.uniform(0, 4), rng.lognormvariate(0, 6))
    )


def expression(rng, operations, inputs, depth):
    if depth == 0:
        position = rng.randrange(4)
        return (
            ("2.0f", np.full(THREADS, 2, np.float32))
            if position == 3
            else ("abc"[position], inputs[position])
        )
    name, number = rng.choice(list(TYPES)), rng.randrange(len(operations))
    operands = [expression(rng, operations, inputs, rng.randrange(depth)) for _ in range(3)]
    value = operations[number][1](*(flushed(value.astype(TYPES[name])) for _, value in operands))
    value = flushed(value.astype(TYPES[name]))
    if operations is FAST and np.abs(value).max() > 12:  # a product of three such values still fits a half
        return operands[0]
    return f"op{number}<{name}>({', '.join(text for text, _ in operands)})", value


def generate(seed, count, fast_math):
    """The kernel, its input, each case's text, and the results that it must give."""
    rng = random.Random(seed)
    operations = FAST if fast_math else PRECISE
    with np.errstate(all="ignore"):
        numbers = [rng.randint(-2, 2) if fast_math else awkward_number(rng) for _ in range(3 * THREADS)]
        inputs = np.array(numbers, np.float32).reshape(3, THREADS)
        cases = [expression(rng, operations, inputs, rng.randint(1, 4)) for _ in range(count)]
    lines = [
        f"template <class T> T op{number}(T x, T y, T z) {{ int spare; return T({text}); }}"
        for number, (text, _) in enumerate(operations)
    ]
    lines += [
        "kernel void k(device const float* in, device float* out, uint i [[thread_position_in_grid]]) {",
        f"float a = in[i], b = in[{THREADS} + i], c = in[{2 * THREADS} + i];",
        # A choice or a change of sign passes a subnormal on, until arithmetic meets it.
        "float one = simd_broadcast_first(1.0f);",
        *(f"out[{number * THREADS} + i] = {text} * one;" for number, (text, _) in enumerate(cases)),
        "}",
    ]
    texts, values = zip(*cases, strict=True)
    return "\n".join(lines), inputs, texts, flushed(np.array(values, np.float32))
