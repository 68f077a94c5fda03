"""What each operation and block of a program costs on one chip, in cycles."""

import math
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodels.activity import Unit
from hwmodels.block import Price
from hwmodels.chip import Chip
from hwmodels.core.issue import PIPE_UNITS
from hwmodels.gpu import instruction_prices
from hwmodels.operations import OperationClass
from sim.compiler.opcodes import ATOMICS, LOADS_AND_STORES, WAITS_FOR_MEMORY, Combine, Number, Opcode
from sim.compiler.program import Operation, Program
from sim.memo import while_alive
from sim.replay.pricing.rays import is_on_unit, ray_unit_cycles
from sim.replay.pricing.register_reads import fetch_slots, late_reads
from sim.replay.pricing.registers import Allocation, allocate, spill_moves

_STACK_ACCESSES = [OperationClass.STACK_LOAD, OperationClass.STACK_STORE]
_SUMS = (Combine.ADD, Combine.SUBTRACT)
_prices_by_class = while_alive(instruction_prices)


class Prices(NamedTuple):
    operations: NDArray[np.float64]  # [operation, Unit or Price]
    blocks: NDArray[np.float64]  # the same, summed
    chain_cycles: NDArray[np.float64]  # for each block: one SIMD group's time on an empty core, loads aside
    load_rounds: NDArray[np.float64]  # for each block: how many times in a row it waits for memory
    allocation: Allocation
    is_on_stack: NDArray[np.bool_]  # for each operation: it accesses a private array
    stack_rows: NDArray[np.float64]  # [operation, loaded or stored]: registers' worth, spills included
    stack_rounds: NDArray[np.float64]  # for each block: how many times in a row it waits for those


def is_compare_exchange(atomic: Operation) -> bool:
    return atomic.immediates[:1] == (Combine.COMPARE_EXCHANGE,)


def is_float_sum(atomic: Operation) -> bool:
    return atomic.immediates[1:2] == (Number.F32,) and atomic.immediates[0] in _SUMS


def price_program(program: Program, chip: Chip) -> Prices:
    by_class, allocation = _prices_by_class(chip), allocate(program, chip)
    constants = {register for register, _, _ in program.constants}
    spills = [spill_moves(block, allocation, chip) for block in program.blocks]
    arrays = [_array_rows(block) for block in program.blocks]
    priced = [
        _price_block(block, constants, by_class, moves, chip)
        for block, moves in zip(program.blocks, spills, strict=True)
    ]
    for block, rows in zip(program.blocks, priced, strict=True) if is_on_unit(program, chip) else ():
        for position, cycles in ray_unit_cycles(block, chip).items():
            rows[position, Unit.RAY_TRACING] = cycles
            rows[position, Price.LATENCY_CYCLES] += chip.ray_step_latency_cycles
    chains = [_longest_chain(block, rows, chip) for block, rows in zip(program.blocks, priced, strict=True)]
    return Prices(
        operations=np.concatenate(priced),
        blocks=np.array([rows.sum(axis=0) for rows in priced]),
        chain_cycles=np.array([cycles for cycles, _ in chains]),
        load_rounds=np.array([rounds for _, rounds in chains]),
        allocation=allocation,
        is_on_stack=np.concatenate(arrays).sum(axis=1) > 0,
        stack_rows=np.concatenate(arrays) + np.concatenate(spills),
        stack_rounds=np.array(
            [
                _array_rounds(block, rows[:, 0] > 0, chip) + moves[:, 0].sum() / chip.reloads_in_flight
                for block, rows, moves in zip(program.blocks, arrays, spills, strict=True)
            ]
        ),
    )


