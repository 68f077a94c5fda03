"""The work of the pipes and of instruction issue, in the terms of Xcode's counters.

The rules come from Apple's descriptions in Instruments, and from the counters of three kernels on an M4 Pro
(tildaslashalef/nuclis, docs/reference/apple-gpu.md), which agree with each of these:

- A pipe's utilization counts instructions against its peak rate, so the longer hold of a slow instruction
  shows only in its limiter. The complex pipe's peak is half of the others'.
- A matrix multiply counts as the multiply-adds that each lane does.
- Instruction throughput is measured against all four pipes taking an instruction in every cycle.

The instruction throughput limiter is the time in which instructions are attempted, so it includes their
wait for a full pipe. In published counters it is at most 7% below the highest pipe's limiter.
"""

from typing import NamedTuple

import numpy as np

from hwmodels.activity import Unit
from hwmodels.chip import SIMD_WIDTH, Chip
from hwmodels.operations import ALU_PIPES, PIPE_OF, OperationClass
from sim.memo import while_alive
from sim.replay.pricing.block_counts import Reals, product

_CLASSES = {pipe: [member for member in OperationClass if PIPE_OF[member] is pipe] for pipe in ALU_PIPES}
_ALU_UNITS = np.array([Unit[pipe.name] for pipe in ALU_PIPES])
_FED_UNITS = np.array([*_ALU_UNITS, Unit.CONTROL, Unit.ISSUE])
_MATRICES = (OperationClass.MATRIX_F32, OperationClass.MATRIX_F16)
# For each class, the instructions that one counts as.
STEPS = np.array([8**3 // SIMD_WIDTH if member in _MATRICES else 1 for member in OperationClass])


class PipeTimes(NamedTuple):
    """[command, Unit]"""

    useful_ps: Reals
    # The time in which instructions are attempted, and its part that is a wait. Both are in the column of
    # the unit that sets the pace, so that their samples follow its progress.
    attempted_ps: Reals
    waited_ps: Reals


@while_alive
def _fastest_ps(chip: Chip) -> Reals:
    """[OperationClass, ALU pipe]: the time of a step at the peak rate of the class's pipe."""
    times_ps, slot_ps = np.zeros((len(STEPS), len(_CLASSES))), chip.cycle_ps / chip.schedulers_per_core
    for position, classes in enumerate(_CLASSES.values()):
        times_ps[classes, position] = slot_ps * min(chip.issue_cycles(each) / STEPS[each] for each in classes)
    return times_ps


def pipe_times(instructions: Reals, busy_ps: Reals, useful_ps: Reals, chip: Chip) -> PipeTimes:
    """`instructions` is [command, OperationClass], and the times are replay's."""
    steps, counted_ps = instructions * STEPS, useful_ps.copy()
    counted_ps[:, _ALU_UNITS] = np.minimum(product(steps, _fastest_ps(chip)), useful_ps[:, _ALU_UNITS])

    # Replay gives a matrix multiply one slot. Its count of the rest includes spills.
    further_ps = (steps - instructions).sum(axis=1) * chip.cycle_ps / chip.instructions_per_cycle
    peak_per_cycle = max(len(ALU_PIPES) * chip.schedulers_per_core, chip.instructions_per_cycle)
    counted_ps[:, Unit.ISSUE] += further_ps
    counted_ps[:, Unit.ISSUE] *= chip.instructions_per_cycle / peak_per_cycle

    issue_ps, loads_ps = busy_ps[:, Unit.ISSUE], busy_ps[:, _FED_UNITS]
    is_fullest = np.arange(len(Unit)) == _FED_UNITS[loads_ps.argmax(axis=1), None]
    attempted_ps = np.maximum(loads_ps.max(axis=1), issue_ps + further_ps)
    waited_ps = attempted_ps - issue_ps
    return PipeTimes(counted_ps, is_fullest * attempted_ps[:, None], is_fullest * waited_ps[:, None])
