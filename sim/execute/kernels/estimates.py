"""The common functions of the maths library in all lanes at once, to about 42 bits.

That is nearly always enough to know the float to which the host's own library would round.
"""

import math
from typing import Any

from sim.compiler.opcodes import Opcode
from sim.execute.kernels.lanes import (
    absolute,
    as_f32,
    as_f64,
    as_i32,
    as_i64,
    f32,
    larger,
    multiply_add,
    select,
    smaller,
    splat_f32,
    splat_f64,
    to_f32,
    to_f64,
    write,
)
from sim.execute.kernels.meanings import ROUNDER
from sim.jit import inlined_kernel, inner_kernel

# Taylor's series, from the highest power down, with an even number of terms.
_EXP2 = tuple(math.log(2) ** power / math.factorial(power) for power in range(11, -1, -1))
_LOG2 = tuple(2 / math.log(2) / power for power in range(15, 0, -2))
_SINE = tuple((-1) ** (power // 2) / math.factorial(power) for power in range(19, 0, -2))
# The first has 33 bits, so that its multiples are exact.
_PI_HIGH, _PI_LOW = float.fromhex("0x1.921fb544p+1"), float.fromhex("0x1.0b4611a626331p-33")
_LARGEST_ANGLE = 2.0**14
_LARGEST_EXPONENT = 200  # past any float's
_LOG2_E, _LOG2_10 = math.log2(math.e), math.log2(10)
_ROOT_OF_HALF_BITS, _LARGEST_SUBNORMAL = 0x3F3504F3, 2.0**-126 - 2.0**-149
_TOLERANCE = 2.0**-38


@inlined_kernel
def _polynomial(x: Any, coefficients: tuple[float, ...]) -> Any:
    """Two terms at a time, which halves the chain of results that wait for one another."""
    total, square = multiply_add(x, splat_f64(coefficients[0]), splat_f64(coefficients[1])), x * x
    for position in range(2, len(coefficients), 2):
        pair = multiply_add(x, splat_f64(coefficients[position]), splat_f64(coefficients[position + 1]))
        total = multiply_add(total, square, pair)
    return total


@inlined_kernel
def _exp2(x: Any) -> Any:
    x = smaller(larger(x, to_f64(splat_f32(-_LARGEST_EXPONENT))), to_f64(splat_f32(_LARGEST_EXPONENT)))
    whole = x + ROUNDER
    return as_f64(as_i64(_polynomial(x - (whole - ROUNDER), _EXP2)) + (as_i64(whole) << 52))


@inlined_kernel
def _log2(x: Any) -> Any:
    """Of floats that are normal and positive, or zero."""
    exponent = as_i32(x) - _ROOT_OF_HALF_BITS >> 23
    mantissa = to_f64(as_f32(as_i32(x) - (exponent << 23)))
    ratio = (mantissa - 1) / (mantissa + 1)
    whole = select(x == 0, splat_f32(-math.inf), to_f32(exponent))
    return multiply_add(ratio, _polynomial(ratio * ratio, _LOG2), to_f64(whole))


@inlined_kernel
def _sine(x: Any, half_turns_ahead: float) -> Any:
    whole = x * (1 / math.pi) + half_turns_ahead + ROUNDER
    half_turns = whole - ROUNDER - half_turns_ahead
    rest = x - half_turns * _PI_HIGH - half_turns * _PI_LOW
    return as_f64(as_i64(rest * _polynomial(rest * rest, _SINE)) ^ as_i64(whole) << 63)


@inner_kernel
def settle_by_estimate(opcode: int, out: int, a: int, mask: int) -> int:
    """Writes the results of which it is sure, and gives the lanes that are left."""
    x, is_cosine = f32(a), opcode == Opcode.FAST_COS or opcode == Opcode.PRECISE_COS
    if opcode == Opcode.EXP2 or opcode == Opcode.PRECISE_EXP or opcode == Opcode.PRECISE_EXP10:
        scale = 1 if opcode == Opcode.EXP2 else _LOG2_E if opcode == Opcode.PRECISE_EXP else _LOG2_10
        sure, estimate = x == x, _exp2(to_f64(x) * scale)
    elif opcode == Opcode.LOG2 or opcode == Opcode.PRECISE_LOG or opcode == Opcode.PRECISE_LOG10:
        scale = 1 if opcode == Opcode.LOG2 else 1 / _LOG2_E if opcode == Opcode.PRECISE_LOG else 1 / _LOG2_10
        sure, estimate = (x > _LARGEST_SUBNORMAL) & (x < math.inf) | (x == 0), _log2(x) * scale
    elif is_cosine or opcode == Opcode.FAST_SIN or opcode == Opcode.PRECISE_SIN:
        sure, estimate = absolute(x) < _LARGEST_ANGLE, _sine(to_f64(x), 0.5 * is_cosine)
    else:
        return mask
    rounded = to_f32(estimate * (1 - _TOLERANCE))
    sure &= (rounded == to_f32(estimate * (1 + _TOLERANCE))) & mask
    write(out, rounded, sure)
    return int(mask ^ sure)
