"""Opcodes for LLVM's integer instructions and intrinsics, at any width up to 64 bits."""

from collections.abc import Callable
from functools import partial

from hwmodels.operations import OperationClass
from sim.compiler.lowering.builder import FREE, NOT_EQUAL, Builder, Condition, Request, condition_of
from sim.compiler.lowering.machine import Value, constant, is_power_of_two
from sim.compiler.opcodes import Comparison, Number, Opcode

Rule = Callable[[Builder, Request], Value | tuple[Value, ...]]

_EQUAL, _LESS, _GREATER = Comparison.EQUAL, Comparison.LESS, Comparison.GREATER
_PREDICATES = {
    "eq": _EQUAL,
    "ne": NOT_EQUAL,
    "lt": _LESS,
    "le": _LESS | _EQUAL,
    "gt": _GREATER,
    "ge": _GREATER | _EQUAL,
}
_NO_WRAP = frozenset({"nuw", "nsw"})


def _apply(build: Builder, opcode: Opcode, left: Value, right: Value, *immediates: int) -> Value:
    """The operation, or its 64-bit twin, with a result that fills its register or pair."""
    if left.wide:
        return build.emit(Opcode[f"{opcode.name}_64"], left, right, bits=64, immediates=immediates)
    return build.emit(opcode, left, right, immediates=immediates)


def _number(value: Value, is_signed: bool) -> Number:
    if value.wide:
        return Number.SIGNED_64 if is_signed else Number.UNSIGNED_64
    return Number.SIGNED if is_signed else Number.UNSIGNED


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
        return Condition(left, right, predicate, _number(left, is_signed))
    if (short_left := zero_extended(left)) and (short_right := zero_extended(right)):
        return Condition(short_left, short_right, predicate)
    immediates = (predicate, _number(left, is_signed))
    return condition_of(build.emit(Opcode.COMPARE_64, left, right, bits=1, immediates=immediates))


def _is_negative(build: Builder, value: Value, bits: int) -> Condition:
    top = build.high(value) if value.wide else value
    return Condition(build.fill_sign(top, (bits - 1) % 32 + 1), constant(0), _LESS, Number.SIGNED)


def multiply(build: Builder, left: Value, right: Value) -> Value:
    if left.wide:
        return build.emit(Opcode.MULTIPLY_64, left, right, bits=64)
    return build.emit(Opcode.MULTIPLY_ADD, left, right, constant(0))


def _shift(build: Builder, opcode: Opcode, value: Value, count: Value) -> Value:
    if count.constant == 0:
        return value
    if value.wide and count.constant is not None and count.constant >= 32:
        rest = constant(count.constant - 32)
        if opcode is Opcode.SHIFT_LEFT:
            return build.pack(constant(0), _shift(build, opcode, build.low(value), rest))
        low = _shift(build, opcode, build.high(value), rest)
        return (
            build.pack(low, constant(0)) if opcode is Opcode.SHIFT_RIGHT else build.sign_extend(low, 32, 64)
        )
    short = zero_extended(value) if value.wide else None
    if short and count.constant is not None:
        if opcode is not Opcode.SHIFT_LEFT:
            return build.pack(_shift(build, Opcode.SHIFT_RIGHT, short, count), constant(0))
        if short.bits + count.constant <= 32:
            return build.pack(_shift(build, opcode, short, count), constant(0))
    if opcode is Opcode.SHIFT_RIGHT and not value.wide and count.constant is not None:
        return build.emit(opcode, value, build.low(count), bits=max(1, value.bits - count.constant % 32))
    return _apply(build, opcode, value, build.low(count))


def _shift_instruction(opcode: Opcode, build: Builder, request: Request) -> Value:
    value, count = request.operands
    if opcode is Opcode.SHIFT_RIGHT_SIGNED:
        value = build.fill_sign(value, request.type.bits)
    return build.resize(_shift(build, opcode, value, count), request.type.bits)


def _add_or_subtract(opcode: Opcode, build: Builder, request: Request) -> Value:
    left, right = request.operands
    if request.type.bits == 32:
        return build.emit(opcode, left, right, flags=request.flags & _NO_WRAP)
    return build.resize(_apply(build, opcode, left, right), request.type.bits)


def _bitwise(opcode: Opcode, build: Builder, request: Request) -> Value:
    left, right = request.operands
    bits = request.type.bits
    if bits == 1:
        return _logical(opcode, build, left, right)
    if bits > 32:
        if left.made_by(Opcode.PACK_64) or right.made_by(Opcode.PACK_64) or right.constant is not None:
            low = _half_of_bitwise(opcode, build, build.low(left), build.low(right))
            return build.pack(low, _half_of_bitwise(opcode, build, build.high(left), build.high(right)))
        return _apply(build, opcode, left, right)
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
    return build.resize(_apply(build, opcode, left, right, _number(left, is_signed)), bits)


def _compare_instruction(build: Builder, request: Request) -> Value:
    left, right = request.operands
    predicate, is_signed = _PREDICATES[request.predicate[-2:]], request.predicate[0] == "s"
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


