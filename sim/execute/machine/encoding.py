"""A program as the words and tables that the interpreter reads."""

from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from hwmodels.operations import OperationClass
from scenarios.frozen import frozen
from sim.compiler.opcodes import TEXTURE_OPERATIONS, Opcode, ThreadInput
from sim.compiler.program import Operation, Program
from sim.compiler.signature import Signature
from sim.execute.kernels.meanings import FORM_WORDS, MEANINGS, Form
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
from sim.execute.machine.interleaving import ARITHMETIC, Interleaver
from sim.execute.machine.load_families import link_families
from sim.execute.native import Listing, NativeCode
from sim.trace import ACCESS_OF, Access, Table, sites_of

_WORDS = INSTRUCTION_BYTES // 4
# The hardware lays these out as it likes, so our own addresses say nothing of its conflicts.
_WITHOUT_BANKS = (
    OperationClass.IMAGEBLOCK_LOAD,
    OperationClass.IMAGEBLOCK_STORE,
    OperationClass.VERTEX_STORE,
)
_MAY_MOVE = ARITHMETIC | {Opcode.STAGE_INPUT, Opcode.STAGE_OUTPUT}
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


@frozen
class Encoding:
    program: Program
    signature: Signature | None  # a stand-in has none
    code: NDArray[np.int32]
    rows: NDArray[np.int64]  # where each operation starts in `code`, as `_rows_in_order` gives them
    sites: Table  # as they are before any access; the first is that of fixed-function hardware
    registers: NDArray[np.uint32]  # one SIMD group's file, with the constants in place
    first_input: int  # the register of the first word of a vertex or fragment function's inputs
    first_output: int
    used_inputs: frozenset[int]  # words
    native: NativeCode


def encode(program: Program, signature: Signature | None = None) -> Encoding:
    operations = program.operations
    input_words, output_words = (
        max((slot.first_word + slot.components for slot in slots), default=0)
        for slots in ((signature.inputs, signature.outputs) if signature else ((), ()))
    )
    first_input = program.register_count + len(LaneInput)
    first_output = first_input + input_words
    fixed = {register for register, _, _ in program.constants}
    interleaver = Interleaver(fixed, first_output + output_words)
    blocks, origins = list[list[Operation]](), list[int]()
    for block in program.blocks:
        placed = [
            _with_registers(operation, program.register_count, first_input, first_output)
            for operation in block
        ]
        order, moved = zip(*interleaver.block(placed), strict=True)
        blocks.append(list(moved))
        origins += [len(origins) + position for position in order]
    words = [_words(operation) for block in blocks for operation in block]
    code = np.fromiter(chain.from_iterable(words), np.int32).reshape(-1, _WORDS)
    listed_rows = np.cumsum([0, *map(len, words[:-1])]) // _WORDS
    rows = _rows_in_order(program, origins, listed_rows)
    positions = sites_of(program)
    code[rows[positions], SITE // 4] = np.arange(len(positions))
    sites = idle_sites(len(positions))
    described = sites[["access", "elements", "element_bytes", "is_traced"]]
    described[1:] = np.array(
        [_describe_site(operations[position]) for position in positions], described.dtype
    )

    sites["has_fixed_base"][1:] = [operations[position].sources[0] in fixed for position in positions]
    sites["is_fixed_load"][1:] = [fixed.issuperset(operations[position].sources) for position in positions]
    sites["is_fixed_load"] &= (sites["access"] == Access.LOAD) & (sites["element_bytes"] == 4)
    sites["is_fixed_load"] &= sites["is_traced"] == 0
    link_families(program, sites[1:])

    registers = np.zeros((interleaver.scratch.stop, LANES), np.uint32)
    for register, value, bits in program.constants:
        registers[register : register + bits // 32].reshape(-1).view(f"u{bits // 8}")[:] = value % 2**bits
    used_inputs = frozenset(op.immediates[0] for op in operations if op.opcode is Opcode.STAGE_INPUT)
    has_helpers = signature is not None and signature.stage == "fragment"
    native = NativeCode(Listing(program, blocks, code, listed_rows, has_helpers, interleaver.scratch))
    return Encoding(
        program, signature, code, rows, sites, registers, first_input, first_output, used_inputs, native
    )


def idle_sites(count: int) -> Table:
    sites = np.zeros(1 + count, SITE_STATE)
    sites["stream_round"] = -1
    return sites


def _rows_in_order(program: Program, origins: list[int], rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """Arithmetic that may have moved takes the row of the operation before, unless it starts a block.

    It cannot fault, so a search for the row of a fault still finds the right operation.
    """
    if origins == sorted(origins):
        return rows
    has_stayed = [
        position == 0 or operation.opcode not in _MAY_MOVE
        for block in program.blocks
        for position, operation in enumerate(block)
    ]
    return np.maximum.accumulate(rows[np.argsort(origins)] * np.array(has_stayed))


def _with_registers(
    operation: Operation, first_lane_input: int, first_input: int, first_output: int
) -> Operation:
    """Inputs and outputs lie in registers after the program's own."""
    opcode, immediates = operation.opcode, operation.immediates
    if opcode is Opcode.THREAD_INPUT:
        which, component = immediates
        lane_part = _LANE_PART.get(ThreadInput(which), (LaneInput.ZERO,) * 3)[component]
        return replace(
            operation, sources=(first_lane_input + lane_part,), immediates=(3 * which + component,)
        )
    if opcode is Opcode.STAGE_INPUT:
        return replace(operation, opcode=Opcode.MOVE, sources=(first_input + immediates[0],), immediates=())
    if opcode is Opcode.STAGE_OUTPUT:
        return replace(operation, opcode=Opcode.MOVE, results=(first_output + immediates[0],), immediates=())
    return operation


def _words(operation: Operation) -> list[int]:
    opcode, immediates = operation.opcode, operation.immediates
    words = [0] * _WORDS * (2 if opcode in TEXTURE_OPERATIONS else 1)
    words[0] = (
        FORM_WORDS[Form.of(opcode, immediates)] if opcode in MEANINGS or opcode is Opcode.BRANCH else opcode
    )
    for start, values, scale in (
        (RESULT, operation.results, REGISTER_BYTES),
        (SOURCE, operation.sources, REGISTER_BYTES),
        (IMMEDIATE, immediates, 1),
    ):
        words[start // 4 : start // 4 + len(values)] = [value * scale for value in values]
    return words


def _describe_site(operation: Operation) -> tuple[int, int, int, bool]:
    elements, element_bytes = (0, 0) if operation.opcode in TEXTURE_OPERATIONS else operation.access_shape
    # A load that is hoisted out of the thread runs once for the dispatch, and leaves no traffic.
    is_traced = bool(operation.cost) and operation.cost[0] not in _WITHOUT_BANKS
    return ACCESS_OF[operation.opcode], elements, element_bytes, is_traced
