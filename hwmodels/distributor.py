"""Hands threadgroups and tiles to cores, in order, as the scheduler says and as room allows.

Stages that are being handed out at the same time each get an equal part of every core. How Apple's GPU
arbitrates between its channels is not published.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import simpy

from hwmodels.activity import Unit
from hwmodels.chip import Chip
from hwmodels.core import Core, Ledger, Process, Threadgroup
from hwmodels.errors import ModelError
from hwmodels.occupancy import Footprint, capacity_of, threadgroups_per_core
from hwmodels.scheduler import Scheduler
from hwmodels.server import Server

_INTEGERS = (int, np.integer)


@dataclass(eq=False)
class _Claim:
    footprint: Footprint
    most_per_core: int
    held: list[int]
    room: list[int]
    retirement: simpy.Event | None = None


class Distributor:
    def __init__(
        self, env: simpy.Environment, chip: Chip, scheduler: Scheduler, shared: Mapping[Unit, Server]
    ) -> None:
        self.cores = [
            Core(env, number, capacity_of(chip), shared, self._note_room) for number in range(chip.cores)
        ]
        self.in_flight = self.stages_started = 0
        self._env, self._chip, self._scheduler = env, chip, scheduler
        self._claims: dict[Ledger, _Claim] = {}

    def distribute(
        self, footprint: Footprint, ledger: Ledger, count: int, threadgroups: Iterable[Threadgroup]
    ) -> Process:
        """Ends when the last has a core."""
        most_per_core, _ = threadgroups_per_core(self._chip, footprint)
        claim = self._claims[ledger] = _Claim(
            footprint, most_per_core, [0] * len(self.cores), [0] * len(self.cores)
        )
        self.stages_started += 1
        self._update(self.cores)
        upcoming = iter(threadgroups)
        for index in range(count):
            while (core := self._choose(index, count, claim.room)) is None:
                if self.in_flight == 0:
                    name = type(self._scheduler).__name__
                    raise ModelError(f"{name}.place waits for a threadgroup to retire, but none is running")
                claim.retirement = self._env.event()
                yield claim.retirement
            self.cores[core].accept(next(upcoming))
            self.in_flight += 1
            claim.held[core] += 1
            if len(self._claims) == 1:
                claim.room[core] -= 1
            else:
                self._update((self.cores[core],))
        del self._claims[ledger]
        self._update(self.cores)
        self._wake()

    def _choose(self, index: int, count: int, room: list[int]) -> int | None:
        core = self._scheduler.place(index, count, room) if any(room) else None
        if core is not None and not (isinstance(core, _INTEGERS) and 0 <= core < len(room)):
            name = type(self._scheduler).__name__
            raise ModelError(f"{name}.place chose core {core!r}, but the cores are 0 to {len(room) - 1}")
        return int(core) if core is not None and room[core] else None

    def _update(self, cores: Iterable[Core]) -> None:
        for claim in self._claims.values():
            share = claim.most_per_core // len(self._claims) or 1
            for core in cores:
                claim.room[core.number] = max(
                    min(core.room_for(claim.footprint), share - claim.held[core.number]), 0
                )

    def _wake(self) -> None:
        for claim in self._claims.values():
            if claim.retirement is not None:
                claim.retirement.succeed()
                claim.retirement = None

    def _note_room(self, core: Core, retired: Threadgroup) -> None:
        self.in_flight -= 1
        if (claim := self._claims.get(retired.ledger)) is not None:
            claim.held[core.number] -= 1
        self._update((core,))
        self._wake()
