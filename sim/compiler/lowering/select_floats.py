"""Opcodes for LLVM's instructions and intrinsics on float, half and bfloat.

Where there is no F16 opcode, the work is done in F32 and rounded once more. For sums, products, quotients
and roots that gives the correctly rounded result, since F32 has over twice the precision.
"""

import math
from functools import partial

import numpy as np

from hwmodels.operations import OperationClass
from scenarios.frozen import frozen
from sim.compiler.lowering.builder import (
    EQUAL,
    FREE,
    GREATER,
    LESS,
    ORDERED_PREDICATES,
    Builder,
    Condition,
    Request,
    Rule,
    number_of,
)
from sim.compiler.lowering.machine import Role, Value, constant
from sim.compiler.lowering.select_integers import compare
from sim.compiler.opcodes import Comparison, Number, Opcode

_PREDICATES = (
    {"false": 0, "true": 15, "ord": 7, "uno": Comparison.UNORDERED}
    | {f"o{name}": outcomes for name, outcomes in ORDERED_PREDICATES.items()}
    | {f"u{name}": outcomes | Comparison.UNORDERED for name, outcomes in ORDERED_PREDICATES.items()}
)
_APPROXIMATE = frozenset({"fast", "afn", "arcp"})


@frozen
class _Format:
    sign: int
    infinity: int
    least_normal: int


_FORMATS = {
    "float": _Format(1 << 31, 0x7F80_0000, 1 << 23),
    "half": _Format(1 << 15, 0x7C00, 1 << 10),
    "bfloat": _Format(1 << 15, 0x7F80, 1 << 7),
}


def float_constant(number: float) -> Value:
    return constant(int(np.float32(number).view(np.uint32)))


def _widen(build: Builder, value: Value, kind: str) -> Value:
    if kind == "float":
        return value
    if value.constant is not None:
        if kind == "bfloat":
            return constant(value.constant << 16)
        return float_constant(float(np.uint16(value.constant).view(np.float16)))
    if kind == "bfloat":
        return build.emit(Opcode.SHIFT_LEFT, value, constant(16), cost=FREE, role=Role.BFLOAT_WIDENING)
    return build.emit(Opcode.F16_TO_F32, value)


def _narrow(build: Builder, value: Value, kind: str) -> Value:
    if kind == "float":
        return value
    return build.emit(Opcode.F32_TO_F16 if kind == "half" else Opcode.F32_TO_BFLOAT, value, bits=16)


def _in_f32(opcode: Opcode, build: Builder, request: Request) -> Value:
    kind = request.type.kind
    sources = (_widen(build, operand, kind) for operand in request.operands)
    return _narrow(build, build.emit(opcode, *sources, flags=request.flags), kind)


def _arithmetic(name: str, build: Builder, request: Request) -> Value:
    if request.type.kind == "half":
        return build.emit(Opcode[f"F16_{name}"], *request.operands, bits=16, flags=request.flags)
    return _in_f32(Opcode[f"F32_{name}"], build, request)


def _fast_or_precise(name: str, build: Builder, request: Request) -> Value:
    return _in_f32(Opcode[f"{'FAST' if request.flags & _APPROXIMATE else 'PRECISE'}_{name}"], build, request)


def _negate(build: Builder, request: Request) -> Value:
    sign, bits = constant(_FORMATS[request.type.kind].sign), request.type.bits
    return build.emit(Opcode.XOR, request.operands[0], sign, bits=bits, role=Role.SIGN_MODIFIER)


def _absolute(build: Builder, request: Request) -> Value:
    magnitude, bits = constant(_FORMATS[request.operand_type.kind].sign - 1), request.operand_type.bits
    return build.emit(Opcode.AND, request.operands[0], magnitude, bits=bits, role=Role.SIGN_MODIFIER)


def _copy_sign(build: Builder, request: Request) -> Value:
    sign = build.emit(Opcode.AND, request.operands[1], constant(_FORMATS[request.type.kind].sign))
    return build.emit(Opcode.OR, _absolute(build, request), sign, bits=request.type.bits)


def _comparison(build: Builder, request: Request, predicate: int) -> Condition:
    left, right = request.operands
    kind = request.operand_type.kind
    if kind == "half":
        return Condition(left, right, predicate, Number.F16)
    return Condition(_widen(build, left, kind), _widen(build, right, kind), predicate, Number.F32)


