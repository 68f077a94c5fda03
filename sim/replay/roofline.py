"""A replay reduced to its bounds: the least time that each unit, and latency, allow each stage.

No threadgroup is placed and no cache is simulated. The traffic is taken from a real replay, so the bounds
show cheaply how that replay would answer to a change of rates and latencies. They are no prediction.
"""

from collections import Counter, defaultdict
from collections.abc import Generator
from typing import Any

import numpy as np
import simpy

from hwmodels.activity import Unit
from hwmodels.chip import Chip
from hwmodels.gpu import Gpu
from scenarios.frozen import frozen
from sim.replay.addresses.feed import look_up
from sim.replay.command_buffers import run_trace
from sim.replay.pricing.block_counts import Reals
from sim.replay.pricing.rays import as_run_on
from sim.replay.stages import StageRunner
from sim.replay.stretch_kernels import price
from sim.replay.timing import Flush, StageTiming, Timing
from sim.trace import Stage, StageTrace, Trace

LAST = "last"


@frozen
class Roofline:
    bounds_ps: Reals  # [distinct stage, each Unit and then latency], over all the runs of the stage
    gaps_ps: float  # what the work takes if its stages take no time


def stage_traffic(timing: Timing) -> Reals:
    """[stage, Traffic], in the order of submission."""
    return np.array([timed.outcome.traffic for own in timing.encoders for timed in own])


def stage_times_ps(trace: Trace, timing: Timing) -> Counter[str]:
    """Of all the stages of each kind, with the costs of starting them, and what the LAST encoder adds."""
    times_ps = Counter[str]()
    for encoder, own in zip(trace.encoders, timing.encoders, strict=True):
        for stage, timed in zip(encoder.stages, own, strict=True):
            times_ps[stage.trace.kind.value] += timed.end_ps - timed.start_ps
    *earlier, last = timing.encoders
    start_ps = max([last[0].start_ps, *(timed.end_ps for own in earlier for timed in own)])
    times_ps[LAST] = max(timed.end_ps for timed in last) - start_ps
    return +times_ps


def roofline(trace: Trace, chip: Chip, traffic: Reals, part: str | None = None) -> Roofline:
    """With a `part`, which is a kind of stage or LAST, of those stages alone."""
    trace = as_run_on(trace, chip)
    runner = _InstantRunner(Gpu(chip, None, {}, look_up))
    timing = run_trace(trace, runner)
    stages = [stage.trace for encoder in trace.encoders for stage in encoder.stages]
    first_of_last = len(stages) - len(trace.encoders[-1].stages)
    runs: dict[StageTrace, list[Reals]] = defaultdict(list)
    for number, (stage, own) in enumerate(zip(stages, traffic, strict=True)):
        if part in (None, stage.kind) or (part == LAST and number >= first_of_last):
            runs[stage].append(own)
    bounds = [len(own) * _bounds_ps(runner, stage, np.mean(own, axis=0)) for stage, own in runs.items()]
    gaps_ps = max(timing.frame_ends_ps) if part is None else stage_times_ps(trace, timing)[part]
    return Roofline(np.array(bounds), gaps_ps)


def _bounds_ps(runner: StageRunner, stage: StageTrace, traffic: Reals) -> Reals:
    work = runner.work[stage]
    load = work.stretch_weights @ work.loads_of(slice(None))
    load[work.launcher] += stage.workgroups * work.launch_ps
    load[Unit.TILE_LAUNCH] += stage.workgroups * work.tile_launch_ps
    demands_ps = np.zeros(len(Unit))
    chain_ps = sum(price(runner.gpu.memory_costs, load, traffic, demands_ps))
    workgroups = max(stage.workgroups, 1)
    servers = [1 if unit.is_shared else min(runner.chip.cores, workgroups) for unit in Unit]
    side_by_side = min(runner.chip.cores * work.residency.per_core, workgroups)
    return np.append(demands_ps / servers, chain_ps / side_by_side)


class _InstantRunner(StageRunner):
    def launch(self, stage: Stage) -> Generator[simpy.Event, Any, simpy.Event]:
        """Each stage outlasts its launch, as a real one does, so that work after it has to wait."""
        yield self.env.timeout(0)
        return self.env.timeout(1)

    def flush(self, last: StageTiming) -> tuple[Flush, int]:
        return Flush(), int(self.env.now)

    def warm(self, stages: list[Stage]) -> None:
        """There are no caches to fill."""

    def check(self) -> None:
        """Nothing has run."""
