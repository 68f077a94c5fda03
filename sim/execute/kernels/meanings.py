"""What each operation of plain arithmetic means. The interpreter and native code are both made from this.

A meaning gives a vector of floats only if it gives a NaN for a NaN. Native code relies on that.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from scenarios.frozen import frozen
from sim.compiler.opcodes import Comparison, Number, Opcode
from sim.execute.kernels.vectors import F16, F32, F64, FLAG, I32, I64, U16, U32, U64, Element, Vector

_ELEMENTS = dict(zip(Number, (U32, I32, F32, F16, U64, I64), strict=True))
_OUTCOMES = {
    Comparison.EQUAL: "==",
    Comparison.GREATER: ">",
    Comparison.LESS: "<",
    Comparison.UNORDERED: "uno",
}
_ZERO_IS_DEFINED = FLAG.scalar(0)
_F32_SIGN, _F32_EXPONENT = 1 << 31, 0xFF << 23
# Adding it to a double leaves the nearest integer in the low bits.
ROUNDER = 1.5 * 2.0**52


class Form(NamedTuple):
    """An opcode, with those of its immediates that choose other instructions of the host."""

    opcode: Opcode
    number: int = Number.UNSIGNED
    predicate: int = 0

    @staticmethod
    def of(opcode: Opcode, immediates: Sequence[int]) -> "Form":
        named = dict(zip(opcode.shape.immediates, immediates, strict=True))
        number, predicate = named.get("number", named.get("index_is_signed", 0)), named.get("predicate", 0)
        return Form(opcode, number, predicate % _predicate_count(number))


@frozen
class Operands:
    form: Form
    read: Callable[[int, Element], Vector]  # a source, by its position
    immediate: Callable[[int], Vector]  # as I32

    @property
    def element(self) -> Element:
        return _ELEMENTS[Number(self.form.number)]


Meaning = Callable[[Operands], Vector]


def held_as(element: Element) -> Element:
    """In a register."""
    return U64 if element.bits == 64 else U32


def from_register(bits: Vector, element: Element) -> Vector:
    return (bits.to(U16) if element == F16 else bits).view(element)


def to_register(vector: Vector) -> Vector:
    return vector.view(U16).to(U32) if vector.element == F16 else vector.view(held_as(vector.element))


def comparison(operands: Operands) -> Vector:
    """Of the first two sources."""
    left, right = (operands.read(position, operands.element) for position in range(2))
    outcomes = (
        left.compare(symbol, right) for bit, symbol in _OUTCOMES.items() if operands.form.predicate & bit
    )
    return reduce(or_, outcomes, Vector.splat(left.builder, 0, FLAG))


def _on(*elements: Element) -> Callable[[Callable[..., Vector]], Meaning]:
    """Makes a meaning from a function of sources of these kinds."""
    return lambda function: lambda operands: function(*map(operands.read, range(len(elements)), elements))


def _on_halves(count: int, function: Callable[..., Vector]) -> Meaning:
    return _on(*[F16] * count)(lambda *sources: function(*(each.to(F32) for each in sources)).to(F16))


def _address(operands: Operands) -> Vector:
    scale, offset = (operands.immediate(position).to(I64) for position in range(2))
    return operands.read(0, I64) + operands.read(1, operands.element).to(I64) * scale + offset


def _sign_extend(operands: Operands) -> Vector:
    value = operands.read(0, I32)
    spare_bits = value.like(32) - operands.immediate(0)
    return value << spare_bits >> spare_bits


def _multiply_high(operands: Operands) -> Vector:
    a, b = (operands.read(position, operands.element).to(U64) for position in range(2))
    return (a * b >> 32).to(U32)


def _divide(operands: Operands) -> Vector:
    """Doubles are exact enough, and the host divides several at once."""
    top, bottom = (operands.read(position, operands.element) for position in range(2))
    quotient = ((top.to(F64) / bottom.to(F64)).apply("trunc") + ROUNDER).view(U64).to(top.element)
    wanted = quotient if operands.form.opcode is Opcode.DIVIDE else top - quotient * bottom
    return bottom.compare("!=", 0).select(wanted, 0)


def _flushed(value: Vector) -> Vector:
    """The bits of an F32, for operations in which the host's mode (`subnormals.py`) may play no part."""
    bits = value.view(U32)
    return (bits & _F32_EXPONENT).compare("!=", 0).select(bits, bits & _F32_SIGN)


