"""What a replay gives back."""

from dataclasses import dataclass
from typing import NamedTuple

from sim.replay.outcome import Outcome
from sim.replay.pricing.registers import Allocation
from sim.replay.pricing.work import BatchWork

PS_PER_US = 1e6


class Flush(NamedTuple):
    """Writing the LLC back, at the end of a command buffer."""

    slc_ps: int = 0
    dram_ps: int = 0
    dram_bytes: float = 0
    uncharged_bytes: float = 0  # of lines that a user's LLC had not yet shown to be dirty


NO_FLUSH = Flush()


@dataclass(slots=True)
class StageTiming:
    """An encoder's first stage starts with it, and so bears the costs of starting it."""

    start_ps: int
    launch_ps: int  # when its first workgroup was handed out
    end_ps: int
    outcome: Outcome
    max_theoretical_occupancy: float  # per cent
    occupancy_limit: str
    waited_ps: int  # of the time before its launch, the gap that follows a wait for earlier work
    draws_ps: int  # that issuing its draws took, while it ran
    flush: Flush = NO_FLUSH


class Timing(NamedTuple):
    encoders: list[list[StageTiming]]  # in the order of submission
    batches: list[BatchWork]
    allocations: list[Allocation]  # for each pipeline
    frame_ends_ps: list[int]
    stretches: int  # simulated, each an event
    cache_accesses: int
