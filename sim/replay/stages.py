"""Runs stages on a GPU, and checks that all of each was done."""

from collections.abc import Callable, Generator, Hashable, Iterable
from typing import Any

import numpy as np
import simpy

from hwmodels.activity import Unit
from hwmodels.chip import Chip
from hwmodels.gpu import Gpu
from hwmodels.memory import dram, slc
from hwmodels.memory.requests import MOST_LINES, PORT_MASK, PORT_SHIFT, Traffic, empty_log
from hwmodels.timing.queues import LATEST_PS, empty_usage, reserve
from sim.compiler.program import Program
from sim.errors import SimulationError
from sim.memo import recent
from sim.replay.addresses.feed import AddressFeed
from sim.replay.addresses.last_touches import LaunchRange, last_touches
from sim.replay.attribution.progress import Progress
from sim.replay.cores import RunningCores
from sim.replay.fast_forward.repeats import identity_of
from sim.replay.fast_forward.steady_state import SteadyState, may_jump
from sim.replay.launches import Launches, too_long
from sim.replay.outcome import Outcome, outcome_of
from sim.replay.pricing.batches import Batch, in_batches
from sim.replay.pricing.programs import Prices, price_program
from sim.replay.pricing.work import BatchWork, StageWork, price_batch
from sim.replay.timing import Flush, StageTiming
from sim.trace import Stage, StageTrace

_REMEMBERED_BYTES = 64 * 2**20


class ReplayError(AssertionError):
    """A run failed its own checks: a fault in the model, not in the user's work."""


def check_lines(size_bytes: int, chip: Chip) -> None:
    """Half of the lines are kept for what is no resource, such as the parameter buffer."""
    if 2 * size_bytes >= MOST_LINES * chip.llc_line_bytes:
        raise SimulationError(
            f"{size_bytes >> 30} GiB of resources are too many lines of {chip.llc_line_bytes} bytes "
            "to simulate: raise llc_line_bytes"
        )


def _price_list(chip: Chip) -> Callable[[Program], Prices]:
    """As a method it would tie the stages and the GPU in a cycle, and a sweep's replays would pile up."""
    known: dict[int, tuple[Program, Prices]] = {}

    def prices_of(program: Program) -> Prices:
        if id(program) not in known:
            known[id(program)] = program, price_program(program, chip)
        return known[id(program)][1]

    return prices_of


