"""What a replay gives back."""

from dataclasses import dataclass

from hwmodels.activity import Activity
from sim.replay.census import Reals


@dataclass
class CommandTiming:
    """The first command of an encoder starts with it, and so bears the costs of starting it."""

    start_ps: int
    end_ps: int
    activity: Activity
    operation_costs_ps: Reals
    max_theoretical_simdgroups: int
    occupancy_limit: str


@dataclass(frozen=True)
class Timing:
    commands: list[CommandTiming]  # in the order of submission
    spilled_bytes: list[int]  # for each pipeline
    frame_ends_ps: list[int]
    stretches: int  # simulated, each an event
    cache_accesses: int
