"""The schedulers, and the pipes that they feed.

An instruction takes a slot, and some take more. A branch or a barrier holds its scheduler outright. Where a
core issues more than one instruction for each scheduler, the pipes overlap, but only in part. The rates and
latencies are mostly those that philipturner/metal-benchmarks measured on the M1.
"""

import numpy as np
from numpy.typing import NDArray

from hwmodels.activity import Unit
from hwmodels.block import Block, Limiter, Price, Reals, Stretches
from hwmodels.chip import Chip
from hwmodels.operations import PIPE_OF, OperationClass, Pipe

PIPE_UNITS = slice(Unit.F32, Unit.CONTROL + 1)
_MAIN_PIPES = (Pipe.F32, Pipe.F16, Pipe.INTEGER)
_PORTS = np.array([Unit.TILE_MEMORY, Unit.L1])  # one load and store unit serves both
_STAGE_MOVES = (OperationClass.INTERPOLATE, OperationClass.VERTEX_STORE)


def unfilled_share(chip: Chip, chains: float) -> float:
    """Of a wait for the register file, what so many independent chains of instructions leave unused."""
    hiding, hiding_nothing = chip.register_read_hiding_chains, chip.register_read_exposed_chains
    return (
        0
        if chains >= hiding
        else 1
        if chains <= hiding_nothing
        else (hiding - chains) / (hiding - hiding_nothing)
    )


def _price_instructions(chip: Chip, prices: Reals) -> None:
    # Branches and barriers take no slot, since nothing overlaps with them.
    slots = {Pipe.COMPLEX: chip.complex_issue_slots, Pipe.MEMORY: chip.memory_issue_slots, Pipe.CONTROL: 0}
    for member, pipe in PIPE_OF.items():
        prices[member, Price.INSTRUCTIONS] = 1
        prices[member, Price.ISSUE_SLOTS] = 1 if member in _STAGE_MOVES else slots.get(pipe, 1)
        prices[member, Price.F32_SLOTS :] = np.equal(pipe, _MAIN_PIPES)
        if pipe is not Pipe.MEMORY:
            prices[member, Unit[pipe.name]] = chip.issue_cycles(member) / chip.schedulers_per_core
            prices[member, Price.LATENCY_CYCLES] = chip.latency_cycles(member)


def _add_cycles(chip: Chip, stretches: Stretches, cycles: Reals) -> None:
    """A pipe that has most of a stretch's work also waits while the rest keeps it from being fed."""
    main, control, issue = cycles[:, : len(_MAIN_PIPES)], cycles[:, Unit.CONTROL], cycles[:, Unit.ISSUE]
    slots, own_slots = stretches.prices[:, Price.ISSUE_SLOTS], stretches.prices[:, Price.F32_SLOTS :]
    others = (slots[:, None] - own_slots) / chip.schedulers_per_core
    # An even mix of two pipes runs at `instructions_per_cycle`.
    unhidden = min(max(2 * chip.schedulers_per_core / chip.instructions_per_cycle - 1, 0), 1)
    main += (main > others + control[:, None]) * (unhidden * others + control[:, None])
    np.copyto(control, issue, where=2 * control > issue)


def interference_ps(chip: Chip, demands_ps: Reals) -> tuple[NDArray[np.int64], Reals]:
    """Each stretch's busiest pipe or port, and what it loses, since the two do not overlap perfectly.

    SIMD groups issue in order, so at times all are waiting for the port, or all for the pipe. That matters
    only where both are nearly as busy.
    """
    pipes_ps, ports_ps = demands_ps[:, : Unit.ISSUE + 1], demands_ps[:, _PORTS]
    arithmetic_ps, accesses_ps = pipes_ps.max(axis=1), ports_ps.sum(axis=1)
    longer_ps, shorter_ps = np.maximum(arithmetic_ps, accesses_ps), np.minimum(arithmetic_ps, accesses_ps)
    busiest = np.where(arithmetic_ps >= accesses_ps, pipes_ps.argmax(axis=1), _PORTS[ports_ps.argmax(axis=1)])
    total_ps = longer_ps + chip.access_interference * shorter_ps**2 / np.maximum(longer_ps, 1)
    return busiest, np.rint(total_ps - demands_ps[np.arange(len(busiest)), busiest])


BLOCK = Block(
    {
        Unit.F32: Limiter("F32", "the F32 pipes are"),
        Unit.F16: Limiter("F16", "the F16 pipes are"),
        Unit.INTEGER: Limiter("Integer and Conditional", "the simple integer pipes are"),
        Unit.COMPLEX: Limiter("Integer and Complex", "the multiply, shift and transcendental pipes are"),
        Unit.CONTROL: Limiter("Control Flow", "the branch units are"),
        Unit.ISSUE: Limiter("Instruction Throughput", "instruction issue is"),
    },
    price_instructions=_price_instructions,
    add_cycles=_add_cycles,
)