def _extreme(predicate: int, is_signed: bool, build: Builder, request: Request) -> Value:
    left, right = request.operands
    bits = request.type.bits
    return build.select(compare(build, left, right, predicate, bits, is_signed), left, right, bits)


def _absolute(build: Builder, request: Request) -> Value:
    value, bits = request.operands[0], request.type.bits
    negated = build.resize(_apply(build, Opcode.SUBTRACT, constant(0, bits), value), bits)
    return build.select(_is_negative(build, value, bits), negated, value, bits)


def _three_way(is_signed: bool, build: Builder, request: Request) -> Value:
    left, right = request.operands
    from_bits, bits = request.operand_type.bits, request.type.bits
    greater = build.resize(build.flag(compare(build, left, right, _GREATER, from_bits, is_signed)), bits)
    less = compare(build, left, right, _LESS, from_bits, is_signed)
    return build.select(less, constant((1 << bits) - 1, bits), greater, bits)


def _popcount(build: Builder, request: Request) -> Value:
    value = request.operands[0]
    count = build.emit(Opcode.POPCOUNT, build.low(value), bits=6)
    if value.wide:
        count = build.emit(Opcode.ADD, count, build.emit(Opcode.POPCOUNT, build.high(value)))
    return build.resize(count, request.type.bits)


def _count_zeros(opcode: Opcode, build: Builder, request: Request) -> Value:
    value, bits = request.operands[0], request.type.bits
    padding = -bits % 32
    if padding and opcode is Opcode.TRAILING_ZEROS:
        value = _apply(build, Opcode.OR, value, constant(1 << bits, bits))
    if value.wide:
        halves = build.low(value), build.high(value)
        first, second = halves if opcode is Opcode.TRAILING_ZEROS else halves[::-1]
        beyond = build.emit(Opcode.ADD, build.emit(opcode, second), constant(32))
        count = build.select(Condition(first, constant(0), _EQUAL), beyond, build.emit(opcode, first))
    else:
        count = build.emit(opcode, value)
    if padding and opcode is Opcode.LEADING_ZEROS:
        count = build.emit(Opcode.SUBTRACT, count, constant(padding), cost=FREE)
    return build.resize(count, bits)


def _swap_bytes(build: Builder, word: Value) -> Value:
    even = build.emit(Opcode.AND, word, constant(0x00FF_00FF))
    odd = build.emit(Opcode.AND, word, constant(0xFF00_FF00))
    up, down = (partial(_shift, build, opcode) for opcode in (Opcode.SHIFT_LEFT, Opcode.SHIFT_RIGHT))
    pairs = build.emit(Opcode.OR, up(even, constant(8)), down(odd, constant(8)))
    raised = build.emit(Opcode.SHIFT_LEFT, pairs, constant(16), cost=FREE)
    return build.emit(Opcode.OR, raised, down(pairs, constant(16)))


def _reverse(reverse_word: Callable[[Builder, Value], Value], build: Builder, request: Request) -> Value:
    value, bits = request.operands[0], request.type.bits
    reversed_value = reverse_word(build, build.low(value))
    if value.wide:
        reversed_value = build.pack(reverse_word(build, build.high(value)), reversed_value)
    return _shift(build, Opcode.SHIFT_RIGHT, reversed_value, constant(-bits % 32))


def _funnel_shift(leftward: bool, build: Builder, request: Request) -> Value:
    high, low, count = request.operands
    bits = request.type.bits
    up, down = (partial(_shift, build, opcode) for opcode in (Opcode.SHIFT_LEFT, Opcode.SHIFT_RIGHT))
    unshifted = high if leftward else low
    if count.constant is not None:
        left = (count.constant if leftward else -count.constant) % bits
        if left == 0:
            return unshifted
        lowered = down(low, constant(bits - left))
        if bits > 32:
            return build.resize(_apply(build, Opcode.OR, up(high, constant(left)), lowered), bits)
        # The GPU extracts a field from two registers in one instruction, which the right shift pays for.
        raised = build.emit(Opcode.SHIFT_LEFT, high, constant(left), cost=FREE)
        cost = (OperationClass.INTEGER,) if bits - left == 16 else FREE
        return build.resize(build.emit(Opcode.OR, raised, lowered, cost=cost), bits)
    if is_power_of_two(bits):
        count = build.emit(Opcode.AND, build.low(count), constant(bits - 1))
    else:
        count = build.low(_apply(build, Opcode.REMAINDER, count, constant(bits, bits), _number(count, False)))
    rest = build.emit(Opcode.SUBTRACT, constant(bits), count)
    left_count, right_count = (count, rest) if leftward else (rest, count)
    joined = build.resize(_apply(build, Opcode.OR, up(high, left_count), down(low, right_count)), bits)
    return build.select(Condition(count, constant(0), _EQUAL), unshifted, joined, bits)


