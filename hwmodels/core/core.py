"""A GPU core: its room for threadgroups, and a SimPy process that wakes as each ends a stretch."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from heapq import heappop, heappush, heapreplace
from typing import Any

import simpy
from simpy.events import EventPriority

from hwmodels.core.occupancy import Footprint
from hwmodels.timing.clock import Alarm, Clock
from hwmodels.timing.queues import Queues

Process = Generator[simpy.Event, Any, None]


@dataclass(slots=True, eq=False)
class Job:
    """What a stage's threadgroups have in common. A core treats tiles, vertices and blits' chunks alike."""

    footprint: Footprint
    count: int
    # Given a threadgroup's number, a core, a slot and the time: launches it there, and gives its start.
    launch: Callable[[int, int, int, int], int]
    # Given a slot and the time: queues its next stretch and gives the end of that, or -1 if it has no more.
    advance: Callable[[int, int], int]
    # Given the next number and the time: how many threadgroups to jump over, how long they would have taken,
    # and at which number to be asked again. It is first asked at 0.
    fast_forward: Callable[[int, int], tuple[int, int, int]] | None = None


_Plan = tuple[int, EventPriority, int, Job]  # when a launch or a stretch ends, a ticket, and the slot
_AWAKE = -1


class Core:
    def __init__(
        self,
        env: Clock,
        number: int,
        capacity: Footprint,
        queues: Queues,
        on_retired: Callable[["Core", Job, int], None],
    ) -> None:
        self.number = number
        self._env, self._on_retired, self._account = env, on_retired, queues.accounts[number]
        self._free_simdgroups, self._free_register_bytes, self._free_tile_bytes = capacity
        slots = capacity.simdgroups
        self._free_slots = list(range(number * slots, (number + 1) * slots))
        self._agenda: list[_Plan] = []  # a heap
        self._process: simpy.Process | None = None
        self._wake_ps = _AWAKE

    def room_for(self, footprint: Footprint) -> int:
        simdgroups, register_bytes, tile_bytes = footprint
        room = min(self._free_simdgroups // simdgroups, self._free_register_bytes // register_bytes)
        return min(room, self._free_tile_bytes // tile_bytes) if tile_bytes else room

    def accept(self, job: Job, number: int, now_ps: int) -> None:
        """Takes one of the job's threadgroups."""
        if not self._agenda:
            self.account_for_idling(now_ps)
        simdgroups, register_bytes, tile_bytes = job.footprint
        self._free_simdgroups -= simdgroups
        self._free_register_bytes -= register_bytes
        self._free_tile_bytes -= tile_bytes
        slot = self._free_slots.pop()
        start_ps = job.launch(number, self.number, slot, now_ps)
        heappush(self._agenda, (start_ps, next(self._env.tickets), slot, job))
        if self._process is None:
            self._process = self._env.process(self._run())
        elif start_ps < self._wake_ps:
            self._replan()

    def postpone(self, delay_ps: int) -> None:
        self._agenda[:] = [
            (end_ps + delay_ps, ticket, slot, job) for end_ps, ticket, slot, job in self._agenda
        ]
        if self._wake_ps != _AWAKE and self._process is not self._env.active_process:
            self._replan()

    def _replan(self) -> None:
        assert self._process
        self._wake_ps = _AWAKE
        self._process.interrupt()

    def account_for_idling(self, now_ps: int) -> None:
        """For a core that holds nothing."""
        self._account["idle_ps"] += now_ps - self._account["accounted_ps"]
        self._account["accounted_ps"] = now_ps

    def _run(self) -> Process:
        """A process for each threadgroup would fill SimPy's queue with thousands, and slow every event."""
        env, agenda = self._env, self._agenda
        alarm, now_ps, schedule, tickets = Alarm(env), int(env.now), env.schedule_by_ticket, env.tickets
        while agenda:
            wake_ps, ticket, slot, job = agenda[0]
            self._wake_ps, alarm.callbacks = wake_ps, []
            schedule(alarm, ticket, wake_ps - now_ps)
            try:
                yield alarm
            except simpy.Interrupt:  # its first plan has changed
                alarm, now_ps = Alarm(env), int(env.now)
                continue
            now_ps, end_ps = wake_ps, job.advance(slot, wake_ps)
            if end_ps >= 0:
                heapreplace(agenda, (end_ps, next(tickets), slot, job))
            else:
                heappop(agenda)
                self._retire(job, slot, now_ps)
        self._process, self._wake_ps = None, _AWAKE

    def _retire(self, job: Job, slot: int, now_ps: int) -> None:
        simdgroups, register_bytes, tile_bytes = job.footprint
        self._free_slots.append(slot)
        self._free_simdgroups += simdgroups
        self._free_register_bytes += register_bytes
        self._free_tile_bytes += tile_bytes
        self._on_retired(self, job, now_ps)
