"""The one place where a GPU is put together, and a stage is run on it."""

from collections.abc import Callable, Generator, Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import simpy

from hwmodels.activity import Unit
from hwmodels.chip import Chip
from hwmodels.clock import Clock
from hwmodels.distributor import Distributor
from hwmodels.memory_costs import demands_ps, memory_costs_of
from hwmodels.memory_level import MemoryLevel
from hwmodels.memory_system import MemorySystem
from hwmodels.queues import LATEST_PS, empty_ledger, empty_queues, reserve
from hwmodels.requests import MOST_LINES, Traffic, TrafficLog
from hwmodels.scheduler import Scheduler
from sim.compiler.program import Program
from sim.errors import SimulationError
from sim.replay.accounts import Outcome, settle
from sim.replay.budget import budgets_of, identity_of
from sim.replay.feed import AddressFeed
from sim.replay.feed_kernels import look_up
from sim.replay.launches import Launches, too_long
from sim.replay.pricing import Prices, price_program
from sim.replay.progress import Progress
from sim.replay.timing import Flush
from sim.replay.work import StageWork
from sim.trace import Stage, Trace


class ReplayError(AssertionError):
    """A run failed its own checks: a fault in the model, not in the user's work."""


def _check_lines(trace: Trace, chip: Chip) -> None:
    """Half of the lines are kept for what is no resource, such as the parameter buffer."""
    size_bytes = sum(resource.size_bytes for resource in trace.resources)
    if 2 * size_bytes >= MOST_LINES * chip.llc_line_bytes:
        raise SimulationError(
            f"{size_bytes >> 30} GiB of resources are too many lines of {chip.llc_line_bytes} bytes "
            "to simulate: raise llc_line_bytes"
        )


def _price_list(chip: Chip) -> Callable[[Program], Prices]:
    """As a method it would tie the stages and the GPU in a cycle, and a sweep's replays would pile up."""
    known: dict[int, Prices] = {}

    def prices_of(program: Program) -> Prices:
        if id(program) not in known:
            known[id(program)] = price_program(program, chip)
        return known[id(program)]

    return prices_of


class Gpu:
    def __init__(
        self,
        trace: Trace,
        chip: Chip,
        scheduler: type[Scheduler],
        memory_levels: Mapping[str, type[MemoryLevel]],
        detail: bool = False,
    ) -> None:
        _check_lines(trace, chip)
        self.chip, self.env = chip, Clock()
        self.memory = MemorySystem(chip, memory_levels, look_up)
        self.memory_costs, self._queues = memory_costs_of(chip), empty_queues(chip)
        self.distributor = Distributor(self.env, chip, scheduler(chip), self._queues)
        self._detail = detail
        self.prices_of = _price_list(chip)
        distinct = dict.fromkeys(stage.trace for stage in trace.stages)
        self.work = {stage_trace: StageWork(stage_trace, self.prices_of, chip) for stage_trace in distinct}
        self.stretches = self.cache_accesses = 0
        self._untouched: list[Stage] = []
        self._budgets = budgets_of(trace)

    def pass_over(self, stage: Stage) -> None:
        """The stage takes no time here, but the caches will be as if it had run."""
        self._untouched.append(stage)

    def launch(self, stage: Stage) -> Generator[simpy.Event, Any, simpy.Event]:
        """Ends when every unit has a core. Gives an event for their retirement, with the `Outcome`."""
        work = self.work[stage.trace]
        if work.workgroups == 0:
            nothing = empty_ledger(), np.zeros(len(Traffic)), TrafficLog(0)
            return self.env.event().succeed(settle(work, *nothing, self.memory_costs, self.chip))
        self._catch_up()
        feed, budget, launch_ps = self._feed(stage), self._budgets[stage.trace.kind], self._now_ps()
        launches = Launches(work, feed, budget, self._queues, self.memory_costs, self._detail)
        handed_out, all_retired = self.distributor.distribute(launches.job())

        def close() -> Generator[simpy.Event, Any, Outcome]:
            yield all_retired
            outcome = self._close(work, launches, feed)
            if not self._detail:
                return outcome
            services = launches.services() - (0, launch_ps, 0)
            return replace(outcome, progress=Progress(services, self._now_ps() - launch_ps))

        yield handed_out
        launches.finish()
        return self.env.process(close())

    def flush(self) -> tuple[Flush, int]:
        """Starts writing the LLC back. Gives what that takes, and when it ends."""
        self._catch_up()
        traffic, now_ps = self.memory.flush(), self._now_ps()
        slc_ps, dram_ps = map(round, demands_ps(self.memory_costs, traffic, 0, 0)[2:])
        if now_ps + max(slc_ps, dram_ps) >= LATEST_PS:
            raise too_long()
        demands = ((Unit.SLC, slc_ps), (Unit.DRAM, dram_ps))
        end_ps = max(
            (int(reserve(self._queues, 0, unit, now_ps, ps)) for unit, ps in demands if ps), default=now_ps
        )
        lines = traffic[[Traffic.SLC_WRITTEN_BACK, Traffic.LLC_DIRTIED]].tolist()
        return Flush(slc_ps, dram_ps, *(count * self.chip.llc_line_bytes for count in lines)), end_ps

    def warm(self, stages: list[Stage]) -> None:
        self._untouched += stages
        self._catch_up()
        self.memory.flush()

    def check(self) -> None:
        if self.distributor.in_flight:
            raise ReplayError(f"{self.distributor.in_flight} threadgroups never retired")
        if not all(level.is_consistent() for level in self.memory.levels):
            raise ReplayError("a dirty line was lost or written back twice")
        for core, account in zip(self.distributor.cores, self._queues.accounts, strict=True):
            core.account_for_idling(self._now_ps())
            if account["issuing_ps"] + account["stalled_ps"] + account["idle_ps"] != self.env.now:
                raise ReplayError(f"busy, stalled and idle time of core {core.number} do not add up")

    def _now_ps(self) -> int:
        if self.env.now >= LATEST_PS:
            raise too_long()
        return int(self.env.now)

    def _feed(self, stage: Stage) -> AddressFeed:
        return AddressFeed(self.work[stage.trace], stage, self.memory, self.chip)

    def _catch_up(self) -> None:
        """Only the last run of each stage, and only the last stages, leave a mark on the caches."""
        latest: dict[Hashable, Stage] = {
            identity_of(s): s for s in reversed(self._untouched) if len(s.addresses)
        }
        surviving, touches = [], 0
        for stage in latest.values():
            feed, end = self._feed(stage), self.work[stage.trace].workgroups
            start, own_touches = feed.start_of_what_survives(0, end)
            surviving.append((stage, start, end))
            if (touches := touches + own_touches) >= feed.touches_that_fill_caches:
                break
        for stage, start, end in reversed(surviving):
            self._feed(stage).waves(start, end, counted=0)
        self._untouched.clear()

    def _close(self, work: StageWork, launches: Launches, feed: AddressFeed) -> Outcome:
        ledger, expected_ps = launches.ledger, work.total_load[Unit.ISSUE]
        # Each stretch's demand is rounded to a picosecond.
        if abs(ledger.busy_ps[Unit.ISSUE] - expected_ps) > launches.stretches + 1e-9 * expected_ps:
            raise ReplayError(
                f"the cores did not issue a {work.trace.kind} stage's instructions exactly once"
            )
        self.stretches += launches.stretches
        self.cache_accesses += feed.requests_fed
        return settle(work, ledger, launches.total_traffic(), feed.log, self.memory_costs, self.chip)
