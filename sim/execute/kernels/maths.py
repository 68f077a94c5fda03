"""The maths library, a lane at a time, in double precision and then rounded."""

import math

import numpy as np

from sim.compiler.opcodes import Opcode
from sim.execute.kernels.raw import lowest_bit, peek_f32, poke_f32
from sim.jit import inlined_kernel, inner_kernel


@inlined_kernel
def _evaluate(opcode: int, x: float, y: float) -> float:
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
    return math.atanh(x)


@inner_kernel
def run_maths(opcode: int, out: int, a: int, b: int, mask: int) -> None:
    while mask:
        place = 4 * lowest_bit(mask)
        mask &= mask - 1
        poke_f32(
            out + place, _evaluate(opcode, np.float64(peek_f32(a + place)), np.float64(peek_f32(b + place)))
        )
