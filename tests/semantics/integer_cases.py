"""Random integer expressions, as Metal and as Python's exact integers. None has undefined behaviour."""

import random
from dataclasses import dataclass

import numpy as np

THREADS = 64


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    is_signed: bool

    @property
    def unsigned(self):
        return self.name if not self.is_signed else f"u{self.name}"

    @property
    def wrapping(self):
        """A type in which this one's arithmetic wraps instead of overflowing."""
        return "ulong" if self.bits == 64 else "uint"

    @property
    def lowest(self):
        return -(1 << self.bits - 1) if self.is_signed else 0

    def wrap(self, number):
        return (number - self.lowest) % (1 << self.bits) + self.lowest

    def clamp(self, number):
        return max(self.lowest, min(number, self.lowest + (1 << self.bits) - 1))

    def digits(self, number):
        return format(number % (1 << self.bits), f"0{self.bits}b")


TYPES = [
    Type(prefix + name, bits, not prefix)
    for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))
    for prefix in ("", "u")
]


def quotient(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def rotate(t, x, y):
    count = y % t.bits
    return int(t.digits(x)[count:] + t.digits(x)[:count], 2)


# In the Metal, x, y and z have the type T; U is its unsigned twin, W wraps, and N is its width.
OPERATIONS = [
    ("W(x) + W(y)", lambda t, x, y, z: x + y),
    ("W(x) - W(y)", lambda t, x, y, z: x - y),
    ("W(x) * W(y)", lambda t, x, y, z: x * y),
    ("W(x) * W(y) + W(z)", lambda t, x, y, z: x * y + z),
    ("(W(x) << 3) + W(y)", lambda t, x, y, z: x * 8 + y),
    ("x & y", lambda t, x, y, z: x & y),
    ("x | y", lambda t, x, y, z: x | y),
    ("x ^ y", lambda t, x, y, z: x ^ y),
    ("~x", lambda t, x, y, z: ~x),
    ("W(x) << (y & (N - 1))", lambda t, x, y, z: x << y % t.bits),
    ("x >> (y & (N - 1))", lambda t, x, y, z: x >> y % t.bits),
    (
        "x / (y == 0 || y == T(-1) ? T(3) : y)",
        lambda t, x, y, z: quotient(x, 3 if y in (0, t.wrap(-1)) else y),
    ),
    ("x % (y > 0 ? y : T(7))", lambda t, x, y, z: x - (y if y > 0 else 7) * quotient(x, y if y > 0 else 7)),
    (
        "ushort(ulong(x) >> 16) | ulong(ushort(y)) << 16",
        lambda t, x, y, z: x >> 16 & 65535 | (y & 65535) << 16,
    ),
    ("uchar(ulong(x) >> 24) + ulong(uint(y)) / 4", lambda t, x, y, z: (x >> 24 & 255) + y % 2**32 // 4),
    ("x / T(8)", lambda t, x, y, z: quotient(x, 8)),
    ("x % T(10)", lambda t, x, y, z: x - 10 * quotient(x, 10)),
    ("x < y ? z : x", lambda t, x, y, z: z if x < y else x),
    ("x >= y && y != z", lambda t, x, y, z: x >= y != z),
    ("x <= y || z > x ? y : z", lambda t, x, y, z: y if x <= y or z > x else z),
    ("(x < y) != (y < z)", lambda t, x, y, z: (x < y) != (y < z)),
    ("-int(x == y)", lambda t, x, y, z: -(x == y)),
    ("x < y ? -1 : x > y", lambda t, x, y, z: (x > y) - (x < y)),
    ("x < 0 ? W(0) - W(x) : W(x)", lambda t, x, y, z: abs(x)),
    ("min(x, y)", lambda t, x, y, z: min(x, y)),
    ("max(x, y)", lambda t, x, y, z: max(x, y)),
    ("absdiff(x, y)", lambda t, x, y, z: abs(x - y)),
    ("addsat(x, y)", lambda t, x, y, z: t.clamp(x + y)),
    ("subsat(x, y)", lambda t, x, y, z: t.clamp(x - y)),
    ("hadd(x, y)", lambda t, x, y, z: x + y >> 1),
    ("mulhi(x, y)", lambda t, x, y, z: x * y >> t.bits),
    ("popcount(x)", lambda t, x, y, z: t.digits(x).count("1")),
    ("clz(x)", lambda t, x, y, z: t.bits - len(t.digits(x).lstrip("0"))),
    ("ctz(x)", lambda t, x, y, z: t.bits - len(t.digits(x).rstrip("0"))),
    ("reverse_bits(x)", lambda t, x, y, z: int(t.digits(x)[::-1], 2)),
    ("rotate(x, y)", lambda t, x, y, z: rotate(t, x, y)),
    ("W(x) << 5 | U(y) >> (N - 5)", lambda t, x, y, z: x << 5 | int(t.digits(y)[:5], 2)),
    ("ushort(ushort(x) << 8 | ushort(x) >> 8)", lambda t, x, y, z: (x & 255) << 8 | x >> 8 & 255),
    ("__builtin_bswap64(ulong(x))", lambda t, x, y, z: int.from_bytes((x % 2**64).to_bytes(8), "little")),
    ("__builtin_add_overflow(x, y, &spare)", lambda t, x, y, z: t.wrap(x + y) != x + y),
    ("__builtin_sub_overflow(x, y, &spare)", lambda t, x, y, z: t.wrap(x - y) != x - y),
    ("__builtin_mul_overflow(x, y, &spare)", lambda t, x, y, z: t.wrap(x * y) != x * y),
    ("(unsigned _BitInt(41))(x) * (unsigned _BitInt(41))(y) >> 9", lambda t, x, y, z: x * y % 2**41 >> 9),
    ("(_BitInt(37))(x) >> 3", lambda t, x, y, z: Type("", 37, True).wrap(x) >> 3),
    ("(_BitInt(11))(x) / (_BitInt(11))(3)", lambda t, x, y, z: quotient(Type("", 11, True).wrap(x), 3)),
]


def awkward_number(rng):
    near = 1 << rng.choice((0, 2, 4, 5, 7, 8, 15, 16, 31, 32, 33, 63))
    return rng.choice((near + rng.randint(-2, 1), -near, rng.getrandbits(64), rng.getrandbits(6))) % 2**64


def expression(rng, depth):
    """Metal text, and a function of one thread's three inputs."""
    if depth == 0:
        if rng.random() < 0.2:
            number = awkward_number(rng)
            return f"{number}ul", lambda inputs: number
        position = rng.randrange(3)
        return "abc"[position], lambda inputs: inputs[position]
    kind, number = rng.choice(TYPES), rng.randrange(len(OPERATIONS))
    texts, operands = zip(*(expression(rng, rng.randrange(depth)) for _ in range(3)), strict=True)

    def evaluate(inputs):
        return kind.wrap(int(OPERATIONS[number][1](kind, *(kind.wrap(each(inputs)) for each in operands))))

    types = f"{kind.name}, {kind.unsigned}, {kind.wrapping}, {kind.bits}"
    return f"op{number}<{types}>({', '.join(texts)})", evaluate


def generate(seed, count):
    """The kernel, its input, each case's text, and the results that it must give."""
    rng = random.Random(seed)
    inputs = [[awkward_number(rng) for _ in range(3)] for _ in range(THREADS)]
    cases = [expression(rng, rng.randint(1, 4)) for _ in range(count)]
    lines = [
        f"template <class T, class U, class W, int N> T op{number}(T x, T y, T z)"
        f" {{ T spare; return T({text}); }}"
        for number, (text, _) in enumerate(OPERATIONS)
    ]
    lines += [
        "kernel void k(device const ulong* in, device ulong* out, uint i [[thread_position_in_grid]]) {",
        "ulong a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2];",
        *(f"out[{number * THREADS} + i] = ulong({text});" for number, (text, _) in enumerate(cases)),
        "}",
    ]
    expected = [[evaluate(each) % 2**64 for each in inputs] for _, evaluate in cases]
    texts = [text for text, _ in cases]
    return "\n".join(lines), np.array(inputs, np.uint64), texts, np.array(expected, np.uint64)
