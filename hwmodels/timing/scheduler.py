"""How threadgroups and tiles go to cores. A user's own class can take the place of these."""

from collections.abc import Sequence
from typing import Protocol

from hwmodels.chip import Chip


class Scheduler(Protocol):
    def __init__(self, chip: Chip) -> None: ...

    def place(self, index: int, count: int, room: Sequence[int]) -> int | None:
        """Chooses the core for launch number `index` of a stage's `count`.

        `room[core]` is how many more of these threadgroups that core can hold now. To wait for a threadgroup
        to retire and be asked again, give None or a core with no room.
        """


class LeastLoaded:
    def __init__(self, chip: Chip) -> None:
        """It needs nothing of the chip."""

    def place(self, index: int, count: int, room: Sequence[int]) -> int:
        return room.index(max(room))


class RoundRobin:
    """Strictly in turn, so one slow core holds up the rest."""

    def __init__(self, chip: Chip) -> None:
        self._cores = chip.cores

    def place(self, index: int, count: int, room: Sequence[int]) -> int:
        return index % self._cores


class Packed:
    """Fills a core before it uses the next."""

    def __init__(self, chip: Chip) -> None:
        self._cores = range(chip.cores)

    def place(self, index: int, count: int, room: Sequence[int]) -> int | None:
        return next((core for core in self._cores if room[core]), None)


SCHEDULERS: dict[str, type[Scheduler]] = {
    "least_loaded": LeastLoaded,
    "round_robin": RoundRobin,
    "packed": Packed,
}
