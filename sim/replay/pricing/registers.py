"""The registers that a program gets on one chip, and what it spills."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodels.chip import Chip
from hwmodels.core import occupancy
from sim.compiler.program import Operation, Program

_SPILL_GRAIN_BYTES = 16  # every size that Apple's compiler reports is a multiple of it


class Allocation(NamedTuple):
    most_registers: int  # that it could have had
    held_half_registers: NDArray[np.int64]  # at each operation
    peak_half_registers: int
    spilled_bytes: int
    max_threads_per_threadgroup: int

    @property
    def registers(self) -> int:
        return -(-self.peak_half_registers // 2)


def _needed_halves(operations: Sequence[Operation], chip: Chip) -> NDArray[np.int64]:
    is_as_written = not chip.thrifty_scheduling
    return np.array(
        [each.live_half_registers + each.saved_half_registers * is_as_written for each in operations]
    )


def allocate(program: Program, chip: Chip) -> Allocation:
    declared, live = program.max_total_threads_per_threadgroup, _needed_halves(program.operations, chip)
    needed = int(live.max())
    most = occupancy.most_registers(chip, declared)
    ceiling = min(max(needed, 2 * chip.early_load_registers), 2 * most)
    wanted = [each.live_half_registers + each.early_half_registers for each in program.operations]
    held = np.minimum(np.maximum(wanted, live), ceiling)
    grains = -(-2 * max(needed - 2 * most, 0) // _SPILL_GRAIN_BYTES)
    threads = occupancy.max_threads_per_threadgroup(chip, peak := int(held.max()))
    return Allocation(most, held, peak, grains * _SPILL_GRAIN_BYTES, min(threads, declared or threads))


def spill_moves(block: Sequence[Operation], allocation: Allocation, chip: Chip) -> NDArray[np.float64]:
    """[operation, 2]: the registers that it fetches from the stack, and those that it puts there.

    What the block's loop does not use is spilled first, and moves outside the loop.
    """
    if not allocation.spilled_bytes:
        return np.zeros((len(block), 2))
    most_registers = allocation.most_registers
    busy = (_needed_halves(block, chip) - [each.idle_half_registers for each in block]) / 2
    excess = max(busy.max() - most_registers, 0)
    share = np.maximum(1 - most_registers / np.maximum(busy, 1), 0) * [bool(each.cost) for each in block]
    moves = share * [each.register_sources for each in block], share * [len(each.results) for each in block]
    # Operands are spilled in proportion, but no spilled register moves twice in a block.
    return np.stack([each * min(1, excess / max(each.sum(), 1)) for each in moves], axis=1)
