"""The interpreter's arithmetic and comparisons: a jump table with a case for each form of each meaning."""

from collections.abc import Callable
from typing import Any

from numba import types

from sim.compiler.opcodes import Opcode
from sim.execute.kernels.lanes import primitive
from sim.execute.kernels.meanings import (
    FORM_WORDS,
    MEANINGS,
    Operands,
    comparison,
    from_register,
    held_as,
    to_register,
)
from sim.execute.kernels.state import IMMEDIATE, RESULT, SOURCE
from sim.execute.kernels.vectors import I32, INT_32, INT_64, Element, Vector, store_lanes


class _Instruction:
    """One that is known only when the code runs."""

    def __init__(self, builder: Any, code: Any, registers: Any) -> None:
        self._builder, self._code, self._registers = builder, code, registers

    def word(self, offset_bytes: int) -> Any:
        address = self._builder.add(self._code, INT_64(offset_bytes))
        return self._builder.load(self._builder.inttoptr(address, INT_32.as_pointer()))

    def register(self, offset_bytes: int) -> Any:
        return self._builder.add(self._registers, self._builder.sext(self.word(offset_bytes), INT_64))

    def read(self, position: int, element: Element) -> Vector:
        bits = Vector.load(self._builder, self.register(SOURCE + 4 * position), held_as(element))
        return from_register(bits, element)

    def immediate(self, position: int) -> Vector:
        return Vector.splat(self._builder, self.word(IMMEDIATE + 4 * position), I32)

    def dispatch(self, is_branch: bool, emit: Callable[[Operands], Any], otherwise: Any) -> Any:
        """The value that `emit` gives for its form."""
        builder, start = self._builder, self._builder.block
        end = builder.append_basic_block()
        switch = builder.switch(self.word(0), end)
        builder.position_at_end(end)
        outcome = builder.phi(otherwise.type)
        outcome.add_incoming(otherwise, start)
        for form, word in FORM_WORDS.items():
            if (form.opcode is Opcode.BRANCH) == is_branch:
                builder.position_at_end(builder.append_basic_block())
                switch.add_case(word, builder.block)
                outcome.add_incoming(emit(Operands(form, self.read, self.immediate)), builder.block)
                builder.branch(end)
        builder.position_at_end(end)
        return outcome


def _compute(builder: Any, code: Any, registers: Any, mask: Any) -> Any:
    instruction = _Instruction(builder, code, registers)

    def emit(operands: Operands) -> Any:
        value = to_register(MEANINGS[operands.form.opcode](operands))
        store_lanes(builder, mask, (instruction.register(RESULT), value))
        return INT_64(1)

    return instruction.dispatch(False, emit, INT_64(0))


def _compare(builder: Any, code: Any, registers: Any) -> Any:
    return _Instruction(builder, code, registers).dispatch(
        True, lambda each: comparison(each).mask(), INT_64(0)
    )


compute = primitive(types.int64, _compute, 3)  # (code, registers, mask): zero if it is no arithmetic
compare = primitive(types.int64, _compare, 2)  # (code, registers): the lanes in which a branch is taken