def _extreme_keeping_nan(predicate: int, build: Builder, request: Request) -> Value:
    """IEEE 754's `minimum` and `maximum`: NaN wins, and -0 is less than +0."""
    left, right = request.operands
    bits, form = request.type.bits, _FORMATS[request.type.kind]
    result = build.select(_comparison(build, request, predicate), left, right, bits)
    tie = build.emit(Opcode.OR if predicate == LESS else Opcode.AND, left, right, bits=bits)
    result = build.select(_comparison(build, request, EQUAL), tie, result, bits)
    nan = constant(form.infinity | form.least_normal >> 1)
    return build.select(_comparison(build, request, Comparison.UNORDERED), nan, result, bits)


def _is_class(build: Builder, request: Request) -> Value:
    """Each class is a range of bit patterns, so the test is a few unsigned comparisons."""
    value, classes = request.operands[0], request.operands[1].constant or 0
    form = _FORMATS[request.operand_type.kind]
    quiet = form.infinity | form.least_normal >> 1
    # Zero, subnormal, normal, infinite, signalling NaN, quiet NaN: where each starts, and its mask bit.
    starts = (0, 1, form.least_normal, form.infinity, form.infinity + 1, quiet)
    positive = [(start, classes >> bit & 1) for start, bit in zip(starts, (6, 7, 8, 9, 0, 1), strict=True)]
    negative = [(start, classes >> bit & 1) for start, bit in zip(starts, (5, 4, 3, 2, 0, 1), strict=True)]
    if positive == negative:
        value, ranges = _absolute(build, request), positive
    else:
        ranges = positive + [(form.sign + start, wanted) for start, wanted in negative]
    previous = ranges[0][1]
    result = constant(previous)
    for start, wanted in ranges:
        if wanted != previous:
            result = build.select(
                Condition(value, constant(start), GREATER | EQUAL), constant(wanted), result, 1
            )
            previous = wanted
    return result


def _from_integer(is_signed: bool, build: Builder, request: Request) -> Value:
    value, bits = request.operands[0], request.operand_type.bits
    if is_signed:
        value = build.fill_sign(value, bits)
    converted = build.emit(Opcode.INTEGER_TO_F32, value, immediates=(number_of(bits, is_signed),))
    return _narrow(build, converted, request.type.kind)


def _to_integer(is_signed: bool, saturates: bool, build: Builder, request: Request) -> Value:
    bits = request.type.bits
    full_bits = 64 if bits > 32 else 32
    source = _widen(build, request.operands[0], request.operand_type.kind)
    value = build.emit(
        Opcode.F32_TO_INTEGER, source, bits=full_bits, immediates=(number_of(bits, is_signed),)
    )
    if saturates and bits < full_bits:
        highest = (1 << (bits - is_signed)) - 1
        for predicate, bound in [(GREATER, highest)] + [(LESS, -highest - 1)] * is_signed:
            limit = constant(bound, bits)
            beyond = compare(build, value, limit, predicate, full_bits, is_signed)
            value = build.select(beyond, limit, value, full_bits)
    return build.resize(value, bits)


def _convert(build: Builder, request: Request) -> Value:
    return _narrow(build, _widen(build, request.operands[0], request.operand_type.kind), request.type.kind)


def _scale_by_power_of_two(build: Builder, request: Request) -> Value:
    """Exponents that one factor cannot reach take up to two more. The GPU is charged for the plain case."""
    value = _widen(build, request.operands[0], request.type.kind)
    exponent = build.sign_extend(request.operands[1], request.last_operand_type.bits, 32)

    def choose(predicate: int, bound: int, if_true: Value, if_false: Value) -> Value:
        sources = (exponent, constant(bound), if_true, if_false)
        return build.emit(Opcode.SELECT, *sources, immediates=(predicate, Number.SIGNED), cost=FREE)

    # The step down leaves 24 bits in hand, so that a subnormal result is rounded only once.
    for predicate, bound, step in ((GREATER, 127, 127), (LESS, -126, -102)):
        for _ in range(2):
            factor = choose(predicate, bound, float_constant(math.ldexp(1, step)), float_constant(1))
            value = build.emit(Opcode.F32_MULTIPLY, value, factor, cost=FREE)
            rest = build.emit(Opcode.SUBTRACT, exponent, constant(step), cost=FREE)
            exponent = choose(predicate, bound, rest, exponent)
        exponent = choose(predicate, bound, constant(bound), exponent)
    biased = build.emit(
        Opcode.ADD, exponent, constant(127), cost=(OperationClass.SELECT, OperationClass.INTEGER)
    )
    factor = build.emit(Opcode.SHIFT_LEFT, biased, constant(23))
    return _narrow(build, build.emit(Opcode.F32_MULTIPLY, value, factor), request.type.kind)


