"""Hands threadgroups and tiles to cores, in order, as the scheduler says and as room allows.

Stages that are being handed out at the same time each get an equal part of every core. How Apple's GPU
arbitrates between its channels is not published.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import simpy

from hwmodels.chip import Chip
from hwmodels.core.core import Core, Job
from hwmodels.core.occupancy import capacity_of, threadgroups_per_core
from hwmodels.errors import ModelError
from hwmodels.timing.clock import Clock
from hwmodels.timing.queues import Queues
from hwmodels.timing.scheduler import Scheduler

_INTEGERS = (int, np.integer)


@dataclass(slots=True, eq=False)
class _Claim:
    """A job's hold on the cores."""

    job: Job
    most_per_core: int
    held: list[int]
    room: list[int]
    handed_out: simpy.Event
    retired: simpy.Event
    placed: int = 0
    finished: int = 0
    checkpoint: int = 0  # at which to ask the job about a jump


class Distributor:
    def __init__(self, env: Clock, chip: Chip, scheduler: Scheduler, queues: Queues) -> None:
        capacity = capacity_of(chip)
        self.cores = [Core(env, number, capacity, queues, self._retire) for number in range(chip.cores)]
        self.in_flight = self.stages_started = 0
        self._env, self._chip, self._scheduler = env, chip, scheduler
        self._claims: dict[Job, _Claim] = {}
        self._handing_out: list[_Claim] = []

    def distribute(self, job: Job) -> tuple[simpy.Event, simpy.Event]:
        """Gives the events of its last threadgroup getting a core, and of all having retired."""
        most_per_core, _ = threadgroups_per_core(self._chip, job.footprint)
        cores, env = len(self.cores), self._env
        claim = _Claim(job, most_per_core, [0] * cores, [0] * cores, env.event(), env.event())
        self._claims[job] = claim
        self._handing_out.append(claim)
        self.stages_started += 1
        self._update(self.cores)
        self._hand_out(int(env.now))
        return claim.handed_out, claim.retired

    @property
    def is_undisturbed(self) -> bool:
        """One stage has the cores, and nothing else will happen until it is handed out."""
        return len(self._claims) == 1 and self._env.planned_until_ps < self._env.now

    def _retire(self, core: Core, job: Job, now_ps: int) -> None:
        self.in_flight -= 1
        claim = self._claims[job]
        claim.held[core.number] -= 1
        claim.finished += 1
        if claim.finished == job.count:
            del self._claims[job]
            claim.retired.succeed()
        if len(self._claims) == 1 and claim.placed < job.count:
            claim.room[core.number] += 1
        else:
            self._update((core,))
        self._hand_out(now_ps)

    def _hand_out(self, now_ps: int) -> None:
        for claim in self._handing_out:
            if self._place(claim, now_ps):
                claim.handed_out.succeed()
                self._handing_out.remove(claim)
                self._update(self.cores)
                return self._hand_out(now_ps)
        if self.in_flight == 0 and self._handing_out:
            name = type(self._scheduler).__name__
            raise ModelError(f"{name}.place waits for a threadgroup to retire, but none is running")
        return None

    def _place(self, claim: _Claim, now_ps: int) -> bool:
        """Places as many as it can now, and says whether that was all."""
        job, room = claim.job, claim.room
        while claim.placed < job.count:
            core = self._scheduler.place(claim.placed, job.count, room) if any(room) else None
            if core is None:
                return False
            if not (isinstance(core, _INTEGERS) and 0 <= core < len(room)):
                name = type(self._scheduler).__name__
                raise ModelError(f"{name}.place chose core {core!r}, but the cores are 0 to {len(room) - 1}")
            if not room[core]:
                return False
            if claim.placed == claim.checkpoint and job.fast_forward:
                skipped, delay_ps, claim.checkpoint = job.fast_forward(claim.placed, now_ps)
                claim.placed, claim.finished = claim.placed + skipped, claim.finished + skipped
                now_ps += delay_ps
                for each in self.cores if skipped else ():
                    each.postpone(delay_ps)
            self.cores[core].accept(job, claim.placed, now_ps)
            self.in_flight += 1
            claim.placed += 1
            claim.held[core] += 1
            if len(self._handing_out) == 1:
                room[core] -= 1
            else:
                self._update((self.cores[core],))
        return True

    def _update(self, cores: Iterable[Core]) -> None:
        for claim in self._handing_out:
            share = claim.most_per_core // len(self._handing_out) or 1
            for core in cores:
                claim.room[core.number] = max(
                    min(core.room_for(claim.job.footprint), share - claim.held[core.number]), 0
                )