class StageRunner:
    def __init__(self, gpu: Gpu, fast_forwards: bool = False, detail: bool = False) -> None:
        self.gpu, self.chip, self.env, self.cores = gpu, gpu.chip, gpu.env, RunningCores(gpu)
        self.fast_forwards, self._detail = fast_forwards, detail
        self.prices_of = _price_list(gpu.chip)
        self.work: dict[StageTrace, StageWork] = {}
        self._recent_work = recent(_REMEMBERED_BYTES, lambda work: work.trace.size_bytes)
        self.stretches = self.cache_accesses = 0
        self._untouched: list[Stage] = []

    def price(self, stages: Iterable[Stage]) -> None:
        """Those that are to run next, of which some may have run lately."""
        traces = dict.fromkeys(stage.trace for stage in stages)
        self.work = {each: work for each in traces if (work := self._recent_work.get(each))}
        self.price_batches(in_batches(each for each in traces if each not in self.work))
        self._recent_work.update(self.work)

    def price_batches(self, batches: Iterable[Batch]) -> list[BatchWork]:
        """Lets their stages run. Raises MetalLimitError for one that does not fit a core."""
        priced = [price_batch(batch, self.prices_of, self.chip) for batch in batches]
        self.work |= {work.trace: work for _, stages in priced for work in stages}
        return [work for work, _ in priced]

    def pass_over(self, stage: Stage) -> None:
        """The stage takes no time here, but the caches will be as if it had run."""
        self._untouched.append(stage)

    def launch(self, stage: Stage) -> Generator[simpy.Event, Any, simpy.Event]:
        """Ends when every workgroup has a core. Gives an event for their retirement, with the `Outcome`."""
        work = self.work[stage.trace]
        if stage.trace.workgroups == 0:
            return self.env.event().succeed(outcome_of(work, empty_usage(), empty_log(0), 0, None))
        self._catch_up()
        progress = Progress(self._now_ps()) if self._detail else None
        feed = AddressFeed(work, stage, self.gpu)
        launches = Launches(work, feed, self.gpu.queues, self.gpu.memory_costs, progress)
        is_watched = self.fast_forwards and may_jump(work)
        steady_state = SteadyState(stage, launches, self.gpu, self.cores) if is_watched else None
        handed_out, all_retired = self.cores.distribute(launches, steady_state)

        def close() -> Generator[simpy.Event, Any, Outcome]:
            yield all_retired
            launches.hand_over_services()
            return self._close(launches)

        yield handed_out
        return self.env.process(close())

    def flush(self, last: StageTiming) -> tuple[Flush, int]:
        """Starts writing the LLC back. Gives what that takes, and when it ends.

        Lines have been going back whenever the last stage left time to spare, so only the rest are waited
        for.
        """
        self._catch_up()
        traffic, now_ps = self.gpu.memory.flush(), self._now_ps()
        costs = self.gpu.memory_costs
        slc_ps, dram_ps = round(slc.demand_ps(costs.slc, traffic)), round(dram.demand_ps(costs.dram, traffic))
        if now_ps + max(slc_ps, dram_ps) >= LATEST_PS:
            raise too_long()
        spare_ps = np.maximum(last.end_ps - last.launch_ps - last.outcome.busy_ps, 0)
        demands = [
            (unit, max(ps - int(spare_ps[unit]), 0))
            for unit, ps in ((Unit.SLC, slc_ps), (Unit.DRAM, dram_ps))
        ]
        end_ps = max(
            (int(reserve(self.gpu.queues, 0, unit, now_ps, ps)) for unit, ps in demands if ps), default=now_ps
        )
        lines = traffic[[Traffic.SLC_WRITTEN_BACK, Traffic.LLC_DIRTIED]].tolist()
        return Flush(slc_ps, dram_ps, *(count * self.chip.llc_line_bytes for count in lines)), end_ps

    def warm(self, stages: list[Stage]) -> None:
        self._untouched += stages
        self._catch_up()
        self.gpu.memory.flush()

    def check(self) -> None:
        if self.cores.in_flight:
            raise ReplayError(f"{self.cores.in_flight} threadgroups never retired")
        if not self.gpu.memory.is_consistent():
            raise ReplayError("a dirty line was lost or written back twice")
        self.cores.account_for_idling(self._now_ps())
        for core, account in enumerate(self.gpu.queues.accounts):
            if account["issuing_ps"] + account["stalled_ps"] + account["idle_ps"] != self.env.now:
                raise ReplayError(f"busy, stalled and idle time of core {core} do not add up")

    def _now_ps(self) -> int:
        if self.env.now >= LATEST_PS:
            raise too_long()
        return int(self.env.now)

    def _catch_up(self) -> None:
        """Only the last run of each stage leaves a mark on the caches."""
        if not self._untouched:
            return
        latest: dict[Hashable, Stage] = {identity_of(stage): stage for stage in reversed(self._untouched)}
        spans = [
            LaunchRange(s, 0, s.trace.workgroups, self.work[s.trace].residency.wave)
            for s in reversed(latest.values())
        ]
        requests, _ = last_touches(spans, self.chip.llc_line_bytes, self.gpu.memory.most_lines_kept)
        self.gpu.memory.access(requests & ~(PORT_MASK << PORT_SHIFT), empty_log(0))
        self._untouched.clear()

    def _close(self, launches: Launches) -> Outcome:
        work, usage, feed = launches.work, launches.usage, launches.feed
        # Each stretch's demand is rounded to a picosecond.
        if abs(usage.busy_ps[Unit.ISSUE] - work.issue_ps) > launches.stretches + 1e-9 * work.issue_ps:
            raise ReplayError(
                f"the cores did not issue a {work.trace.kind} stage's instructions exactly once"
            )
        feed.close()
        self.stretches += launches.stretches_served
        self.cache_accesses += feed.requests_fed
        return outcome_of(work, usage, feed.log, int(launches.longest_ps[0]), launches.progress)