def _checked_sum(
    opcode: Opcode, is_signed: bool, build: Builder, request: Request
) -> tuple[Value, Condition]:
    left, right = request.operands
    bits = request.type.bits
    result = build.resize(_apply(build, opcode, left, right), bits)
    if not is_signed:
        smaller, larger = (result, left) if opcode is Opcode.ADD else (left, right)
        return result, compare(build, smaller, larger, _LESS, bits, False)
    changed = _apply(build, Opcode.XOR, left, result)
    possible = _apply(build, Opcode.XOR, right, result if opcode is Opcode.ADD else left)
    return result, _is_negative(build, build.resize(_apply(build, Opcode.AND, changed, possible), bits), bits)


def _sum_with_overflow(
    opcode: Opcode, is_signed: bool, build: Builder, request: Request
) -> tuple[Value, ...]:
    result, overflow = _checked_sum(opcode, is_signed, build, request)
    return result, build.flag(overflow)


def _saturating_sum(opcode: Opcode, is_signed: bool, build: Builder, request: Request) -> Value:
    result, overflow = _checked_sum(opcode, is_signed, build, request)
    bits = request.type.bits
    if is_signed:
        lowest = 1 << (bits - 1)
        negative = _is_negative(build, request.operands[0], bits)
        limit = build.select(negative, constant(lowest, bits), constant(lowest - 1, bits), bits)
    else:
        limit = constant((1 << bits) - 1 if opcode is Opcode.ADD else 0, bits)
    return build.select(overflow, limit, result, bits)


def _product_with_overflow(is_signed: bool, build: Builder, request: Request) -> tuple[Value, ...]:
    bits = request.type.bits
    left, right = (
        build.sign_extend(each, bits, 64) if is_signed else build.resize(each, 64)
        for each in request.operands
    )
    whole = multiply(build, left, right)
    result = build.resize(whole, bits)
    kept = build.sign_extend(result, bits, 64) if is_signed else build.resize(result, 64)
    if bits <= 32:
        return result, build.flag(compare(build, kept, whole, NOT_EQUAL, 64, False))
    # A product that has wrapped no longer divides back. The exception is -1 times the lowest number.
    quotient = _apply(build, Opcode.DIVIDE, kept, left, _number(left, is_signed))
    wrapped = build.flag(compare(build, quotient, right, NOT_EQUAL, 64, False))
    if is_signed:
        is_lowest = build.flag(compare(build, right, constant(-1 << (bits - 1), 64), _EQUAL, 64, False))
        wrapped = build.select(compare(build, left, constant(-1, 64), _EQUAL, 64, False), is_lowest, wrapped)
    return result, build.select(
        compare(build, left, constant(0, 64), _EQUAL, 64, False), constant(0), wrapped, 1
    )


def _truncate(build: Builder, request: Request) -> Value:
    """LLVM takes a small vector apart by shifting all of it, though an element lies within one word."""
    value, bits = request.operands[0], request.type.bits
    shift = value.made_by(Opcode.SHIFT_RIGHT_64)
    if shift and (count := shift.sources[1].constant) is not None and count + bits <= 32:
        value = _shift(build, Opcode.SHIFT_RIGHT, build.low(shift.sources[0]), shift.sources[1])
    return build.resize(value, bits)


def _resize(build: Builder, request: Request) -> Value:
    return build.resize(request.operands[0], request.type.bits)


def _rules_by_sign(sign: str, is_signed: bool) -> dict[str, Rule]:
    return {
        f"{sign}div": partial(_divide, Opcode.DIVIDE, is_signed),
        f"{sign}rem": partial(_divide, Opcode.REMAINDER, is_signed),
        f"llvm.{sign}min": partial(_extreme, _LESS, is_signed),
        f"llvm.{sign}max": partial(_extreme, _GREATER, is_signed),
        f"llvm.{sign}cmp": partial(_three_way, is_signed),
        f"llvm.{sign}add.sat": partial(_saturating_sum, Opcode.ADD, is_signed),
        f"llvm.{sign}sub.sat": partial(_saturating_sum, Opcode.SUBTRACT, is_signed),
        f"llvm.{sign}add.with.overflow": partial(_sum_with_overflow, Opcode.ADD, is_signed),
        f"llvm.{sign}sub.with.overflow": partial(_sum_with_overflow, Opcode.SUBTRACT, is_signed),
        f"llvm.{sign}mul.with.overflow": partial(_product_with_overflow, is_signed),
    }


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
    "llvm.abs": _absolute,
    "llvm.ctpop": _popcount,
    "llvm.ctlz": partial(_count_zeros, Opcode.LEADING_ZEROS),
    "llvm.cttz": partial(_count_zeros, Opcode.TRAILING_ZEROS),
    "llvm.bitreverse": partial(_reverse, lambda build, word: build.emit(Opcode.REVERSE_BITS, word)),
    "llvm.bswap": partial(_reverse, _swap_bytes),
    "llvm.fshl": partial(_funnel_shift, True),
    "llvm.fshr": partial(_funnel_shift, False),
    **_rules_by_sign("u", is_signed=False),
    **_rules_by_sign("s", is_signed=True),
}
