"""Hands threadgroups to cores, in order, as the scheduler says and as room allows."""

from collections.abc import Iterable, Mapping

import simpy

from hwmodels.activity import Unit
from hwmodels.chip import Chip
from hwmodels.core import Core, Process, Threadgroup
from hwmodels.errors import ModelError
from hwmodels.occupancy import Footprint, capacity_of
from hwmodels.scheduler import Scheduler
from hwmodels.server import Server


class Distributor:
    """It serves one dispatch at a time. The next can start once the last threadgroup has a core."""

    def __init__(
        self, env: simpy.Environment, chip: Chip, scheduler: Scheduler, shared: Mapping[Unit, Server]
    ) -> None:
        self.cores = [
            Core(env, number, capacity_of(chip), shared, self._note_room) for number in range(chip.cores)
        ]
        self.in_flight = 0
        self._env, self._scheduler = env, scheduler
        self._footprint = capacity_of(chip)
        self._room = [0] * chip.cores
        self._retirement: simpy.Event | None = None

    def distribute(self, footprint: Footprint, count: int, threadgroups: Iterable[Threadgroup]) -> Process:
        self._footprint = footprint
        room = self._room = [core.room_for(footprint) for core in self.cores]
        upcoming = iter(threadgroups)
        for index in range(count):
            while (core := self._choose(index, count)) is None:
                if self.in_flight == 0:
                    name = type(self._scheduler).__name__
                    raise ModelError(f"{name}.place waits for a threadgroup to retire, but none is running")
                self._retirement = self._env.event()
                yield self._retirement
            self.cores[core].accept(next(upcoming))
            self.in_flight += 1
            room[core] -= 1

    def _choose(self, index: int, count: int) -> int | None:
        core = self._scheduler.place(index, count, self._room) if any(self._room) else None
        if core is not None and core not in range(len(self.cores)):
            name = type(self._scheduler).__name__
            raise ModelError(
                f"{name}.place chose core {core!r}, but the cores are 0 to {len(self.cores) - 1}"
            )
        return core if core is not None and self._room[core] else None

    def _note_room(self, core: Core) -> None:
        self.in_flight -= 1
        self._room[core.number] = core.room_for(self._footprint)
        if self._retirement is not None:
            self._retirement.succeed()
            self._retirement = None
