"""One value in each of 32 lanes, as LLVM's IR. Operations on it emit instructions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from scenarios.frozen import frozen
from sim.execute.kernels.state import ALL_LANES, LANES

_REALS = {16: ir.HalfType(), 32: ir.FloatType(), 64: ir.DoubleType()}
INT_32, INT_64 = ir.IntType(32), ir.IntType(64)


@frozen
class Element:
    bits: int
    is_float: bool = False
    is_signed: bool = False

    @property
    def scalar(self) -> Any:
        return _REALS[self.bits] if self.is_float else ir.IntType(self.bits)

    @property
    def vector(self) -> Any:
        return ir.VectorType(self.scalar, LANES)

    def __str__(self) -> str:
        """As in the names of LLVM's intrinsics."""
        return f"v{LANES}{'f' if self.is_float else 'i'}{self.bits}"


FLAG, U16, U32, U64 = map(Element, (1, 16, 32, 64))
I32, I64 = (Element(bits, is_signed=True) for bits in (32, 64))
F16, F32, F64 = (Element(bits, is_float=True) for bits in _REALS)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(
        builder.module.globals.get(name) or ir.Function(builder.module, kind, name), arguments
    )


def shuffled(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT_32, len(order))(list(order)))


def joined(builder: Any, parts: Sequence[Any]) -> Any:
    """Vectors of one type, end to end. Their number is a power of two."""
    if len(parts) == 1:
        return parts[0]
    low, high = joined(builder, parts[: len(parts) // 2]), joined(builder, parts[len(parts) // 2 :])
    return shuffled(builder, low, high, range(2 * low.type.count))


def _binary(unsigned: str, signed: str = "", real: str = "") -> Callable[["Vector", Any], "Vector"]:
    def emit(left: "Vector", right: Any) -> "Vector":
        element = left.element
        name = real if element.is_float else signed if element.is_signed and signed else unsigned
        return left._of(getattr(left.builder, name)(left.value, left.like(right).value))

    return emit


@dataclass(frozen=True, eq=False)
class Vector:
    """Where a method takes another, that can also be a number or a scalar of the IR."""

    builder: Any
    value: Any
    element: Element

    __add__, __sub__ = _binary("add", real="fadd"), _binary("sub", real="fsub")
    __mul__, __truediv__ = _binary("mul", real="fmul"), _binary("udiv", "sdiv", "fdiv")
    __and__, __or__, __xor__ = _binary("and_"), _binary("or_"), _binary("xor")
    __lshift__, __rshift__ = _binary("shl"), _binary("lshr", "ashr")

    @staticmethod
    def load(builder: Any, address: Any, element: Element) -> "Vector":
        return Vector(builder, builder.load(_pointer(builder, address, element), align=1), element)

    @staticmethod
    def splat(builder: Any, scalar: Any, element: Element) -> "Vector":
        empty = element.vector(ir.Undefined)
        first = scalar if isinstance(scalar, ir.Value) else element.scalar(scalar)
        vector = builder.shuffle_vector(
            builder.insert_element(empty, first, INT_32(0)), empty, U32.vector(None)
        )
        return Vector(builder, vector, element)

    @staticmethod
    def of_mask(builder: Any, mask: Any) -> "Vector":
        """Flags, from a 64-bit integer with a bit for each lane."""
        return Vector(builder, builder.bitcast(builder.trunc(mask, INT_32), FLAG.vector), FLAG)

    def mask(self) -> Any:
        return self.builder.zext(self.builder.bitcast(self.value, INT_32), INT_64)

    def like(self, other: Any) -> "Vector":
        return other if isinstance(other, Vector) else Vector.splat(self.builder, other, self.element)

    def view(self, element: Element) -> "Vector":
        """The same bits."""
        return Vector(self.builder, self.builder.bitcast(self.value, element.vector), element)

    def to(self, target: Element) -> "Vector":
        """Integers wrap. Floats round to nearest, or toward zero and saturating if they become integers."""
        builder, source = self.builder, self.element
        if source.is_float and not target.is_float:
            return self._saturated(target)
        if source.is_float:
            convert = builder.fptrunc if source.bits > target.bits else builder.fpext
        elif target.is_float:
            convert = builder.sitofp if source.is_signed else builder.uitofp
        else:
            convert = (
                builder.trunc
                if source.bits > target.bits
                else builder.sext
                if source.is_signed
                else builder.zext
            )
        return Vector(builder, convert(self.value, target.vector), target)

    def compare(self, symbol: str, other: Any) -> "Vector":
        """False for a NaN, unless the symbol is `uno`, which asks for one."""
        element = self.element
        name = "fcmp_ordered" if element.is_float else "icmp_signed" if element.is_signed else "icmp_unsigned"
        return Vector(
            self.builder, getattr(self.builder, name)(symbol, self.value, self.like(other).value), FLAG
        )

    def is_nan(self) -> "Vector":
        return self.compare("uno", self)

    def select(self, chosen: "Vector", other: Any) -> "Vector":
        """Of flags."""
        return chosen._of(self.builder.select(self.value, chosen.value, chosen.like(other).value))

    def if_it_is(self, symbol: str, other: Any) -> "Vector":
        """Itself where the comparison holds, and elsewhere the other."""
        return self.compare(symbol, other).select(self, other)

    def apply(self, intrinsic: str, *others: Any) -> "Vector":
        values = (other.value if isinstance(other, Vector) else other for other in others)
        name = f"llvm.{intrinsic}.{self.element}"
        return self._of(call(self.builder, name, self.element.vector, self.value, *values))

    def store(self, address: Any) -> None:
        self.builder.store(self.value, _pointer(self.builder, address, self.element), align=1)

    def _saturated(self, target: Element) -> "Vector":
        """LLVM's own goes a lane at a time. Its plain conversions give nothing of use out of range."""
        least, past = (
            (-(2 ** (target.bits - 1)), 2 ** (target.bits - 1)) if target.is_signed else (0, 2**target.bits)
        )
        convert = self.builder.fptosi if target.is_signed else self.builder.fptoui
        whole = Vector(self.builder, convert(self.if_it_is(">", float(least)).value, target.vector), target)
        return self.is_nan().select(whole.like(0), self.compare("<", float(past)).select(whole, past - 1))

    def _of(self, value: Any) -> "Vector":
        return Vector(self.builder, value, self.element)


class _VolatileLoad(ir.LoadInstr):  # type: ignore[misc]
    """Keeps LLVM from making a masked store of a load, a choice and a store: AMD's are very slow."""

    def descr(self, text: list[str]) -> None:
        (pointer,) = self.operands
        text.append(f"load volatile {self.type}, {pointer.type} {pointer.get_reference()}, align 1")


def store_lanes(builder: Any, mask: Any, *writes: tuple[Any, Vector]) -> None:
    """Each write is an address and a vector. Only the lanes of the mask change."""
    with builder.if_else(builder.icmp_unsigned("==", mask, INT_64(ALL_LANES)), likely=True) as (whole, part):
        with whole:
            for address, vector in writes:
                vector.store(address)
        with part:
            flags = Vector.of_mask(builder, mask)
            for address, vector in writes:
                old = _VolatileLoad(builder.block, _pointer(builder, address, vector.element))
                builder._insert(old)
                flags.select(vector, Vector(builder, old, vector.element)).store(address)


def _pointer(builder: Any, address: Any, element: Element) -> Any:
    return builder.inttoptr(address, element.vector.as_pointer())
