"""Done a lane at a time: the maths library, in double precision and then rounded, and long division."""

import math

import numpy as np

from sim.compiler.opcodes import Number, Opcode
from sim.execute.kernels.estimates import settle_by_estimate
from sim.execute.kernels.lanes import splat_32, u32, write
from sim.execute.kernels.raw import lowest_bit, peek_f32, peek_i64, peek_u32, poke_64, poke_f32, popcount
from sim.jit import inlined_kernel, inner_kernel

_MOST_WITHOUT_ESTIMATES = 4  # lanes


@inlined_kernel
def _evaluate(opcode: int, x: float, y: float) -> float | None:
    if opcode == Opcode.EXP2:
        return float(np.exp2(x))
    if opcode == Opcode.LOG2:
        return math.log2(x)
    if opcode == Opcode.FAST_SIN or opcode == Opcode.PRECISE_SIN:
        return math.sin(x)
    if opcode == Opcode.FAST_COS or opcode == Opcode.PRECISE_COS:
        return math.cos(x)
    if opcode == Opcode.PRECISE_TAN:
        return math.tan(x)
    if opcode == Opcode.PRECISE_EXP:
        return math.exp(x)
    if opcode == Opcode.PRECISE_EXP10:
        return math.pow(10.0, x)
    if opcode == Opcode.PRECISE_LOG:
        return math.log(x)
    if opcode == Opcode.PRECISE_LOG10:
        return math.log10(x)
    if opcode == Opcode.PRECISE_POW:
        return math.pow(x, y)
    if opcode == Opcode.PRECISE_FMOD:
        return float(np.fmod(x, y))
    if opcode == Opcode.ASIN:
        return math.asin(x)
    if opcode == Opcode.ACOS:
        return math.acos(x)
    if opcode == Opcode.ATAN:
        return math.atan(x)
    if opcode == Opcode.ATAN2:
        return math.atan2(x, y)
    if opcode == Opcode.SINH:
        return math.sinh(x)
    if opcode == Opcode.COSH:
        return math.cosh(x)
    if opcode == Opcode.TANH:
        return math.tanh(x)
    if opcode == Opcode.ASINH:
        return math.asinh(x)
    if opcode == Opcode.ACOSH:
        return math.acosh(x)
    if opcode == Opcode.ATANH:
        return math.atanh(x)
    return None


@inlined_kernel
def run_maths(opcode: int, out: int, a: int, b: int, mask: int) -> bool:
    """False for an opcode that has no meaning here."""
    if popcount(mask) > _MOST_WITHOUT_ESTIMATES:
        mask = settle_by_estimate(opcode, out, a, mask)
    return mask == 0 or _run_each_lane(opcode, out, a, b, mask)


@inner_kernel
def _run_each_lane(opcode: int, out: int, a: int, b: int, mask: int) -> bool:
    first = 4 * lowest_bit(mask)
    alike = u32(a) == peek_u32(a + first)
    if opcode == Opcode.PRECISE_POW or opcode == Opcode.PRECISE_FMOD or opcode == Opcode.ATAN2:
        alike &= u32(b) == peek_u32(b + first)
    # Lanes with the first one's sources share its result.
    alike &= mask
    mask ^= alike & alike - 1
    while mask:
        place = 4 * lowest_bit(mask)
        mask &= mask - 1
        value = _evaluate(opcode, np.float64(peek_f32(a + place)), np.float64(peek_f32(b + place)))
        if value is None:
            return False
        poke_f32(out + place, value)
    write(out, splat_32(peek_u32(out + first)), alike)
    return True


@inner_kernel
def divide_wide(out: int, a: int, b: int, number: int, wants_remainder: bool, mask: int) -> None:
    while mask:
        place = 8 * lowest_bit(mask)
        mask &= mask - 1
        top, bottom = peek_i64(a + place), peek_i64(b + place)
        if bottom == 0:
            poke_64(out + place, 0)
            continue
        if number == Number.UNSIGNED_64:
            quotient = np.int64(np.uint64(top) // np.uint64(bottom))
        else:
            magnitude = np.int64(np.uint64(abs(top)) // np.uint64(abs(bottom)))
            quotient = -magnitude if (top ^ bottom) < 0 else magnitude
        poke_64(out + place, top - quotient * bottom if wants_remainder else quotient)
