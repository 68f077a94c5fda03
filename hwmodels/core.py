"""A GPU core: it launches the threadgroups that it is given, and they contend for its units.

A stretch of a threadgroup's work queues at every unit that it needs, and cannot end before its own chain of
dependent instructions and loads does. So latency is hidden only by other resident work: a core with few
threadgroups waits, and one with many is held up by its busiest unit.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import simpy

from hwmodels.activity import Stall, Unit, Wait
from hwmodels.occupancy import Footprint
from hwmodels.server import Server

Process = Generator[simpy.Event, Any, None]
_UNITS = tuple(Unit)


class Stretch(NamedTuple):
    demands_ps: Sequence[float]  # of each `Unit`
    dependency_ps: float  # the least time that its instructions take, with no other work in their way
    memory_wait_ps: float


class Ledger:
    """The time that one stage has had of the units, and has lost."""

    def __init__(self) -> None:
        self.busy_ps = [0] * len(Unit)
        self.stalled_ps: dict[Stall, int] = {}
        self.resident_simdgroup_ps = 0


@dataclass(slots=True)
class Threadgroup:
    """Or a tile, a batch of vertices or a chunk of a blit: a core treats them alike."""

    footprint: Footprint
    launcher: Unit
    launch_ps: int
    stretches: Callable[[int], Iterator[Stretch]]  # given the core's number; each is made as it starts
    ledger: Ledger
    on_retired: Callable[[], None]


class Core:
    def __init__(
        self,
        env: simpy.Environment,
        number: int,
        capacity: Footprint,
        shared: Mapping[Unit, Server],
        on_room: Callable[["Core", Threadgroup], None],
    ) -> None:
        self.number = number
        self.idle_ps = self.stalled_ps = self.issuing_ps = 0
        self._env, self._on_room = env, on_room
        self._servers = [shared[unit] if unit.is_shared else Server() for unit in Unit]
        self._issue = self._servers[Unit.ISSUE]
        self._free_simdgroups, self._free_register_bytes, self._free_tile_bytes = capacity
        self._arrivals: deque[Threadgroup] = deque()
        self._wake: simpy.Event | None = None
        self._held = self._running = self._accounted_ps = 0
        env.process(self._launch_arrivals())

    def room_for(self, footprint: Footprint) -> int:
        simdgroups, register_bytes, tile_bytes = footprint
        room = min(self._free_simdgroups // simdgroups, self._free_register_bytes // register_bytes)
        return min(room, self._free_tile_bytes // tile_bytes) if tile_bytes else room

    def accept(self, threadgroup: Threadgroup) -> None:
        self.account_for_idling()
        self._take(threadgroup.footprint, 1)
        self._arrivals.append(threadgroup)
        if self._wake is not None:
            self._wake.succeed()
            self._wake = None

    def account_for_idling(self) -> None:
        if self._held == 0:
            self.idle_ps += int(self._env.now) - self._accounted_ps
            self._accounted_ps = int(self._env.now)

    def _take(self, footprint: Footprint, sign: int) -> None:
        self._held += sign
        self._free_simdgroups -= sign * footprint.simdgroups
        self._free_register_bytes -= sign * footprint.register_bytes
        self._free_tile_bytes -= sign * footprint.tile_bytes

    def _launch_arrivals(self) -> Process:
        env = self._env
        while True:
            if not self._arrivals:
                self._wake = env.event()
                yield self._wake
            threadgroup = self._arrivals.popleft()
            threadgroup.ledger.busy_ps[threadgroup.launcher] += threadgroup.launch_ps
            now_ps = int(env.now)
            yield env.timeout(
                self._servers[threadgroup.launcher].reserve(now_ps, threadgroup.launch_ps) - now_ps
            )
            if self._running == 0:
                self._account(threadgroup.launcher, threadgroup.ledger)
            self._running += 1
            env.process(self._run(threadgroup))

    def _run(self, threadgroup: Threadgroup) -> Process:
        env, ledger, servers = self._env, threadgroup.ledger, self._servers
        busy_ps = ledger.busy_ps
        start_ps = now_ps = int(env.now)
        for demands_ps, dependency_ps, memory_wait_ps in threadgroup.stretches(self.number):
            end_ps = now_ps + int(dependency_ps + memory_wait_ps)
            cause: Stall = Wait.MEMORY_LATENCY if memory_wait_ps > dependency_ps else Wait.DEPENDENCY
            for unit, demand_ps in enumerate(demands_ps):
                if demand_ps:
                    service_ps = int(demand_ps + 0.5)
                    busy_ps[unit] += service_ps
                    done_ps = servers[unit].reserve(now_ps, service_ps)
                    if done_ps > end_ps:
                        end_ps, cause = done_ps, _UNITS[unit]
            yield env.timeout(end_ps - now_ps)
            now_ps = end_ps
            self._account(cause, ledger)
        ledger.resident_simdgroup_ps += threadgroup.footprint.simdgroups * (now_ps - start_ps)
        self._running -= 1
        self._take(threadgroup.footprint, -1)
        self._on_room(self, threadgroup)
        threadgroup.on_retired()

    def _account(self, cause: Stall, ledger: Ledger) -> None:
        """Of the time since the last event on this core, what was not spent issuing is laid to `cause`."""
        now_ps = int(self._env.now)
        issuing_ps = self._issue.busy_until(now_ps)
        stalled_ps = now_ps - self._accounted_ps - (issuing_ps - self.issuing_ps)
        self._accounted_ps, self.issuing_ps = now_ps, issuing_ps
        self.stalled_ps += stalled_ps
        ledger.stalled_ps[cause] = ledger.stalled_ps.get(cause, 0) + stalled_ps
