"""Times a trace on one chip."""

from collections.abc import Mapping

from hwmodels.chip import Chip
from hwmodels.memory_level import MemoryLevel
from hwmodels.scheduler import SCHEDULERS, Scheduler
from sim.execute.trace import Trace
from sim.replay.gpu import Gpu
from sim.replay.queue import CommandQueues
from sim.replay.timing import Timing
from sim.replay.warm_up import compile_kernels

__all__ = ["Timing", "compile_kernels", "replay"]


def replay(
    trace: Trace,
    chip: Chip,
    scheduler: type[Scheduler] | None = None,
    memory_levels: Mapping[str, type[MemoryLevel]] | None = None,
) -> Timing:
    """`scheduler` and `memory_levels` ("llc", "slc") put a user's classes in the place of the chip's own."""
    return CommandQueues(
        trace, Gpu(trace, chip, scheduler or SCHEDULERS[chip.scheduler], memory_levels or {})
    ).run()
