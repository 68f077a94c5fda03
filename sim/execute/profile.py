"""The little that execution sees of a chip. Chips with equal profiles share one trace."""

from dataclasses import dataclass

from hwmodels.chip import Chip
from sim.workload.model import Workload


@dataclass(frozen=True)
class Profile:
    """Compute work sees nothing of the chip: even spills are worked out in replay."""


def profile_of(workload: Workload, chip: Chip) -> Profile:
    return Profile()
