"""Takes a threadgroup from one event to the next: through the caches, to the queues."""

from enum import IntEnum
from typing import NamedTuple

from hwmodels import gpu
from hwmodels.activity import Unit
from hwmodels.gpu import MemoryCosts
from hwmodels.jit import kernel, load_numba
from hwmodels.memory import arrivals
from hwmodels.memory.requests import Amounts, Traffic
from hwmodels.timing import queues
from hwmodels.timing.distributor import Halt
from hwmodels.timing.queues import LATEST_PS, Integers, Queues, Reals, Usage
from sim.jit import inlined_kernel
from sim.replay.addresses.expansion import Expander
from sim.replay.addresses.feed import Feed, feed_stretches
from sim.replay.pinning import Pointer
from sim.replay.pricing.loads import Load

_UNITS, _DRAM = len(Unit), int(Unit.DRAM)


class Stop(IntEnum):
    """Why the cores' kernel has returned, if not for a `Halt`. No time, core or `Halt` has these values."""

    WAITING = min(Halt) - 1  # for the time of its next event, if it has one
    WORKGROUP_RETIRED = WAITING - 1
    STAGE_RETIRED = WAITING - 2
    NEEDS_FEEDING = WAITING - 3
    PAUSED = WAITING - 4
    TOO_LATE = WAITING - 5


class RunningStage(NamedTuple):
    """A stage on its way through the cores."""

    queues: Queues
    usage: Usage
    costs: MemoryCosts
    launcher: int
    launch_ps: int
    tile_launch_ps: int
    loads: Reals  # [row, Unit or Load]
    load_rows: Integers  # for each stretch
    workgroup_stretches: Integers  # [template, (first, end)]
    stretch_edges: Integers  # where each starts among those of the recording
    traffic: Integers  # so far
    served: Integers  # how many stretches have been, and at how many to pause
    demands_ps: Reals  # room for one stretch's
    longest_ps: Integers  # that one workgroup has been resident


@kernel
def price(costs: MemoryCosts, load: Reals, traffic: Amounts, demands_ps: Reals) -> tuple[float, float]:
    """Fills in a stretch's demand of each unit. Gives the time of its chain of instructions, and of loads."""
    for unit in range(_UNITS):
        demands_ps[unit] = load[unit]
    stored_bytes, atomic_bytes = load[Load.STORED_BYTES.value], load[Load.ATOMIC_BYTES.value]
    gpu.add_traffic(costs, traffic, stored_bytes, atomic_bytes, load[Load.TEXTURE_QUADS.value], demands_ps)
    waits = load[Load.PARAMETER_WAITS.value]
    if waits:
        demands_ps[Unit.PARAMETER_READ.value] += waits * gpu.read_ps(costs, traffic)
    wait_ps = gpu.wait_ps(costs, traffic, load[Load.LOAD_ROUNDS.value]) + load[Load.STACK_WAIT_PS.value]
    return load[Load.DEPENDENCY_PS.value], wait_ps


load_numba()


@inlined_kernel
def launch(stages: Pointer[RunningStage], number: int, core: int, place: int, now_ps: int) -> int:
    stage = stages[0]
    slot = stage.queues.slots[place]
    slot.core, slot.workgroup, slot.start_ps, slot.stretches = core, number, now_ps, 0
    if stage.tile_launch_ps:
        queues.launch(stage.queues, stage.usage, slot, Unit.TILE_LAUNCH.value, stage.tile_launch_ps, now_ps)
    return queues.launch(stage.queues, stage.usage, slot, stage.launcher, stage.launch_ps, now_ps)


@inlined_kernel
def advance(
    stages: Pointer[RunningStage],
    expanders: Pointer[Expander],
    feeds: Pointer[Feed],
    is_fed: int,
    place: int,
    now_ps: int,
) -> int:
    """Gives the end of the slot's next stretch, or a `Stop`. One that asks for Python has changed nothing."""
    stage, feed = stages[0], feeds[0]
    slot = stage.queues.slots[place]
    template = expanders[0].sample.templates[slot.workgroup]
    stretch = stage.workgroup_stretches[template, 0] + slot.stretches
    if stretch == stage.workgroup_stretches[template, 1]:
        queues.wake(stage.queues, stage.usage, slot, now_ps)
        queues.retire(stage.queues, stage.usage, slot, now_ps)
        stage.longest_ps[0] = max(stage.longest_ps[0], now_ps - slot.start_ps)
        return Stop.WORKGROUP_RETIRED.value
    if stage.served[0] == stage.served[1]:
        return Stop.PAUSED.value
    if feed.is_compiled:
        first, end = stage.stretch_edges[stretch], stage.stretch_edges[stretch + 1]
        feed_stretches(expanders, feed, slot.workgroup, first, end, slot.core)
    elif not is_fed:
        return Stop.NEEDS_FEEDING.value
    queues.wake(stage.queues, stage.usage, slot, now_ps)
    chain_ps = price(stage.costs, stage.loads[stage.load_rows[stretch]], feed.log.recent, stage.demands_ps)
    end_ps = queues.serve(stage.queues, stage.usage, slot, stage.demands_ps, chain_ps, now_ps)
    has_fetched = feed.log.recent[Traffic.SLC_MISSES.value] > 0
    shared_ps = arrivals.close_batch(feed.levels.arrivals, stage.queues.free_at_ps[-1, _DRAM] * has_fetched)
    if shared_ps > end_ps:
        end_ps, slot.cause = shared_ps, _DRAM
    for column in range(len(feed.log.recent)):
        stage.traffic[column] += feed.log.recent[column]
        feed.log.recent[column] = 0
    stage.served[0] += 1
    return end_ps if end_ps < LATEST_PS else Stop.TOO_LATE.value
