"""What each row of a batch executes in all. No chip changes this, so it is worked out only once."""

import math
from typing import NamedTuple

import numpy as np

from hwmodels.operations import OperationClass
from sim.compiler.opcodes import ATOMICS, LOADS_AND_STORES
from sim.compiler.program import Operation, Program
from sim.memo import while_alive
from sim.replay.pricing.batches import Batch
from sim.replay.pricing.block_counts import Integers, Reals, block_counts_of, sum_by
from sim.trace import Tally, sites_of, tallies_of

_CLASSES = len(OperationClass)
# An access to an imageblock is priced as one pass over the banks.
_IMAGEBLOCK_LANE_BYTES = 4


class Totals(NamedTuple):
    tallies: Reals  # [row, Tally]
    # [row, OperationClass]
    instructions: Reals
    passes: Reals  # segments, sectors or bank passes
    fewest_passes: Reals
    active_lanes: Reals
    lane_bytes: Reals  # that those lanes load or store


@while_alive
def totals_of(batch: Batch) -> Totals:
    block_counts, stages = block_counts_of(batch), len(batch.traces)
    by_block = block_counts.of_blocks(lambda program: _instructions_of(program)[0], 2, _CLASSES)
    for_lanes = block_counts.by_row(by_block, "active_lanes")

    passes = [np.zeros((0, stages, 2, _CLASSES))]  # for each block
    for number, program in enumerate(block_counts.programs):
        _, sites, cells = _instructions_of(program)
        by_site = np.array(batch.site_passes(block_counts.commands_of(number)[-1])).T
        sums = sum_by(cells, by_site[sites], len(program.blocks) * _CLASSES)
        passes.append(sums.reshape(-1, _CLASSES, stages, 2).transpose(0, 2, 3, 1))
    row_passes = block_counts.by_row(np.concatenate(passes).swapaxes(0, 1).reshape(-1, 2, _CLASSES))

    tallies = np.zeros((batch.rows, len(Tally)))
    for part in batch.parts():
        own = tallies_of(batch.stretches[part])
        tallies += sum_by(batch.row_of_stretch[part], own, batch.rows, batch.stretch_weights[part])
    instructions = block_counts.by_row(by_block[:, 0])
    return Totals(tallies, instructions, row_passes[:, 0], row_passes[:, 1], for_lanes[:, 0], for_lanes[:, 1])


@while_alive
def _instructions_of(program: Program) -> tuple[Reals, Integers, Integers]:
    """[block, (instructions, bytes of a lane), class]; and the site and [block, class] of those at a site."""
    operations, sites = program.operations, sites_of(program)
    blocks = np.repeat(np.arange(len(program.blocks)), [len(block) for block in program.blocks])
    positions = np.repeat(np.arange(len(operations)), [len(operation.cost) for operation in operations])
    classes = np.array([member for operation in operations for member in operation.cost], np.int64)
    cells, site_of_operation = blocks[positions] * _CLASSES + classes, np.full(len(operations), -1)
    amounts = np.array([(1, _lane_bytes(operation)) for operation in operations])[positions]
    by_block = sum_by(cells, amounts, len(program.blocks) * _CLASSES).reshape(-1, _CLASSES, 2).swapaxes(1, 2)
    site_of_operation[sites] = np.arange(len(sites))
    is_at_site = site_of_operation[positions] >= 0
    return by_block, site_of_operation[positions[is_at_site]], cells[is_at_site]


def _lane_bytes(operation: Operation) -> int:
    if operation.opcode in LOADS_AND_STORES | ATOMICS:
        return math.prod(operation.access_shape)
    imageblock = (OperationClass.IMAGEBLOCK_LOAD, OperationClass.IMAGEBLOCK_STORE)
    return _IMAGEBLOCK_LANE_BYTES * any(member in imageblock for member in operation.cost)
