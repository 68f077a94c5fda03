"""The SimPy process of the GPU's cores.

Most of their events concern nothing else, so one wake takes all of those that come before SimPy's next event.
Meanwhile the cores' time is ahead of SimPy's.
"""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple

import numpy as np
import simpy

from hwmodels.core.core import account_for_idling
from hwmodels.errors import ModelError
from hwmodels.gpu import Gpu
from hwmodels.timing.agenda import SLOT, TIME_PS, empty_agenda
from hwmodels.timing.clock import Alarm
from hwmodels.timing.distributor import NO_CORE, USERS_POLICY, Halt, empty_distributor
from hwmodels.timing.queues import LATEST_PS, table
from hwmodels.timing.scheduler import POLICIES
from sim.replay.core_kernels import Machinery, run_cores
from sim.replay.launches import Launches, too_long
from sim.replay.pinning import Pinned, bind
from sim.replay.stretch_kernels import Stop

Process = Generator[simpy.Event, Any, None]
# Given the next workgroup's number and the time: how many to jump over, how long they would have taken, and
# at which number to be asked again. It is first asked at 0.
FastForward = Callable[[int, int], tuple[int, int, int]]

_NEVER = _NO_TICKET = -1


class _Claim(NamedTuple):
    launches: Launches
    fast_forward: FastForward | None
    handed_out: Alarm
    retired: Alarm


class RunningCores:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu, self._env, self.stages_started = gpu, gpu.env, 0
        policy = USERS_POLICY if gpu.scheduler else POLICIES.index(gpu.chip.scheduler)
        distributor = empty_distributor(gpu.chip, policy)
        self._agenda = empty_agenda(len(gpu.queues.slots), gpu.env.next_ticket)
        addresses = np.zeros((len(distributor.claims), 3), np.int64)
        state = table(1, "now_ps", "claim", "is_fed")
        self._machinery = Machinery(distributor, self._agenda, gpu.queues, addresses, state)
        self._state, self._pinned = state[0], Pinned(self._machinery)
        self._claims: dict[int, _Claim] = {}
        self._handing_out: list[int] = []
        self._process: simpy.Process | None = None
        self._run_cores: Callable[..., int]

    @property
    def in_flight(self) -> int:
        return int(self._agenda.length[0])

    def is_undisturbed(self, now_ps: int) -> bool:
        """One stage has the cores, and nothing else will happen until it is handed out."""
        return len(self._claims) == 1 and self._env.planned_until_ps < now_ps

    def account_for_idling(self, now_ps: int) -> None:
        """Once they hold nothing."""
        for account in self._gpu.queues.accounts:
            account_for_idling(account, now_ps)

    def distribute(self, launches: Launches, fast_forward: FastForward | None) -> tuple[Alarm, Alarm]:
        """Gives the events of the stage's last workgroup getting a core, and of all having retired."""
        number, work = self._free_claim(), launches.work
        claim = self._claims[number] = _Claim(launches, fast_forward, Alarm(self._env), Alarm(self._env))
        distributor, checkpoint = self._machinery.distributor, 0 if fast_forward else _NEVER
        distributor.claims[number] = work.trace.workgroups, work.residency.fit_per_core, checkpoint, 0, 0
        distributor.footprints[number], distributor.held[number] = work.residency.footprint, 0
        self._machinery.addresses[number] = [each.address for each in launches.pinned]
        self._run_cores = bind(run_cores, self._pinned, *launches.pinned)
        self._handing_out.append(number)
        distributor.hand_out(self._handing_out)
        self.stages_started += 1

        first_plan, self._state["now_ps"] = self._first_plan(), self._env.now
        self._go_on(lambda: 0, _NO_TICKET)
        if self._process is None:
            self._process = self._env.process(self._run())
        elif self._first_plan() != first_plan:
            self._process.interrupt()
        return claim.handed_out, claim.retired

    def _free_claim(self) -> int:
        machinery = self._machinery
        if len(self._claims) == len(machinery.addresses):
            self._machinery = machinery._replace(
                distributor=machinery.distributor.with_more_claims(),
                addresses=np.concatenate([machinery.addresses] * 2),
            )
            self._pinned.replace(self._machinery)
        return next(number for number in range(len(self._claims) + 1) if number not in self._claims)

    def _first_plan(self) -> list[int]:
        """Its time and its ticket."""
        return list(self._agenda.plans[0, :SLOT].tolist())

    def _run(self) -> Process:
        while self.in_flight:
            time_ps, ticket = self._first_plan()
            try:
                yield Alarm(self._env).set(time_ps, ticket)
            except simpy.Interrupt:  # a new stage has an earlier plan
                continue
            self._go_on(self._env.peek, ticket)
        self._process = None

    def _go_on(self, until_ps: Callable[[], float], due_ticket: int) -> None:
        while (stop := self._run_cores(min(until_ps(), LATEST_PS), due_ticket)) != Stop.WAITING:
            now_ps, number, _ = self._state.item()
            self._attend_to(stop, number, now_ps)
        if self._handing_out and not self.in_flight:
            name = type(self._gpu.scheduler).__name__
            raise ModelError(f"{name}.place waits for a threadgroup to retire, but none is running")

    def _attend_to(self, stop: int, number: int, now_ps: int) -> None:
        claim = self._claims[number]
        match stop:
            case Halt.NEEDS_SCHEDULER:
                self._ask_scheduler(number)
            case Halt.AT_CHECKPOINT:
                self._fast_forward(number, now_ps)
            case Halt.HANDED_OUT:
                claim.handed_out.set(now_ps)
                self._handing_out.remove(number)
                self._machinery.distributor.hand_out(self._handing_out)
            case Stop.STAGE_RETIRED:
                self._claims.pop(number).retired.set(now_ps)
            case Stop.NEEDS_FEEDING:
                claim.launches.feed_in_python(self._agenda.plans[0, SLOT])
                self._state["is_fed"] = 1
            case Stop.PAUSED:
                claim.launches.pause()
            case _:
                raise too_long()

    def _ask_scheduler(self, number: int) -> None:
        distributor, scheduler = self._machinery.distributor, self._gpu.scheduler
        assert scheduler
        claim, room = distributor.claims[number], distributor.room[number].tolist()
        core = scheduler.place(int(claim["placed"]), int(claim["count"]), room)
        if core is not None and not (isinstance(core, int | np.integer) and 0 <= core < self._gpu.chip.cores):
            name, last = type(scheduler).__name__, self._gpu.chip.cores - 1
            raise ModelError(f"{name}.place chose core {core!r}, but the cores are 0 to {last}")
        distributor.state["chosen"] = NO_CORE if core is None else core

    def _fast_forward(self, number: int, now_ps: int) -> None:
        claim, fast_forward = self._machinery.distributor.claims[number], self._claims[number].fast_forward
        assert fast_forward
        skipped, delay_ps, claim["checkpoint"] = fast_forward(int(claim["placed"]), now_ps)
        claim["placed"] += skipped
        claim["finished"] += skipped
        self._state["now_ps"] += delay_ps
        self._agenda.plans[: self.in_flight, TIME_PS] += delay_ps
