"""What the cores are given for a stage, and what they leave in it."""

import numpy as np

from hwmodels.activity import Unit
from hwmodels.gpu import MemoryCosts
from hwmodels.memory.requests import Traffic
from hwmodels.timing.queues import LATEST_PS, Queues, empty_usage
from sim.errors import SimulationError
from sim.progress import report_progress
from sim.replay.addresses.feed import AddressFeed
from sim.replay.attribution.progress import Progress
from sim.replay.pinning import Pinned
from sim.replay.pricing.work import StageWork
from sim.replay.stretch_kernels import RunningStage

_PS_PER_DAY = 86_400e12
_STRETCHES_BETWEEN_PAUSES = 1 << 14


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
        queues: Queues,
        costs: MemoryCosts,
        progress: Progress | None,
    ) -> None:
        self.work, self.feed, self.progress, self._slots = work, feed, progress, queues.slots
        self.stretches, self.stretches_skipped = int(work.stretch_weights.sum()), 0
        # Between pauses: a service at each unit for each stretch, and three for each workgroup.
        most_services = (
            min(self.stretches, _STRETCHES_BETWEEN_PAUSES) * (len(Unit) + 3) + 3 * work.residency.wave
        )
        self.usage = empty_usage(most_services if progress else 0)
        self.traffic, self._served = (
            np.zeros(len(Traffic), np.int64),
            np.array([0, _STRETCHES_BETWEEN_PAUSES]),
        )
        self.longest_ps = np.zeros(1, np.int64)
        stage = Pinned(
            RunningStage(
                queues,
                self.usage,
                costs,
                int(work.launcher),
                work.launch_ps,
                work.tile_launch_ps,
                work.loads,
                work.load_rows,
                work.workgroup_stretches,
                work.stretch_edges,
                self.traffic,
                self._served,
                np.zeros(len(Unit)),
                self.longest_ps,
            )
        )
        self.pinned = stage, *feed.pinned

    @property
    def stretches_served(self) -> int:
        return int(self._served[0])

    def hand_over_services(self) -> None:
        if self.progress:
            self.progress.add_services(self.usage.services[: self.usage.service_count[0]])
            self.usage.service_count[0] = 0

    def pause(self) -> None:
        self._served[1] += _STRETCHES_BETWEEN_PAUSES
        self.hand_over_services()
        done = (self.stretches_served + self.stretches_skipped) / self.stretches
        report_progress(f"Timing a {self.work.trace.kind} stage", done)

    def feed_in_python(self, slot: int) -> None:
        core, workgroup, done = self._slots[["core", "workgroup", "stretches"]][slot].tolist()
        stretch = self.work.workgroup_stretches[self.work.trace.sample.templates[workgroup], 0] + done
        self.feed.feed_in_python(workgroup, range(*self.work.stretch_edges[stretch : stretch + 2]), core)