def _split_exponent(build: Builder, request: Request) -> tuple[Value, ...]:
    """`frexp`. Zero, infinity and NaN come back unchanged, with an exponent of zero."""
    value = _widen(build, request.operands[0], request.type.kind)
    form = _FORMATS["float"]
    magnitude = build.emit(Opcode.AND, value, constant(form.sign - 1))
    subnormal = Condition(magnitude, constant(form.least_normal), LESS)
    normal = build.select(subnormal, build.emit(Opcode.F32_MULTIPLY, value, float_constant(2.0**24)), value)
    field = build.emit(Opcode.AND, build.emit(Opcode.SHIFT_RIGHT, normal, constant(23)), constant(0xFF))
    exponent = build.emit(Opcode.SUBTRACT, field, build.select(subnormal, constant(126 + 24), constant(126)))
    fraction = build.emit(
        Opcode.OR, build.emit(Opcode.AND, normal, constant(~form.infinity)), float_constant(0.5)
    )
    ordinary = Condition(build.emit(Opcode.SUBTRACT, field, constant(1)), constant(254), LESS)
    fraction = _narrow(build, build.select(ordinary, fraction, value), request.type.kind)
    return fraction, build.select(ordinary, exponent, constant(0))


_SAME_IN_F32 = {
    Opcode.MIN: "minnum minimumnum",
    Opcode.MAX: "maxnum maximumnum",
    Opcode.FLOOR: "floor",
    Opcode.CEIL: "ceil",
    Opcode.TRUNC: "trunc",
    Opcode.RINT: "rint nearbyint roundeven",
    Opcode.ROUND: "round",
    Opcode.EXP2: "exp2",
    Opcode.LOG2: "log2",
    Opcode.PRECISE_TAN: "tan",
    Opcode.PRECISE_EXP: "exp",
    Opcode.PRECISE_EXP10: "exp10",
    Opcode.PRECISE_LOG: "log",
    Opcode.PRECISE_LOG10: "log10",
    Opcode.PRECISE_POW: "pow",
}

RULES: dict[str, Rule] = {
    "fadd": partial(_arithmetic, "ADD"),
    "fsub": partial(_arithmetic, "SUBTRACT"),
    "fmul": partial(_arithmetic, "MULTIPLY"),
    "fdiv": partial(_fast_or_precise, "DIVIDE"),
    "frem": partial(_in_f32, Opcode.PRECISE_FMOD),
    "fneg": _negate,
    "fcmp": lambda build, request: build.flag(_comparison(build, request, _PREDICATES[request.predicate])),
    "fpext": _convert,
    "fptrunc": _convert,
    "sitofp": partial(_from_integer, True),
    "uitofp": partial(_from_integer, False),
    "fptosi": partial(_to_integer, True, False),
    "fptoui": partial(_to_integer, False, False),
    "llvm.fptosi.sat": partial(_to_integer, True, True),
    "llvm.fptoui.sat": partial(_to_integer, False, True),
    "llvm.fma": partial(_arithmetic, "FMA"),
    "llvm.fmuladd": partial(_arithmetic, "FMA"),
    "llvm.fabs": _absolute,
    "llvm.copysign": _copy_sign,
    "llvm.minimum": partial(_extreme_keeping_nan, LESS),
    "llvm.maximum": partial(_extreme_keeping_nan, GREATER),
    "llvm.is.fpclass": _is_class,
    "llvm.ldexp": _scale_by_power_of_two,
    "llvm.frexp": _split_exponent,
    "llvm.sqrt": partial(_fast_or_precise, "SQRT"),
    "llvm.sin": partial(_fast_or_precise, "SIN"),
    "llvm.cos": partial(_fast_or_precise, "COS"),
}
RULES |= {
    f"llvm.{name}": partial(_in_f32, opcode)
    for opcode, names in _SAME_IN_F32.items()
    for name in names.split()
}
