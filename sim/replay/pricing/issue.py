"""The schedulers' time for a block: what its instructions take of them, and what that takes from the pipes.

An instruction takes a slot, and some take more. A branch or a barrier holds its scheduler outright. Where a
core issues more than one instruction for each scheduler, the pipes overlap, but only in part.
"""

from collections import Counter
from collections.abc import Sequence, Set

import numpy as np

from hwmodels.activity import Unit
from hwmodels.chip import Chip
from hwmodels.operations import PIPE_OF, OperationClass, Pipe
from sim.compiler.program import Operation
from sim.replay.pricing.block_counts import Reals

_Class = OperationClass
MAIN_PIPES = (Pipe.F32, Pipe.F16, Pipe.INTEGER)
_STAGE_MOVES = (_Class.INTERPOLATE, _Class.VERTEX_STORE)
# Halves need half of the register bandwidth, and the slow pipes hide their own reads.
_READS_WORDS_AT_FULL_RATE = frozenset({_Class.F32, _Class.INTEGER, _Class.SELECT})
_COMPUTED = frozenset(member for member, pipe in PIPE_OF.items() if pipe < Pipe.CONTROL)
# With 1, 2, 3 and 4 chains, a dependent FMA loses 0.99, 0.87, 0.35 and 0.02 cycles on a full core
# (philipturner/metal-benchmarks).
_CHAINS_THAT_HIDE_A_READ, _CHAINS_THAT_HIDE_NOTHING = 4, 1.5


def slots_by_class(chip: Chip) -> Reals:
    """Branches and barriers take none, since nothing overlaps with them."""
    by_pipe = {Pipe.COMPLEX: chip.complex_issue_slots, Pipe.MEMORY: chip.memory_issue_slots, Pipe.CONTROL: 0}
    return np.array(
        [1 if member in _STAGE_MOVES else by_pipe.get(PIPE_OF[member], 1) for member in OperationClass], float
    )


def late_reads(block: Sequence[Operation], constants: Set[int]) -> tuple[list[bool], list[float]]:
    """Which operations wait for the register file, and what share of that no other instruction can fill.

    A result is handed straight to the next instruction, and that one's operands are still in the operand
    cache. An instruction that needs a further register as well has to fetch it.
    """
    depths = [0] * len(block)
    makers: list[int | None] = [None] * len(block)  # the arithmetic that computed each result
    is_late = [False] * len(block)
    for position, operation in enumerate(block):
        last = max(operation.producers, key=depths.__getitem__, default=None)
        depth, maker = (0, None) if last is None else (depths[last], makers[last])
        if not operation.cost:
            depths[position], makers[position] = depth, maker
            continue
        depths[position] = depth + 1
        makers[position] = position if operation.cost[-1] in _COMPUTED else None
        if last is not None and maker is not None and operation.cost[0] in _READS_WORDS_AT_FULL_RATE:
            cached = {*block[last].results, *block[maker].sources} - constants
            is_late[position] = operation.register_sources > sum(each in cached for each in operation.sources)
    widths = Counter(depth for depth, operation in zip(depths, block, strict=True) if operation.cost)
    mean_width = widths.total() / max(len(widths), 1)
    span = _CHAINS_THAT_HIDE_A_READ - _CHAINS_THAT_HIDE_NOTHING
    return is_late, [
        min(max(_CHAINS_THAT_HIDE_A_READ - max(widths[depth], mean_width), 0) / span, 1) if late else 0
        for depth, late in zip(depths, is_late, strict=True)
    ]


def hold_up_busiest_pipe(cycles: Reals, slots: Reals, own_slots: Reals, chip: Chip) -> None:
    """Adds to a pipe that has most of a stretch's work the time for which the rest keeps it from being fed.

    `cycles` is [stretch, Unit]. Of all the `slots`, `own_slots` has those of each of `MAIN_PIPES`.
    """
    main, control, issue = cycles[:, : len(MAIN_PIPES)], cycles[:, Unit.CONTROL], cycles[:, Unit.ISSUE]
    others = (slots[:, None] - own_slots) / chip.schedulers_per_core
    # An even mix of two pipes runs at `instructions_per_cycle`.
    unhidden = min(max(2 * chip.schedulers_per_core / chip.instructions_per_cycle - 1, 0), 1)
    main += (main > others + control[:, None]) * (unhidden * others + control[:, None])
    np.copyto(control, issue, where=2 * control > issue)
