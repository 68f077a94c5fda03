"""LLVM's integer intrinsics, expanded to sequences of opcodes at any width up to 64 bits."""

from collections.abc import Callable
from functools import partial

from hwmodels.operations import OperationClass
from sim.compiler.lowering.builder import (
    EQUAL,
    FREE,
    GREATER,
    LESS,
    NOT_EQUAL,
    Builder,
    Condition,
    Request,
    Rule,
    number_of,
)
from sim.compiler.lowering.machine import Value, constant, is_power_of_two
from sim.compiler.lowering.select_integers import apply, compare, multiply, shift
from sim.compiler.opcodes import Number, Opcode


def _is_negative(build: Builder, value: Value, bits: int) -> Condition:
    top = build.high(value) if value.wide else value
    return Condition(build.fill_sign(top, (bits - 1) % 32 + 1), constant(0), LESS, Number.SIGNED)


def _extreme(predicate: int, is_signed: bool, build: Builder, request: Request) -> Value:
    left, right = request.operands
    bits = request.type.bits
    return build.select(compare(build, left, right, predicate, bits, is_signed), left, right, bits)


def _absolute(build: Builder, request: Request) -> Value:
    value, bits = request.operands[0], request.type.bits
    negated = build.resize(apply(build, Opcode.SUBTRACT, constant(0, bits), value), bits)
    return build.select(_is_negative(build, value, bits), negated, value, bits)


def _three_way(is_signed: bool, build: Builder, request: Request) -> Value:
    left, right = request.operands
    from_bits, bits = request.operand_type.bits, request.type.bits
    greater = build.resize(build.flag(compare(build, left, right, GREATER, from_bits, is_signed)), bits)
    less = compare(build, left, right, LESS, from_bits, is_signed)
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
        value = apply(build, Opcode.OR, value, constant(1 << bits, bits))
    if value.wide:
        halves = build.low(value), build.high(value)
        first, second = halves if opcode is Opcode.TRAILING_ZEROS else halves[::-1]
        beyond = build.emit(Opcode.ADD, build.emit(opcode, second), constant(32))
        count = build.select(Condition(first, constant(0), EQUAL), beyond, build.emit(opcode, first))
    else:
        count = build.emit(opcode, value)
    if padding and opcode is Opcode.LEADING_ZEROS:
        count = build.emit(Opcode.SUBTRACT, count, constant(padding), cost=FREE)
    return build.resize(count, bits)


def _swap_bytes(build: Builder, word: Value) -> Value:
    even = build.emit(Opcode.AND, word, constant(0x00FF_00FF))
    odd = build.emit(Opcode.AND, word, constant(0xFF00_FF00))
    up, down = (partial(shift, build, opcode) for opcode in (Opcode.SHIFT_LEFT, Opcode.SHIFT_RIGHT))
    pairs = build.emit(Opcode.OR, up(even, constant(8)), down(odd, constant(8)))
    raised = build.emit(Opcode.SHIFT_LEFT, pairs, constant(16), cost=FREE)
    return build.emit(Opcode.OR, raised, down(pairs, constant(16)))


def _reverse(reverse_word: Callable[[Builder, Value], Value], build: Builder, request: Request) -> Value:
    value, bits = request.operands[0], request.type.bits
    reversed_value = reverse_word(build, build.low(value))
    if value.wide:
        reversed_value = build.pack(reverse_word(build, build.high(value)), reversed_value)
    return shift(build, Opcode.SHIFT_RIGHT, reversed_value, constant(-bits % 32))


def _funnel_shift(leftward: bool, build: Builder, request: Request) -> Value:
    high, low, count = request.operands
    bits = request.type.bits
    up, down = (partial(shift, build, opcode) for opcode in (Opcode.SHIFT_LEFT, Opcode.SHIFT_RIGHT))
    unshifted = high if leftward else low
    if count.constant is not None:
        left = (count.constant if leftward else -count.constant) % bits
        if left == 0:
            return unshifted
        lowered = down(low, constant(bits - left))
        if bits > 32:
            return build.resize(apply(build, Opcode.OR, up(high, constant(left)), lowered), bits)
        # The GPU extracts a field from two registers in one instruction, which the right shift pays for.
        raised = build.emit(Opcode.SHIFT_LEFT, high, constant(left), cost=FREE)
        cost = (OperationClass.INTEGER,) if bits - left == 16 else FREE
        return build.resize(build.emit(Opcode.OR, raised, lowered, cost=cost), bits)
    if is_power_of_two(bits):
        count = build.emit(Opcode.AND, build.low(count), constant(bits - 1))
    else:
        count = build.low(
            apply(build, Opcode.REMAINDER, count, constant(bits, bits), number_of(count.bits, False))
        )
    rest = build.emit(Opcode.SUBTRACT, constant(bits), count)
    left_count, right_count = (count, rest) if leftward else (rest, count)
    joined = build.resize(apply(build, Opcode.OR, up(high, left_count), down(low, right_count)), bits)
    return build.select(Condition(count, constant(0), EQUAL), unshifted, joined, bits)


def _checked_sum(
    opcode: Opcode, is_signed: bool, build: Builder, request: Request
) -> tuple[Value, Condition]:
    left, right = request.operands
    bits = request.type.bits
    result = build.resize(apply(build, opcode, left, right), bits)
    if not is_signed:
        smaller, larger = (result, left) if opcode is Opcode.ADD else (left, right)
        return result, compare(build, smaller, larger, LESS, bits, False)
    changed = apply(build, Opcode.XOR, left, result)
    possible = apply(build, Opcode.XOR, right, result if opcode is Opcode.ADD else left)
    return result, _is_negative(build, build.resize(apply(build, Opcode.AND, changed, possible), bits), bits)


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
    quotient = apply(build, Opcode.DIVIDE, kept, left, number_of(left.bits, is_signed))
    wrapped = build.flag(compare(build, quotient, right, NOT_EQUAL, 64, False))
    if is_signed:
        is_lowest = build.flag(compare(build, right, constant(-1 << (bits - 1), 64), EQUAL, 64, False))
        wrapped = build.select(compare(build, left, constant(-1, 64), EQUAL, 64, False), is_lowest, wrapped)
    return result, build.select(
        compare(build, left, constant(0, 64), EQUAL, 64, False), constant(0), wrapped, 1
    )


def _rules_by_sign(sign: str, is_signed: bool) -> dict[str, Rule]:
    return {
        f"llvm.{sign}min": partial(_extreme, LESS, is_signed),
        f"llvm.{sign}max": partial(_extreme, GREATER, is_signed),
        f"llvm.{sign}cmp": partial(_three_way, is_signed),
        f"llvm.{sign}add.sat": partial(_saturating_sum, Opcode.ADD, is_signed),
        f"llvm.{sign}sub.sat": partial(_saturating_sum, Opcode.SUBTRACT, is_signed),
        f"llvm.{sign}add.with.overflow": partial(_sum_with_overflow, Opcode.ADD, is_signed),
        f"llvm.{sign}sub.with.overflow": partial(_sum_with_overflow, Opcode.SUBTRACT, is_signed),
        f"llvm.{sign}mul.with.overflow": partial(_product_with_overflow, is_signed),
    }


RULES: dict[str, Rule] = {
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
