"""Takes a threadgroup from one event to the next, in one call: through the caches, to the queues."""

from typing import Any, NamedTuple

from hwmodels import memory_costs, queues
from hwmodels.activity import Unit
from hwmodels.jit import formula
from hwmodels.memory_costs import Amounts, MemoryCosts
from hwmodels.queues import LATEST_PS, Integers, Ledger, Queues, Reals
from sim.jit import entry_kernel, inlined_kernel
from sim.replay.expansion import template_of
from sim.replay.feed_kernels import Feed, feed_stretches
from sim.replay.loads import Load
from sim.replay.pinning import Pointer

# What `advance` gives in the place of a time.
RETIRED, NEEDS_PYTHON, TOO_LATE = -1, -2, -3
_UNITS = len(Unit)


class Course(NamedTuple):
    """A stage on its way through the cores. Its launches are threadgroups, or else all bundles."""

    queues: Queues
    ledger: Ledger
    costs: MemoryCosts
    launcher: int
    launch_ps: int
    loads: Reals  # [phase or bundle, Unit or Load]
    unit_phases: Integers
    phase_edges: Integers
    bundle_slices: int  # 0 without bundles
    bundle_traffic: Reals  # of one slice
    fed_traffic: Integers  # of all the phases so far
    demands_ps: Reals  # room for one stretch's


@formula
def price(costs: MemoryCosts, load: Reals, traffic: Amounts, demands_ps: Reals) -> tuple[float, float]:
    """Fills in a stretch's demand of each unit. Gives the time of its chain of instructions, and of loads."""
    for unit in range(_UNITS):
        demands_ps[unit] = load[unit]
    (
        demands_ps[Unit.L1_FILL.value],
        demands_ps[Unit.LLC.value],
        demands_ps[Unit.SLC.value],
        demands_ps[Unit.DRAM.value],
    ) = memory_costs.demands_ps(costs, traffic, load[Load.STORED_BYTES.value], load[Load.ATOMIC_BYTES.value])
    quads = load[Load.TEXTURE_QUADS.value]
    if quads:
        demands_ps[Unit.TEXTURE.value] += memory_costs.texture_stall_ps(costs, traffic, quads)
    return load[Load.DEPENDENCY_PS.value], memory_costs.wait_ps(costs, traffic, load[Load.LOAD_ROUNDS.value])


@inlined_kernel
def _serve(course: Course, seat: Any, row: int, traffic: Amounts, now_ps: int) -> int:
    chain_ps = price(course.costs, course.loads[row], traffic, course.demands_ps)
    end_ps = queues.serve(course.queues, course.ledger, seat, course.demands_ps, chain_ps, now_ps)
    return end_ps if end_ps < LATEST_PS else TOO_LATE


@entry_kernel(allocates=False)
def launch(courses: Pointer[Course], number: int, core: int, place: int, now_ps: int) -> int:
    course = courses[0]
    seat = course.queues.seats[place]
    seat.core, seat.launch = core, number
    return queues.launch(course.queues, course.ledger, seat, course.launcher, course.launch_ps, now_ps)


@entry_kernel(allocates=False)
def advance(courses: Pointer[Course], feeds: Pointer[Feed], is_fed: int, place: int, now_ps: int) -> int:
    """Gives the end of the seat's next stretch. On NEEDS_PYTHON, finish the walk and call with `is_fed`."""
    course, feed = courses[0], feeds[0]
    seat = course.queues.seats[place]
    if not is_fed:
        queues.wake(course.queues, course.ledger, seat, now_ps)
    if course.bundle_slices:
        if seat.stretches < course.bundle_slices:
            return _serve(course, seat, seat.launch, course.bundle_traffic[seat.launch], now_ps)
    else:
        template = template_of(feed.sample, seat.launch)[0]
        first, edges = course.unit_phases[template, 0], course.phase_edges
        phase = first + seat.stretches
        if phase < course.unit_phases[template, 1]:
            start, end = edges[phase] - edges[first], edges[phase + 1] - edges[first]
            if not (is_fed or feed_stretches(feeds, seat.launch, start, end, seat.core)):
                return NEEDS_PYTHON
            end_ps = _serve(course, seat, phase, feed.recent, now_ps)
            for column in range(len(feed.recent)):
                course.fed_traffic[column] += feed.recent[column]
                feed.recent[column] = 0
            return end_ps
    queues.retire(course.queues, course.ledger, seat, now_ps)
    return RETIRED
