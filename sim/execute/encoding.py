"""A program as the words and tables that the interpreter reads."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sim.compiler.opcodes import Number, Opcode, ThreadInput
from sim.compiler.program import Operation, Program
from sim.execute.kernels.state import (
    IMMEDIATE,
    INSTRUCTION_BYTES,
    LANES,
    REGISTER_BYTES,
    RESULT,
    SITE,
    SITE_STATE,
    SOURCE,
    LaneInput,
)
from sim.execute.trace import ACCESS_OF, Table, sites_of

_POSITION = (LaneInput.X, LaneInput.Y, LaneInput.Z)
_LANE_PART = {
    ThreadInput.THREAD_POSITION_IN_GRID: _POSITION,
    ThreadInput.THREAD_POSITION_IN_THREADGROUP: _POSITION,
    ThreadInput.THREAD_INDEX_IN_THREADGROUP: (LaneInput.INDEX,),
    ThreadInput.THREAD_INDEX_IN_SIMDGROUP: (LaneInput.LANE,),
    ThreadInput.THREAD_INDEX_IN_QUADGROUP: (LaneInput.QUAD_LANE,),
    ThreadInput.SIMDGROUP_INDEX_IN_THREADGROUP: (LaneInput.SIMDGROUP,),
    ThreadInput.QUADGROUP_INDEX_IN_THREADGROUP: (LaneInput.QUADGROUP,),
}


@dataclass(frozen=True)
class Encoding:
    program: Program
    code: NDArray[np.int32]  # a row for each operation
    sites: Table  # as they are before any access
    registers: NDArray[np.uint32]  # one SIMD group's file, with the constants in place


def encode(program: Program) -> Encoding:
    operations = program.operations
    code = np.array([_words(operation, program.register_count) for operation in operations], np.int32)
    positions = sites_of(program)
    code[positions, SITE // 4] = np.arange(len(positions))
    sites = np.zeros(len(positions), SITE_STATE)
    described = [_describe_site(operations[position]) for position in positions]
    for field, values in zip(
        ("access", "elements", "element_bytes", "is_traced"), zip(*described, strict=True), strict=False
    ):
        sites[field] = values
    sites["stream_round"] = -1

    registers = np.zeros((program.register_count + len(LaneInput), LANES), np.uint32)
    for register, value, bits in program.constants:
        rows = registers[register : register + bits // 32].reshape(-1)
        rows.view(f"u{bits // 8}")[:] = value % 2**bits
    return Encoding(program, code, sites, registers)


def _words(operation: Operation, first_lane_input: int) -> list[int]:
    sources, immediates = operation.sources, operation.immediates
    if operation.opcode is Opcode.THREAD_INPUT:
        which, component = immediates
        lane_part = _LANE_PART.get(ThreadInput(which), (LaneInput.ZERO,) * 3)[component]
        sources, immediates = (first_lane_input + lane_part,), (3 * which + component,)
    words = [int(operation.opcode)] + [0] * (INSTRUCTION_BYTES // 4 - 1)
    for start, values, scale in (
        (RESULT, operation.results, REGISTER_BYTES),
        (SOURCE, sources, REGISTER_BYTES),
        (IMMEDIATE, immediates, 1),
    ):
        words[start // 4 : start // 4 + len(values)] = [value * scale for value in values]
    return words


def _describe_site(operation: Operation) -> tuple[int, int, int, bool]:
    if operation.opcode is Opcode.ATOMIC:
        elements, element_bytes = 1, 8 if operation.immediates[1] >= Number.UNSIGNED_64 else 4
    else:
        elements = len(operation.results) if operation.opcode is Opcode.LOAD else len(operation.sources) - 2
        element_bytes = operation.immediates[3]
    # A load that is hoisted out of the thread runs once for the dispatch, and leaves no traffic.
    return ACCESS_OF[operation.opcode], elements, element_bytes, bool(operation.cost)
