"""What the cores are given for a stage: its threadgroups one by one, or bundles of them."""

import numpy as np

from hwmodels.activity import Unit
from hwmodels.core import Job
from hwmodels.memory_costs import MemoryCosts
from hwmodels.queues import LATEST_PS, Queues, empty_ledger
from hwmodels.requests import Traffic
from sim.errors import SimulationError
from sim.replay.budget import Budget
from sim.replay.bundles import Bundles, needs_bundles
from sim.replay.census import Integers, Reals
from sim.replay.feed import AddressFeed
from sim.replay.pinning import Pinned, bind
from sim.replay.stretch_kernels import NEEDS_PYTHON, RETIRED, Course, advance, launch
from sim.replay.work import StageWork

_PS_PER_DAY = 86_400e12
_UNITS_THAT_CARRY_TRAFFIC = (Unit.L1_FILL, Unit.TEXTURE, Unit.LLC, Unit.SLC, Unit.DRAM)


def too_long() -> SimulationError:
    days = LATEST_PS / _PS_PER_DAY
    return SimulationError(
        f"on this chip the work takes over {days:.0f} days, which is the most that can be timed"
    )


class Launches:
    def __init__(
        self,
        work: StageWork,
        feed: AddressFeed,
        budget: Budget,
        queues: Queues,
        costs: MemoryCosts,
        logs_services: bool,
    ) -> None:
        self._work, self._feed, self._launched = work, feed, 0
        self._bundles = bundles = Bundles(work, feed, budget) if needs_bundles(work, budget) else None
        self._count = bundles.count if bundles else work.workgroups
        self.stretches = bundles.count * bundles.slices if bundles else int(work.phase_weights.sum())
        self.ledger = empty_ledger(self._most_services() if logs_services else 0)
        self._fed_traffic = np.zeros(len(Traffic), np.int64)
        course = Course(
            queues,
            self.ledger,
            costs,
            int(work.launcher),
            min(work.launch_ps, LATEST_PS),
            bundles.loads if bundles else np.ascontiguousarray(work.phase_loads),
            work.unit_phases,
            work.phase_edges,
            bundles.slices if bundles else 0,
            bundles.traffic if bundles else np.zeros((0, len(Traffic))),
            self._fed_traffic,
            np.zeros(len(Unit)),
        )
        self._pinned = Pinned(course)
        self._launch_kernel = bind(launch, self._pinned)
        self._advance_kernel = bind(advance, self._pinned, feed.pinned)

    def job(self) -> Job:
        return Job(self._work.footprint, self._count, self._launch, self._advance)

    def finish(self) -> None:
        """To be called after the last launch."""
        if self._bundles:
            self._bundles.finish()

    def total_traffic(self) -> Reals:
        return self._bundles.total_traffic if self._bundles else self._fed_traffic.astype(np.float64)

    def services(self) -> Integers:
        """A unit, a start and a length for each, if they were logged."""
        return self.ledger.services[: self.ledger.service_count[0]]

    def _most_services(self) -> int:
        """A launch and a residency, and for each stretch one at each unit that the stage can use."""
        used = np.flatnonzero(self._work.phase_loads[:, : len(Unit)].any(axis=0))
        return 2 * self._count + self.stretches * len(
            {*used, self._work.launcher, *_UNITS_THAT_CARRY_TRAFFIC}
        )

    def _launch(self, core: int, seat: int, now_ps: int) -> int:
        number, self._launched = self._launched, self._launched + 1
        if self._bundles:
            self._bundles.prepare(number)
        start_ps = self._launch_kernel(number, core, seat, now_ps)
        if start_ps >= LATEST_PS:
            raise too_long()
        return start_ps

    def _advance(self, seat: int, now_ps: int) -> int:
        end_ps = self._advance_kernel(0, seat, now_ps)
        if end_ps < RETIRED:
            if end_ps == NEEDS_PYTHON:
                self._feed.finish_walk()
                end_ps = self._advance_kernel(1, seat, now_ps)
            if end_ps < 0:
                raise too_long()
        return end_ps
