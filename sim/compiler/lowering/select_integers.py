"""Opcodes for LLVM's integer instructions, at any width up to 64 bits."""

from functools import partial

from sim.compiler.lowering.builder import (
    FREE,
    NOT_EQUAL,
    ORDERED_PREDICATES,
    Builder,
    Condition,
    Request,
    Rule,
    condition_of,
    number_of,
)
from sim.compiler.lowering.machine import Value, constant
from sim.compiler.opcodes import Opcode

_NO_WRAP = frozenset({"nuw", "nsw"})


def apply(build: Builder, opcode: Opcode, left: Value, right: Value, *immediates: int) -> Value:
    """The operation, or its 64-bit twin, with a result that fills its register or pair."""
    if left.wide:
        return build.emit(Opcode[f"{opcode.name}_64"], left, right, bits=64, immediates=immediates)
    return build.emit(opcode, left, right, immediates=immediates)


def zero_extended(value: Value) -> Value | None:
    """The 32 bits that a 64-bit value is known to fit in."""
    if value.constant is not None:
        return constant(value.constant) if value.constant < 1 << 32 else None
    node = value.made_by(Opcode.PACK_64)
    return node.sources[0] if node and node.sources[1].constant == 0 else None


def compare(
    build: Builder, left: Value, right: Value, predicate: int, bits: int, is_signed: bool
) -> Condition:
    if is_signed:
        left, right = build.fill_sign(left, bits), build.fill_sign(right, bits)
    if not left.wide:
        return Condition(left, right, predicate, number_of(left.bits, is_signed))
    if (short_left := zero_extended(left)) and (short_right := zero_extended(right)):
        return Condition(short_left, short_right, predicate)
    immediates = (predicate, number_of(left.bits, is_signed))
    return condition_of(build.emit(Opcode.COMPARE_64, left, right, bits=1, immediates=immediates))


def multiply(build: Builder, left: Value, right: Value) -> Value:
    if left.wide:
        return build.emit(Opcode.MULTIPLY_64, left, right, bits=64)
    return build.emit(Opcode.MULTIPLY_ADD, left, right, constant(0))


def shift(build: Builder, opcode: Opcode, value: Value, count: Value) -> Value:
    if count.constant == 0:
        return value
    if value.wide and count.constant is not None and count.constant >= 32:
        rest = constant(count.constant - 32)
        if opcode is Opcode.SHIFT_LEFT:
            return build.pack(constant(0), shift(build, opcode, build.low(value), rest))
        low = shift(build, opcode, build.high(value), rest)
        return (
            build.pack(low, constant(0)) if opcode is Opcode.SHIFT_RIGHT else build.sign_extend(low, 32, 64)
        )
    short = zero_extended(value) if value.wide else None
    if short and count.constant is not None:
        if opcode is not Opcode.SHIFT_LEFT:
            return build.pack(shift(build, Opcode.SHIFT_RIGHT, short, count), constant(0))
        if short.bits + count.constant <= 32:
            return build.pack(shift(build, opcode, short, count), constant(0))
    if opcode is Opcode.SHIFT_RIGHT and not value.wide and count.constant is not None:
        return build.emit(opcode, value, build.low(count), bits=max(1, value.bits - count.constant % 32))
    return apply(build, opcode, value, build.low(count))


def _shift_instruction(opcode: Opcode, build: Builder, request: Request) -> Value:
    value, count = request.operands
    if opcode is Opcode.SHIFT_RIGHT_SIGNED:
        value = build.fill_sign(value, request.type.bits)
    return build.resize(shift(build, opcode, value, count), request.type.bits)


def _add_or_subtract(opcode: Opcode, build: Builder, request: Request) -> Value:
    left, right = request.operands
    if request.type.bits == 32:
        return build.emit(opcode, left, right, flags=request.flags & _NO_WRAP)
    return build.resize(apply(build, opcode, left, right), request.type.bits)


def _bitwise(opcode: Opcode, build: Builder, request: Request) -> Value:
    left, right = request.operands
    bits = request.type.bits
    if bits == 1:
        return _logical(opcode, build, left, right)
    if bits > 32:
        if left.made_by(Opcode.PACK_64) or right.made_by(Opcode.PACK_64) or right.constant is not None:
            low = _half_of_bitwise(opcode, build, build.low(left), build.low(right))
            return build.pack(low, _half_of_bitwise(opcode, build, build.high(left), build.high(right)))
        return apply(build, opcode, left, right)
    if opcode is Opcode.OR and "disjoint" in request.flags and bits == 32:
        # LLVM writes an addition without carries as `or`. As an addition it can fold into its neighbours.
        return build.emit(Opcode.ADD, left, right, flags=_NO_WRAP)
    return build.emit(opcode, left, right, bits=bits)


