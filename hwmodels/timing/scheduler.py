"""How threadgroups and tiles go to cores. A user's own class can take the place of these policies."""

from collections.abc import Sequence
from typing import Protocol

from hwmodels.chip import Chip, choices_of
from hwmodels.jit import kernel
from hwmodels.timing.queues import Integers

POLICIES = choices_of("scheduler")
_ROUND_ROBIN, _PACKED = map(POLICIES.index, ("round_robin", "packed"))


class Scheduler(Protocol):
    def __init__(self, chip: Chip) -> None: ...

    def place(self, index: int, count: int, room: Sequence[int]) -> int | None:
        """Chooses the core for launch number `index` of a stage's `count`.

        `room[core]` is how many more of these threadgroups that core can hold now. To wait for a threadgroup
        to retire and be asked again, give None or a core with no room.
        """


@kernel
def place(policy: int, index: int, room: Integers) -> int:
    """Round robin is strictly in turn, so one slow core holds up the rest. Packed fills one after another."""
    if policy == _ROUND_ROBIN:
        return index % len(room)
    chosen, most = 0, 0
    for core in range(len(room)):
        if room[core] > most:
            chosen, most = core, room[core]
            if policy == _PACKED:
                break
    return chosen
