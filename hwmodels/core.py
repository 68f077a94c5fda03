"""A GPU core: it launches the threadgroups that it is given, and they contend for its units.

A stretch of a threadgroup's work queues at every unit that it needs, and cannot end before its own chain of
dependent instructions and loads does. So latency is hidden only by other resident work: a core with few
threadgroups waits, and one with many is held up by its busiest unit.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import simpy

from hwmodels.activity import Stall, Unit, Wait
from hwmodels.occupancy import Footprint
from hwmodels.server import Server

Process = Generator[simpy.Event, Any, None]
_UNITS = tuple(Unit)


class Stretch:
    __slots__ = ("demands_ps", "dependency_ps", "least_ps", "memory_wait_ps", "services", "wait")

    def __init__(self, demands_ps: Sequence[float], dependency_ps: float, memory_wait_ps: float) -> None:
        """`demands_ps` is for each `Unit`. `dependency_ps` is what its instructions take on an empty core."""
        self.demands_ps, self.dependency_ps, self.memory_wait_ps = demands_ps, dependency_ps, memory_wait_ps
        self.services = [
            (unit, int(demand_ps + 0.5)) for unit, demand_ps in enumerate(demands_ps) if demand_ps
        ]
        self.least_ps = int(dependency_ps + memory_wait_ps)
        self.wait = Wait.MEMORY_LATENCY if memory_wait_ps > dependency_ps else Wait.DEPENDENCY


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
        simdgroups, register_bytes, tile_bytes = footprint
        self._free_simdgroups -= sign * simdgroups
        self._free_register_bytes -= sign * register_bytes
        self._free_tile_bytes -= sign * tile_bytes

    def _launch_arrivals(self) -> Process:
        env = self._env
        while True:
            if not self._arrivals:
                self._wake = env.event()
                yield self._wake
            threadgroup = self._arrivals.popleft()
            threadgroup.ledger.busy_ps[threadgroup.launcher] += threadgroup.launch_ps
            now_ps = int(env.now)
            launched_ps = self._servers[threadgroup.launcher].reserve(now_ps, threadgroup.launch_ps)
            yield env.timeout(launched_ps - now_ps)
            if self._running == 0:
                self._account(threadgroup.launcher, threadgroup.ledger, launched_ps)
            self._running += 1
            env.process(self._run(threadgroup, launched_ps))

    def _run(self, threadgroup: Threadgroup, start_ps: int) -> Process:
        env, ledger, servers = self._env, threadgroup.ledger, self._servers
        busy_ps = ledger.busy_ps
        now_ps = start_ps
        for stretch in threadgroup.stretches(self.number):
            end_ps, slowest = now_ps + stretch.least_ps, -1
            # `Server.reserve`, written out: this is replay's hottest loop.
            for unit, service_ps in stretch.services:
                server = servers[unit]
                done_ps = server.free_at_ps
                server.free_at_ps = done_ps = (done_ps if done_ps > now_ps else now_ps) + service_ps
                server.served_ps += service_ps
                busy_ps[unit] += service_ps
                if done_ps > end_ps:
                    end_ps, slowest = done_ps, unit
            yield env.timeout(end_ps - now_ps)
            now_ps = end_ps
            self._account(stretch.wait if slowest < 0 else _UNITS[slowest], ledger, now_ps)
        ledger.resident_simdgroup_ps += threadgroup.footprint.simdgroups * (now_ps - start_ps)
        self._running -= 1
        self._take(threadgroup.footprint, -1)
        self._on_room(self, threadgroup)
        threadgroup.on_retired()

    def _account(self, cause: Stall, ledger: Ledger, now_ps: int) -> None:
        """Of the time since the last event on this core, what was not spent issuing is laid to `cause`."""
        issuing_ps = self._issue.busy_until(now_ps)
        stalled_ps = now_ps - self._accounted_ps - (issuing_ps - self.issuing_ps)
        self._accounted_ps, self.issuing_ps = now_ps, issuing_ps
        self.stalled_ps += stalled_ps
        ledger.stalled_ps[cause] = ledger.stalled_ps.get(cause, 0) + stalled_ps
