"""Reads LLVM's types, constants and operands from text, working out sizes and offsets on the way."""

import re
import struct
from collections.abc import Callable

from scenarios.limits import Limit
from sim.compiler import ir
from sim.compiler.frontend.metadata import string_bytes
from sim.compiler.frontend.module import NAME

POINTER = ir.Scalar("pointer", 64)
VOID = ir.Scalar("void", 0)

_WORD = re.compile(rf'[%@!#]{NAME}|c?"[^"]*"|[-+\w.$]+|\S')
_SCALARS = {"void": VOID, "ptr": POINTER} | {
    kind: ir.Scalar(kind, bits)
    for kind, bits in (("half", 16), ("bfloat", 16), ("float", 32), ("double", 64))
}
_ZEROS = ("zeroinitializer", "undef", "poison", "null", "false")
_VALUE_WORDS = (*_ZEROS, "true", "splat", "getelementptr", "addrspacecast", "bitcast", "ptrtoint", "inttoptr")
_EXPRESSIONS = ("add", "sub", "xor", "trunc", "ptrtoaddr")
_FLAGS = frozenset(
    ("nsw", "nuw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds", "volatile", "atomic")
) | frozenset(("fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"))

# Makes an instruction of an expression that is not folded, from its opcode, type, operands and numbers.
Emit = Callable[[str, ir.Type, tuple[ir.Value, ...], tuple[int, ...]], ir.Value]


class UnreadableError(Exception):
    """The IR holds something that no shader should lead to. The message names it."""


class Types:
    """A module's named types."""

    def __init__(self, module: str) -> None:
        self._texts = dict(re.findall(rf"^(%{NAME}) = type (.*)$", module, re.MULTILINE))
        self._named: dict[str, Sized] = {}

    def named(self, name: str, emit: Emit) -> "Sized":
        if name not in self._named:
            self._named[name] = Reader(self._texts[name], self, emit).sized_type()
        return self._named[name]


class Sized:
    """A type in memory. A large array is not spelt out unless it is used as a value."""

    def __init__(self, size: int, alignment: int, scalar: ir.Scalar | None = None) -> None:
        self.size_bytes = size
        self.alignment_bytes = alignment
        self.scalar = scalar
        self.members: list[tuple[int, Sized]] = []  # of a struct, with their offsets
        self.element: Sized | None = None  # of an array or a vector
        self.count = 0

    def parts(self) -> list[tuple[int, "Sized"]]:
        if self.element is None:
            return self.members
        return [(index * self.element.size_bytes, self.element) for index in range(self.count)]

    def scalar_count(self) -> int:
        if self.element is not None:
            return self.count * max(self.element.scalar_count(), 1)
        return 1 if self.scalar else sum(member.scalar_count() for _, member in self.members)

    def as_value(self) -> ir.Type:
        if self.scalar:
            return self.scalar
        if self.scalar_count() > Limit.SHADER_CONSTANTS.most:
            raise UnreadableError(f"more than {Limit.SHADER_CONSTANTS}")
        parts = self.parts()
        return ir.Aggregate(tuple(part.as_value() for _, part in parts), tuple(offset for offset, _ in parts))