def _to_bfloat(value: Vector) -> Vector:
    bits = _flushed(value)
    return value.is_nan().select(bits | 0x400000, bits + 0x7FFF + (bits >> 16 & 1)) >> 16


def _extreme(symbol: str) -> Meaning:
    """LLVM's own would leave open which of two zeros wins."""
    return _on(F32, F32)(lambda a, b: _flushed(a.is_nan().select(b, b.if_it_is(symbol, a))))


def _intrinsic(element: Element, name: str, *flags: Any) -> Meaning:
    return _on(element)(lambda value: value.apply(name, *flags))


_integers, _wide, _floats = _on(U32, U32), _on(U64, U64), _on(F32, F32)
MEANINGS: Mapping[Opcode, Meaning] = {
    Opcode.ADDRESS: _address,
    Opcode.MOVE: _on(U32)(lambda a: a),
    Opcode.MOVE_64: _on(U64)(lambda a: a),
    Opcode.ADD: _integers(lambda a, b: a + b),
    Opcode.SUBTRACT: _integers(lambda a, b: a - b),
    Opcode.MULTIPLY_ADD: _on(U32, U32, U32)(lambda a, b, c: a * b + c),
    Opcode.AND: _integers(lambda a, b: a & b),
    Opcode.OR: _integers(lambda a, b: a | b),
    Opcode.XOR: _integers(lambda a, b: a ^ b),
    Opcode.SHIFT_LEFT: _integers(lambda a, b: a << (b & 31)),
    Opcode.SHIFT_RIGHT: _integers(lambda a, b: a >> (b & 31)),
    Opcode.SHIFT_RIGHT_SIGNED: _on(I32, I32)(lambda a, b: a >> (b & 31)),
    Opcode.SELECT: lambda operands: comparison(operands).select(operands.read(2, U32), operands.read(3, U32)),
    Opcode.F32_ADD: _floats(lambda a, b: a + b),
    Opcode.F32_SUBTRACT: _floats(lambda a, b: a - b),
    Opcode.F32_MULTIPLY: _floats(lambda a, b: a * b),
    Opcode.F32_FMA: _on(F32, F32, F32)(lambda a, b, c: a.apply("fma", b, c)),
    Opcode.F16_ADD: _on_halves(2, lambda a, b: a + b),
    Opcode.F16_SUBTRACT: _on_halves(2, lambda a, b: a - b),
    Opcode.F16_MULTIPLY: _on_halves(2, lambda a, b: a * b),
    Opcode.F16_FMA: _on_halves(3, lambda a, b, c: a.apply("fma", b, c)),
    Opcode.SIGN_EXTEND: _sign_extend,
    Opcode.MULTIPLY_HIGH: _multiply_high,
    Opcode.DIVIDE: _divide,
    Opcode.REMAINDER: _divide,
    Opcode.POPCOUNT: _intrinsic(U32, "ctpop"),
    Opcode.LEADING_ZEROS: _intrinsic(U32, "ctlz", _ZERO_IS_DEFINED),
    Opcode.TRAILING_ZEROS: _intrinsic(U32, "cttz", _ZERO_IS_DEFINED),
    Opcode.REVERSE_BITS: _intrinsic(U32, "bitreverse"),
    Opcode.PACK_64: _integers(lambda low, high: low.to(U64) | high.to(U64) << 32),
    Opcode.LOW_32: _on(U64)(lambda a: a.to(U32)),
    Opcode.HIGH_32: _on(U64)(lambda a: (a >> 32).to(U32)),
    Opcode.SIGN_EXTEND_64: _on(I32)(lambda a: a.to(I64)),
    Opcode.ADD_64: _wide(lambda a, b: a + b),
    Opcode.SUBTRACT_64: _wide(lambda a, b: a - b),
    Opcode.MULTIPLY_64: _wide(lambda a, b: a * b),
    Opcode.AND_64: _wide(lambda a, b: a & b),
    Opcode.OR_64: _wide(lambda a, b: a | b),
    Opcode.XOR_64: _wide(lambda a, b: a ^ b),
    Opcode.SHIFT_LEFT_64: _on(U64, U32)(lambda a, b: a << (b & 63).to(U64)),
    Opcode.SHIFT_RIGHT_64: _on(U64, U32)(lambda a, b: a >> (b & 63).to(U64)),
    Opcode.SHIFT_RIGHT_SIGNED_64: _on(I64, U32)(lambda a, b: a >> (b & 63).to(I64)),
    Opcode.COMPARE_64: lambda operands: comparison(operands).to(U32),
    Opcode.SELECT_64: _on(U32, U64, U64)(lambda condition, a, b: condition.compare("!=", 0).select(a, b)),
    Opcode.F16_TO_F32: _on(F16)(lambda a: a.to(F32)),
    Opcode.F32_TO_F16: _on(F32)(lambda a: a.to(F16)),
    Opcode.F32_TO_BFLOAT: _on(F32)(_to_bfloat),
    Opcode.INTEGER_TO_F32: lambda operands: operands.read(0, operands.element).to(F32),
    Opcode.F32_TO_INTEGER: lambda operands: operands.read(0, F32).to(operands.element),
    Opcode.MIN: _extreme("<"),
    Opcode.MAX: _extreme(">"),
    Opcode.SATURATE: _on(F32)(lambda a: a.if_it_is(">", 0.0).if_it_is("<", 1.0).view(U32)),
    Opcode.FLOOR: _intrinsic(F32, "floor"),
    Opcode.CEIL: _intrinsic(F32, "ceil"),
    Opcode.TRUNC: _intrinsic(F32, "trunc"),
    Opcode.RINT: _intrinsic(F32, "rint"),
    Opcode.ROUND: _intrinsic(F32, "round"),
    **dict.fromkeys((Opcode.FAST_DIVIDE, Opcode.PRECISE_DIVIDE), _floats(lambda a, b: a / b)),
    **dict.fromkeys(
        (Opcode.FAST_RSQRT, Opcode.PRECISE_RSQRT), _on(F32)(lambda a: a.like(1.0) / a.apply("sqrt"))
    ),
    **dict.fromkeys((Opcode.FAST_SQRT, Opcode.PRECISE_SQRT), _intrinsic(F32, "sqrt")),
}