def _price_block(
    block: Sequence[Operation],
    constants: Set[int],
    by_class: NDArray[np.float64],
    spills: NDArray[np.float64],
    chip: Chip,
) -> NDArray[np.float64]:
    counts = np.zeros((len(block), len(OperationClass)))
    for position, operation in enumerate(block):
        for member in operation.cost:
            counts[position, member] += 1
    rows = counts @ by_class
    rows[:, Unit.L1] *= [
        len(op.sources) - 2 if op.opcode is Opcode.STORE else len(op.results) for op in block
    ]
    rows += spills @ by_class[_STACK_ACCESSES]
    for position in np.flatnonzero(counts[:, OperationClass.DEVICE_ATOMIC]).tolist():
        operation = block[position]
        rows[position, Price.COMPARE_EXCHANGES] = is_compare_exchange(operation)
        rows[position, Price.EMULATED_ATOMICS] = is_float_sum(operation) and not chip.float_atomics
        rows[position, Price.COMBINED_LANES] = OperationClass.REDUCE in operation.cost
    is_late, unfilled = late_reads(block, constants, chip)
    rows[:, Price.LATENCY_CYCLES] += np.multiply(is_late, chip.register_read_latency_cycles)
    lost_slots = np.multiply(unfilled, chip.register_read_issue_slots)
    rows[:, Price.ISSUE_SLOTS] += np.maximum(lost_slots, fetch_slots(block, chip))
    rows[:, Unit.ISSUE] = rows[:, Price.ISSUE_SLOTS] / chip.instructions_per_cycle + rows[:, Unit.CONTROL]
    return rows


def _array_rows(block: Sequence[Operation]) -> NDArray[np.float64]:
    rows = np.zeros((len(block), len(_STACK_ACCESSES)))
    for position, operation in enumerate(block):
        if operation.opcode in LOADS_AND_STORES and operation.cost and operation.cost[0] in _STACK_ACCESSES:
            rows[position, int(operation.opcode is Opcode.STORE)] = math.prod(operation.access_shape) / 4
    return rows


def _array_rounds(block: Sequence[Operation], is_load: NDArray[np.bool_], chip: Chip) -> float:
    """A load cannot go ahead of a store, whose index may be the same."""
    if not is_load.any():
        return 0
    depths: list[int] = []
    stored = 0
    for operation, waits in zip(block, is_load.tolist(), strict=True):
        depths.append(max([stored * waits, *(depths[each] for each in operation.producers)]) + waits)
        if OperationClass.STACK_STORE in operation.cost:
            stored = max(stored, depths[-1])
    return max(*depths, int(is_load.sum()) / chip.loads_in_flight)


def _longest_chain(block: Sequence[Operation], rows: NDArray[np.float64], chip: Chip) -> tuple[float, float]:
    """The compiler is taken to schedule perfectly, but to move nothing across a barrier or a large branch."""
    latencies = rows[:, Price.LATENCY_CYCLES].tolist()
    issue_cycles = np.maximum(
        rows[:, PIPE_UNITS].max(axis=1) * chip.schedulers_per_core, rows[:, Price.ISSUE_SLOTS]
    ).tolist()
    used = {producer for operation in block for producer in operation.producers}
    ready, depth = [0.0] * len(block), [0] * len(block)
    cycles = rounds = issued = 0.0
    first = loads = 0
    for position, operation in enumerate(block):
        if operation.opcode is Opcode.BARRIER or position == len(block) - 1:
            cycles += max([issued, *ready[first:position]]) + latencies[position]
            rounds += max([loads / chip.loads_in_flight, *depth[first:position]])
            first, loads, issued = position + 1, 0, 0.0
            continue
        producers = [producer for producer in operation.producers if producer >= first]
        # Nothing waits for an atomic whose result is dropped.
        is_awaited = operation.opcode not in ATOMICS or position in used
        waits = is_awaited and not operation.overlaps and not WAITS_FOR_MEMORY.isdisjoint(operation.cost)
        ready[position] = max([0.0, *(ready[p] for p in producers)]) + latencies[position] * is_awaited
        depth[position] = max([0, *(depth[p] for p in producers)]) + waits
        loads += waits
        issued += issue_cycles[position]
    return cycles, rounds
