"""A run of plain arithmetic, whose values stay out of the register file until its end."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial, reduce
from operator import or_
from typing import Any

from llvmlite import ir

from sim.compiler.opcodes import Opcode
from sim.compiler.program import Operation
from sim.execute.kernels.meanings import (
    MEANINGS,
    Form,
    Operands,
    comparison,
    from_register,
    held_as,
    to_register,
)
from sim.execute.kernels.state import FLOAT_ONE_BITS, LANES
from sim.execute.kernels.vectors import F32, I32, INT_32, Element, Vector
from sim.execute.native.places import Places

_LEAST_NORMAL = 0x00800000  # as F32
_EIGHTS = [ir.VectorType(INT_32, 8)(list(range(first, first + 8))) for first in range(0, LANES, 8)]


def is_set(builder: Any, mask: Any) -> Any:
    return builder.icmp_unsigned("!=", mask, mask.type(0))


def _would_escape_flushing(constant: int | None) -> bool:
    """LLVM would drop `x * 1` and `x - 0`, which flush `x`, and would take a subnormal at its value."""
    size = None if constant is None else constant & 0x7FFFFFFF
    return size is not None and (size < _LEAST_NORMAL or size == FLOAT_ONE_BITS)


class Segment:
    """It changes nothing before `commit`, so until then the interpreter can start it again."""

    def __init__(self, builder: Any, places: Places, constants: Mapping[int, int]) -> None:
        self._builder, self._places, self._constants = builder, places, constants
        self._loaded: dict[int, Vector] = {}
        self._written: dict[int, Vector] = {}
        self._unchecked: list[Vector] = []  # floats whose NaN would show in no later one

    def add(self, operation: Operation) -> None:
        read_as_written: list[Vector] = []
        value = MEANINGS[operation.opcode](self._operands(operation, read_as_written))
        if value.element.is_float:
            self._unchecked = [each for each in self._unchecked if each not in read_as_written] + [value]
        self._written[operation.results[0]] = value

    @property
    def has_floats(self) -> bool:
        return bool(self._unchecked)

    def compare(self, branch: Operation) -> Any:
        """The mask of the lanes that would take it."""
        return comparison(self._operands(branch, [])).mask()

    @contextmanager
    def if_it_makes_a_nan(self, mask: Any) -> Iterator[None]:
        """LLVM keeps all the bits of a number, but not the sign and payload of a NaN."""
        builder = self._builder
        # Eight lanes against eight others is the quickest way to see that there is none at all.
        eights = [
            builder.shuffle_vector(each.value, each.value, order)
            for each in self._unchecked
            for order in _EIGHTS
        ]
        flags = reduce(builder.or_, map(partial(builder.fcmp_ordered, "uno"), eights[::2], eights[1::2]))
        with builder.if_then(is_set(builder, builder.bitcast(flags, ir.IntType(8))), likely=False):
            lanes = reduce(or_, (each.is_nan() for each in self._unchecked)).mask()
            with builder.if_then(is_set(builder, builder.and_(lanes, mask))):
                yield

    def commit(self, mask: Any, needed_registers: int) -> None:
        writes = [
            (register, to_register(value))
            for register, value in self._written.items()
            if needed_registers >> register & 1
        ]
        if writes:
            self._places.write(mask, writes)

    def _operands(self, operation: Operation, read_as_written: list[Vector]) -> Operands:
        def read(position: int, element: Element) -> Vector:
            register = operation.sources[position]
            may_be_float = element == F32 or operation.opcode is Opcode.MOVE
            if may_be_float and _would_escape_flushing(self._constants.get(register)):
                return self._places.read(register, element)
            value = self._written.get(register) or self._load(register, held_as(element))
            if value.element == element:
                read_as_written.append(value)
                return value
            return from_register(to_register(value), element)

        def immediate(position: int) -> Vector:
            return Vector.splat(self._builder, operation.immediates[position], I32)

        return Operands(Form.of(operation.opcode, operation.immediates), read, immediate)

    def _load(self, register: int, element: Element) -> Vector:
        if register not in self._loaded:
            self._loaded[register] = (
                Vector.splat(self._builder, self._constants[register], element)
                if register in self._constants
                else self._places.read(register, element)
            )
        return self._loaded[register]