_NARROW, _WIDE = (Number.UNSIGNED, Number.SIGNED), (Number.UNSIGNED_64, Number.SIGNED_64)
_NUMBERS: Mapping[Opcode, tuple[Number, ...]] = {
    **dict.fromkeys((Opcode.BRANCH, Opcode.SELECT), (*_NARROW, Number.F32, Number.F16)),
    **dict.fromkeys((Opcode.ADDRESS, Opcode.MULTIPLY_HIGH, Opcode.DIVIDE, Opcode.REMAINDER), _NARROW),
    **dict.fromkeys((Opcode.INTEGER_TO_F32, Opcode.F32_TO_INTEGER), _NARROW + _WIDE),
    Opcode.COMPARE_64: _WIDE,
}


def _predicate_count(number: int) -> int:
    """Integers are never unordered."""
    return Comparison.UNORDERED * (2 if number in (Number.F32, Number.F16) else 1)


def _forms_of(opcode: Opcode) -> Iterator[Form]:
    for number in _NUMBERS.get(opcode, (Number.UNSIGNED,)):
        predicates = _predicate_count(number) if "predicate" in opcode.shape.immediates else 1
        yield from (Form(opcode, number, predicate) for predicate in range(predicates))


# What the first word of an instruction holds in the place of its opcode. Branches come last.
FORM_WORDS = {
    form: word
    for word, form in enumerate(
        (form for each in (*MEANINGS, Opcode.BRANCH) for form in _forms_of(each)), len(Opcode)
    )
}