class Reader:
    """A cursor over one line."""

    def __init__(self, line: str, types: Types, emit: Emit) -> None:
        self._words = [*_WORD.findall(line), "", ""]
        self._position = 0
        self._types = types
        self._emit = emit

    def peek(self, ahead: int = 0) -> str:
        return str(self._words[self._position + ahead])

    def take(self) -> str:
        word = self.peek()
        if not word:
            raise UnreadableError(" ".join(self._words).strip())
        self._position += 1
        return word

    def accept(self, word: str) -> bool:
        found = self.peek() == word
        self._position += found
        return found

    def skip_past(self, *words: str) -> str:
        while (word := self.take()) not in words:
            pass
        return word

    def more_operands(self) -> bool:
        """Takes a comma, unless only an alignment or metadata follows it."""
        return self.peek(1) != "align" and not self.peek(1).startswith("!") and self.accept(",")

    def flags(self) -> frozenset[str]:
        found = set()
        while self.peek() in _FLAGS:
            found.add(self.take())
        return frozenset(found)

    def skip_attributes(self, until: Callable[[str], bool]) -> None:
        while not until(self.peek()):
            if self.take() == "align":
                self.take()
            depth = int(self.accept("("))
            while depth:
                depth += {"(": 1, ")": -1}.get(self.take(), 0)

    def sized_type(self) -> Sized:
        self.skip_attributes(until=_starts_type)
        word = self.take()
        if word.startswith("%"):
            return self._types.named(word, self._emit)
        if word == "{" or (word == "<" and self.accept("{")):
            return self._struct(is_packed=word == "<")
        if word in "[<":
            count, _, element, _ = int(self.take()), self.take(), self.sized_type(), self.take()
            size = count * element.size_bytes
            sized = Sized(size, element.alignment_bytes if word == "[" else _power_of_two(size))
            sized.element, sized.count = element, count
            return sized
        if self.accept("addrspace"):
            self.skip_past(")")
        scalar = _SCALARS.get(word) or ir.Scalar("int", int(word[1:]))
        size = _power_of_two((scalar.bits + 7) // 8)
        return Sized(size, min(size, 16), scalar)

    def type(self) -> ir.Type:
        return self.sized_type().as_value()

    def operand(self) -> ir.Value:
        return self.value(self.type())

    def operands_until(self, closing: str) -> tuple[ir.Value, ...]:
        operands = []
        while not self.accept(closing):
            operands.append(self.operand())
            self.accept(",")
        return tuple(operands)

    def value(self, kind: ir.Type) -> ir.Value:
        self.skip_attributes(until=_starts_value)
        word = self.take()
        if word.startswith("%"):
            return ir.Local(bare(word), kind)
        if word in _ZEROS:
            return zero(kind)
        if isinstance(kind, ir.Aggregate):
            return ir.AggregateConstant(self._members(word, len(kind.members)), kind)
        if word.startswith("@"):
            return ir.GlobalAddress(bare(word), 0, kind)
        if word == "true" or not word[0].isalpha():
            return ir.Constant(_bits(word, kind), kind)
        return self._expression(word, kind)

    def element_address(self) -> tuple[tuple[ir.Value, ...], tuple[int, ...]]:
        """The operands and numbers of a `getelementptr`."""
        current = Sized(0, 1)
        current.element = self.sized_type()
        self.take()
        operands, offset, scales = [self.operand()], 0, []
        while self.more_operands():
            index = self.operand()
            if current.element is None:
                if not isinstance(index, ir.Constant):
                    raise UnreadableError("a struct's field that is chosen while it runs")
                step, current = current.members[index.bits]
                offset += step
                continue
            current = current.element
            if isinstance(index, ir.Constant):
                sign = 1 << (index.type.bits - 1)
                offset += ((index.bits ^ sign) - sign) * current.size_bytes
            else:
                operands.append(index)
                scales.append(current.size_bytes)
        return tuple(operands), (offset, *scales)

    def _struct(self, is_packed: bool) -> Sized:
        sized = Sized(0, 1)
        while not self.accept("}"):
            member = self.sized_type()
            alignment = 1 if is_packed else member.alignment_bytes
            offset = sized.size_bytes + -sized.size_bytes % alignment
            sized.members.append((offset, member))
            sized.size_bytes = offset + member.size_bytes
            sized.alignment_bytes = max(sized.alignment_bytes, alignment)
            self.accept(",")
        if is_packed:
            self.take()
        sized.size_bytes += -sized.size_bytes % sized.alignment_bytes
        return sized

    def _members(self, opening: str, count: int) -> tuple[ir.Value, ...]:
        if opening.startswith('c"'):
            return tuple(ir.Constant(byte, ir.Scalar("int", 8)) for byte in string_bytes(opening[2:-1]))
        if opening == "splat":
            self.take()
            return self.operands_until(")") * count
        if opening == "<" and self.accept("{"):
            return self.operands_until("}") + self.operands_until(">")
        return self.operands_until({"{": "}", "[": "]", "<": ">"}[opening])

    def _expression(self, opcode: str, kind: ir.Scalar) -> ir.Value:
        self.skip_past("(")
        numbers: tuple[int, ...] = ()
        if opcode == "getelementptr":
            operands, numbers = self.element_address()
        else:
            operands = (self.operand(),)
            if self.accept(","):
                operands += (self.operand(),)
            if self.accept("to"):
                self.type()
        self.take()
        first = operands[0]
        if kind == first.type == POINTER and len(operands) == 1:
            if isinstance(first, ir.GlobalAddress):
                return ir.GlobalAddress(first.name, first.offset_bytes + sum(numbers), kind)
            if not numbers:
                return first
        return self._emit(opcode, kind, operands, numbers)


def bare(word: str) -> str:
    """A name without its sigil and quotes."""
    return word[1:].strip('"')


def zero(kind: ir.Type) -> ir.Value:
    if isinstance(kind, ir.Aggregate):
        return ir.AggregateConstant(tuple(map(zero, kind.members)), kind)
    return ir.Constant(0, kind)


def _starts_type(word: str) -> bool:
    return (
        word in _SCALARS or word.startswith(("%", "{", "[", "<")) or (word[:1] == "i" and word[1:].isdigit())
    )


def _starts_value(word: str) -> bool:
    return not word[:1].isalpha() or word in _VALUE_WORDS or word in _EXPRESSIONS or word.startswith('c"')


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


def _bits(word: str, kind: ir.Scalar) -> int:
    if kind.kind == "int":
        return 1 if word == "true" else int(word) % (1 << kind.bits)
    if word.startswith(("0xH", "0xR")):
        return int(word[3:], 16)
    # LLVM writes a float as the double of the same value.
    double = int(word, 16) if word.startswith("0x") else int.from_bytes(struct.pack(">d", float(word)))
    if kind.kind == "double":
        return double
    if double >> 52 & 0x7FF == 0x7FF:
        return double >> 63 << 31 | 0xFF << 23 | double >> 29 & 0x7FFFFF
    return int.from_bytes(struct.pack(">f", *struct.unpack(">d", double.to_bytes(8))))
