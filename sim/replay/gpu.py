"""The one place where a GPU is put together, and a dispatch is run on it."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import simpy

from hwmodels.activity import Activity, Unit
from hwmodels.chip import Chip
from hwmodels.core import Ledger, Threadgroup
from hwmodels.distributor import Distributor
from hwmodels.memory_level import MemoryLevel
from hwmodels.memory_system import MemorySystem
from hwmodels.scheduler import Scheduler
from sim.execute.trace import Command, Trace
from sim.replay.accounts import dispatch_activity, operation_costs_ps, traffic_activity
from sim.replay.census import Reals
from sim.replay.feed import AddressFeed
from sim.replay.launches import Budget, Launches
from sim.replay.pricing import price_program
from sim.replay.work import DispatchWork

# Shared among a workload's distinct commands, within these bounds for each.
_STRETCHES, _LEAST_STRETCHES, _MOST_STRETCHES = 100_000, 1_000, 12_000
_SEGMENTS, _LEAST_SEGMENTS, _MOST_SEGMENTS = 200e6, 4e6, 40e6


class ReplayError(AssertionError):
    """A run failed its own checks: a fault in the model, not in the user's work."""


@dataclass(frozen=True)
class Outcome:
    activity: Activity
    operation_costs_ps: Reals


def identity_of(command: Command) -> tuple[int, tuple[int, ...]]:
    return command.dispatch, command.addresses


class Gpu:
    def __init__(
        self,
        trace: Trace,
        chip: Chip,
        scheduler: type[Scheduler],
        memory_levels: Mapping[str, type[MemoryLevel]],
    ) -> None:
        self.chip, self.env = chip, simpy.Environment()
        self.memory = MemorySystem(chip, memory_levels)
        self.distributor = Distributor(self.env, chip, scheduler(chip), self.memory.servers)
        self.prices = [price_program(pipeline.program, chip) for pipeline in trace.pipelines]
        self.work = [
            DispatchWork(dispatch, trace.pipelines[dispatch.pipeline], self.prices[dispatch.pipeline], chip)
            for dispatch in trace.dispatches
        ]
        self.stretches = self.cache_accesses = 0
        self._untouched: list[Command] = []
        distinct = len({identity_of(command) for command in trace.commands}) or 1
        self._budget = (
            Budget(np.inf, np.inf)
            if trace.is_exact
            else Budget(
                np.clip(_STRETCHES / distinct, _LEAST_STRETCHES, _MOST_STRETCHES),
                np.clip(_SEGMENTS / distinct, _LEAST_SEGMENTS, _MOST_SEGMENTS),
            )
        )

    def pass_over(self, command: Command) -> None:
        """The command takes no time here, but the caches will be as if it had run."""
        self._untouched.append(command)

    def launch(self, command: Command) -> Generator[simpy.Event, Any, simpy.Event]:
        """Ends when every threadgroup has a core. Gives an event for their retirement, with the `Outcome`."""
        self._catch_up()
        work, ledger, retired = self.work[command.dispatch], Ledger(), self.env.event()
        feed = self._feed(command)
        launches = Launches(work, feed, self.memory, self._budget)
        running = launches.count

        def on_retired() -> None:
            nonlocal running
            running -= 1
            if running == 0:
                retired.succeed(self._close(work, ledger, launches, feed))

        threadgroups = (
            Threadgroup(work.footprint, work.launch_ps, stretches, ledger, on_retired)
            for stretches in launches
        )
        yield from self.distributor.distribute(work.footprint, launches.count, threadgroups)
        launches.finish()
        return retired

    def flush(self) -> tuple[Activity, int]:
        """Starts writing the LLC back. Gives what that takes, and when it ends."""
        self._catch_up()
        traffic, busy_ps = self.memory.flush(), [0] * len(Unit)
        end_ps = now_ps = int(self.env.now)
        for unit, demand_ps in zip(
            (Unit.SLC, Unit.DRAM), self.memory.demands_ps(traffic, 0, 0)[2:], strict=True
        ):
            if demand_ps:
                busy_ps[unit] = round(demand_ps)
                end_ps = max(end_ps, self.memory.servers[unit].reserve(now_ps, busy_ps[unit]))
        return traffic_activity(self.chip, traffic, busy_ps), end_ps

    def warm(self, commands: list[Command]) -> None:
        self._untouched += commands
        self._catch_up()
        self.memory.flush()

    def check(self) -> None:
        if self.distributor.in_flight:
            raise ReplayError(f"{self.distributor.in_flight} threadgroups never retired")
        if not all(level.is_consistent() for level in self.memory.levels):
            raise ReplayError("a dirty line was lost or written back twice")
        for core in self.distributor.cores:
            core.account_for_idling()
            if core.issuing_ps + core.stalled_ps + core.idle_ps != self.env.now:
                raise ReplayError(f"busy, stalled and idle time of core {core.number} do not add up")

    def _feed(self, command: Command) -> AddressFeed:
        return AddressFeed(self.work[command.dispatch], command, self.memory, self.chip)

    def _catch_up(self) -> None:
        """Only the last run of each command, and only the last commands, leave a mark on the caches."""
        surviving = []
        for command in {identity_of(command): command for command in reversed(self._untouched)}.values():
            feed, end = self._feed(command), self.work[command.dispatch].threadgroups
            start, overwrites_caches = feed.start_of_what_survives(0, end)
            surviving.append((command, start, end))
            if overwrites_caches:
                break
        for command, start, end in reversed(surviving):
            self._feed(command).waves(start, end, counted=0)
        self._untouched.clear()

    def _close(self, work: DispatchWork, ledger: Ledger, launches: Launches, feed: AddressFeed) -> Outcome:
        expected_ps = work.total_load[Unit.ISSUE]
        # Each stretch's demand is rounded to a picosecond.
        if abs(ledger.busy_ps[Unit.ISSUE] - expected_ps) > launches.stretches + 1e-9 * expected_ps:
            raise ReplayError(
                f"the cores did not issue the instructions of '{work.program.name}' exactly once"
            )
        self.stretches += launches.stretches
        self.cache_accesses += feed.requests_fed
        return Outcome(
            dispatch_activity(work, ledger, launches.total_traffic(), self.memory, self.chip),
            operation_costs_ps(work, ledger, feed.log, self.memory, self.chip),
        )
