"""What one run of a stage took of the units and the caches."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hwmodels.activity import RESIDENCY
from hwmodels.memory.requests import Traffic, TrafficLog
from hwmodels.timing.queues import Usage
from sim.replay.attribution.progress import Progress
from sim.replay.pricing.block_counts import Reals
from sim.replay.pricing.work import StageWork


class Lifetimes(NamedTuple):
    """For how long a stage's workgroups were resident."""

    longest_ps: int
    mean_ps: float
    even_ps: float  # what the stage would take if they kept all their slots full to its end


@dataclass(eq=False, slots=True)
class Outcome:
    """Times of the cores' own units are summed over the cores."""

    busy_ps: Reals  # for each Unit
    stalled_ps: Reals  # for each of STALLS
    resident_ps: float
    port_traffic: Reals  # [port, Traffic]
    traffic: Reals  # of all ports
    lifetimes: Lifetimes
    progress: Progress | None  # only with detail


def outcome_of(
    work: StageWork, usage: Usage, log: TrafficLog, longest_ps: int, progress: Progress | None
) -> Outcome:
    port_traffic = np.zeros((len(work.trace.ports), len(Traffic)))
    port_traffic[: len(log.by_port) - 1] = log.by_port[1:]
    resident_ps, workgroups = float(usage.busy_ps[RESIDENCY]), max(work.trace.workgroups, 1)
    return Outcome(
        usage.busy_ps[:RESIDENCY],
        usage.stalled_ps,
        resident_ps,
        port_traffic,
        port_traffic.sum(axis=0),
        Lifetimes(longest_ps, resident_ps / workgroups, resident_ps / max(work.residency.on_chip, 1)),
        progress,
    )