def _half_of_bitwise(opcode: Opcode, build: Builder, left: Value, right: Value) -> Value:
    for one, other in ((left, right), (right, left)):
        if one.constant == 0:
            return one if opcode is Opcode.AND else other
        if one.constant == 0xFFFF_FFFF and opcode is Opcode.AND:
            return other
    return build.emit(opcode, left, right)


def _logical(opcode: Opcode, build: Builder, left: Value, right: Value) -> Value:
    """`a < b && c` is one compare-and-select: `a < b ? c : 0`."""
    if opcode is Opcode.XOR and right.constant == 1:
        return build.flag(condition_of(left).inverted())
    if opcode is Opcode.XOR:
        return build.flag(Condition(left, right, NOT_EQUAL))
    if condition_of(right).left is right:
        left, right = right, left
    arms = (left, constant(0)) if opcode is Opcode.AND else (constant(1), left)
    return build.select(condition_of(right), *arms, bits=1)


def _divide(opcode: Opcode, is_signed: bool, build: Builder, request: Request) -> Value:
    left, right = request.operands
    bits = request.type.bits
    if is_signed:
        left, right = build.fill_sign(left, bits), build.fill_sign(right, bits)
    return build.resize(apply(build, opcode, left, right, number_of(left.bits, is_signed)), bits)


def _compare_instruction(build: Builder, request: Request) -> Value:
    left, right = request.operands
    predicate, is_signed = ORDERED_PREDICATES[request.predicate[-2:]], request.predicate[0] == "s"
    return build.flag(compare(build, left, right, predicate, request.operand_type.bits, is_signed))


def _zero_extend(build: Builder, request: Request) -> Value:
    value = request.operands[0]
    addition = value.made_by(Opcode.ADD)
    if "nneg" in request.flags and addition and addition.flags == {"nsw"} and request.type.bits == 64:
        # Either extension is right, and only the signed one lets an address see through this addition.
        return build.emit(Opcode.SIGN_EXTEND_64, value, bits=64, cost=FREE)
    return build.resize(value, request.type.bits)


def _sign_extend(build: Builder, request: Request) -> Value:
    value, bits = request.operands[0], request.type.bits
    if request.operand_type.bits == 1:
        return build.select(condition_of(value), constant((1 << bits) - 1, bits), constant(0, bits), bits)
    return build.sign_extend(value, request.operand_type.bits, bits)


def _truncate(build: Builder, request: Request) -> Value:
    """LLVM takes a small vector apart by shifting all of it, though an element lies within one word."""
    value, bits = request.operands[0], request.type.bits
    wide = value.made_by(Opcode.SHIFT_RIGHT_64)
    if wide and (count := wide.sources[1].constant) is not None and count + bits <= 32:
        value = shift(build, Opcode.SHIFT_RIGHT, build.low(wide.sources[0]), wide.sources[1])
    return build.resize(value, bits)


def _resize(build: Builder, request: Request) -> Value:
    return build.resize(request.operands[0], request.type.bits)


RULES: dict[str, Rule] = {
    "add": partial(_add_or_subtract, Opcode.ADD),
    "sub": partial(_add_or_subtract, Opcode.SUBTRACT),
    "mul": lambda build, request: build.resize(multiply(build, *request.operands), request.type.bits),
    "and": partial(_bitwise, Opcode.AND),
    "or": partial(_bitwise, Opcode.OR),
    "xor": partial(_bitwise, Opcode.XOR),
    "shl": partial(_shift_instruction, Opcode.SHIFT_LEFT),
    "lshr": partial(_shift_instruction, Opcode.SHIFT_RIGHT),
    "ashr": partial(_shift_instruction, Opcode.SHIFT_RIGHT_SIGNED),
    "icmp": _compare_instruction,
    "zext": _zero_extend,
    "sext": _sign_extend,
    "trunc": _truncate,
    "ptrtoint": _resize,
    "ptrtoaddr": _resize,
    "inttoptr": _resize,
    "llvm.ptrmask": partial(_bitwise, Opcode.AND),
    "udiv": partial(_divide, Opcode.DIVIDE, False),
    "sdiv": partial(_divide, Opcode.DIVIDE, True),
    "urem": partial(_divide, Opcode.REMAINDER, False),
    "srem": partial(_divide, Opcode.REMAINDER, True),
}
