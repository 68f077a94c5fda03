"""The interpreter's arithmetic and comparisons: a jump table with a case for each form of each meaning."""

from collections.abc import Mapping
from typing import Any

from numba import types
from numba.core import cgutils

from sim.compiler.opcodes import Opcode
from sim.execute.kernels.lanes import primitive
from sim.execute.kernels.meanings import (
    FORM_WORDS,
    MEANINGS,
    Form,
    Operands,
    comparison,
    from_register,
    held_as,
    to_register,
)
from sim.execute.kernels.state import IMMEDIATE, INSTRUCTION_BYTES, RESULT, SOURCE
from sim.execute.kernels.vectors import I32, INT_32, INT_64, Element, Vector, store_lanes

# Each has a jump table of its own, which saves two jumps.
_COMMONEST = Opcode.F32_ADD, Opcode.F32_MULTIPLY, Opcode.F32_FMA, Opcode.MOVE, Opcode.ADD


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

    def switch(self, cases: Mapping[Form, Any], otherwise: Any) -> None:
        switch = self._builder.switch(self.word(0), otherwise)
        for form, case in cases.items():
            switch.add_case(FORM_WORDS[form], case)

    def operands(self, form: Form) -> Operands:
        return Operands(form, self.read, self.immediate)


def _cases(builder: Any, is_branch: bool) -> dict[Form, Any]:
    return {
        form: builder.append_basic_block()
        for form in FORM_WORDS
        if (form.opcode is Opcode.BRANCH) == is_branch
    }


def _compute(builder: Any, first_code: Any, registers: Any, mask: Any) -> Any:
    code, cases = cgutils.alloca_once_value(builder, first_code), _cases(builder, is_branch=False)
    start, end = builder.append_basic_block(), builder.append_basic_block()

    def current() -> _Instruction:
        return _Instruction(builder, builder.load(code), registers)

    builder.branch(start)
    builder.position_at_end(start)
    current().switch(cases, end)
    for form, case in cases.items():
        builder.position_at_end(case)
        instruction = current()
        value = to_register(MEANINGS[form.opcode](instruction.operands(form)))
        store_lanes(builder, mask, (instruction.register(RESULT), value))
        builder.store(builder.add(builder.load(code), INT_64(INSTRUCTION_BYTES)), code)
        if form.opcode in _COMMONEST:
            current().switch(cases, end)
        else:
            builder.branch(start)
    builder.position_at_end(end)
    return builder.load(code)


def _compare(builder: Any, code: Any, registers: Any) -> Any:
    instruction, cases = _Instruction(builder, code, registers), _cases(builder, is_branch=True)
    taken, end = cgutils.alloca_once_value(builder, INT_64(0)), builder.append_basic_block()
    instruction.switch(cases, end)
    for form, case in cases.items():
        builder.position_at_end(case)
        builder.store(comparison(instruction.operands(form)).mask(), taken)
        builder.branch(end)
    builder.position_at_end(end)
    return builder.load(taken)


compute = primitive(types.int64, _compute, 3)  # (code, registers, mask): the first that is no arithmetic
compare = primitive(types.int64, _compare, 2)  # (code, registers): the lanes in which a branch is taken
