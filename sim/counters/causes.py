"""What the time went on. The top limiter names the busiest unit, even if that is idle most of the time.

A stage's start is laid to launches and waits. The rest goes to its busiest unit if that is near its limit.
If not, a tail in which a few long threadgroups run alone is set apart, and what is left goes to the
commonest reason why the cores issued nothing.
"""

from collections.abc import Sequence
from enum import IntEnum, auto

import numpy as np

from hwmodels.activity import DEPENDENCY_STALL, MEMORY_LATENCY_STALL, Unit
from hwmodels.chip import Chip
from sim.counters.amounts import FIRST_STALL, TimedStage, columns_of
from sim.counters.catalog.terms import Block
from sim.counters.tables.rows import Row
from sim.replay.pricing.block_counts import Reals

_NEAR_LIMIT = 0.7
# A stage that queues at a unit, and uses it for less of its time than this, waits for the others beside it.
_OWN_QUEUE = 0.5
_IS_SHARED = np.array([unit.is_shared for unit in Unit])


class Cause(IntEnum):
    LIMITER = 0
    MEMORY_LATENCY = auto()
    DEPENDENT_CHAIN = auto()
    LONG_THREADGROUP = auto()
    FEW_THREADGROUPS = auto()
    LAUNCHES = auto()
    WAITS = auto()


def cause_times_ps(stages: Sequence[TimedStage], chip: Chip) -> tuple[Reals, list[Reals]]:
    """[stage, Cause], and for each stage [command, Cause]. They add up to its share of the busy time."""
    counts = [len(own.amounts) for own in stages]
    ends = np.cumsum(counts)
    busy = columns_of(Block.BUSY_PS)
    busy_ps = np.concatenate([own.amounts[:, busy] for own in stages])
    busy_ps[ends - 1] += [own.flushed[busy] for own in stages]
    stalled_ps = np.concatenate([own.amounts[:, FIRST_STALL:] for own in stages])
    parts = np.concatenate([own.time_shares for own in stages])
    spans = np.array([_span(own) for own in stages], np.float64)
    wholes_ps = (np.add.reduceat(each, ends - counts) for each in (busy_ps, stalled_ps))
    of_commands = _divide(chip, np.repeat(spans, counts, axis=0), parts, busy_ps, stalled_ps)
    return _divide(chip, spans, np.ones(len(stages)), *wholes_ps), np.split(of_commands, ends[:-1])


def top_causes(times_ps: Reals) -> list[Row]:
    """From rows of [Cause]. The units are named only if they have half of the time."""
    shares = times_ps / np.maximum(times_ps.sum(axis=1, keepdims=True), 1e-9)
    shares[shares[:, Cause.LIMITER] < 0.5, Cause.LIMITER] = 0
    columns = shares.argmax(axis=1), shares.max(axis=1), shares[:, [Cause.LAUNCHES, Cause.WAITS]].sum(axis=1)
    return [
        {
            "top_cause": Cause(top).name.lower(),
            "top_cause_percent": 100 * share,
            "overhead_percent": 100 * overhead,
        }
        if share
        else {}
        for top, share, overhead in zip(*(column.tolist() for column in columns), strict=True)
    ]


def _span(own: TimedStage) -> tuple[float, ...]:
    timed, lives = own.timed, own.timed.outcome.lifetimes
    return (
        *(own.share_ps, timed.launch_ps - timed.start_ps, timed.waited_ps, timed.end_ps - timed.launch_ps),
        *(timed.draws_ps, own.stage.trace.workgroups, lives.longest_ps - lives.mean_ps, lives.even_ps),
    )


def _divide(chip: Chip, spans: Reals, parts: Reals, busy_ps: Reals, stalled_ps: Reals) -> Reals:
    """Each row has such a part of its stage's time."""
    share_ps, start_ps, waited_ps, running_ps, draws_ps, workgroups, excess_ps, even_ps = spans.T
    own = share_ps / np.maximum(start_ps + running_ps, 1)  # under 1 where stages overlap
    loads = busy_ps / np.where(_IS_SHARED, 1, chip.cores) / np.maximum(running_ps * parts, 1)[:, None]
    load = loads.max(axis=1)
    is_limited = load >= _NEAR_LIMIT
    is_launching = draws_ps >= _NEAR_LIMIT * running_ps
    tail_ps = np.minimum(excess_ps, running_ps - np.maximum(even_ps, load * running_ps))
    tail_ps = np.where(is_limited | is_launching, 0, np.maximum(tail_ps, 0))

    memory_ps, chain_ps = stalled_ps[:, MEMORY_LATENCY_STALL], stalled_ps[:, DEPENDENCY_STALL]
    is_queueing = stalled_ps[:, : len(Unit)].sum(axis=1) >= np.maximum(memory_ps, chain_ps)
    # The core with most workgroups sets the time.
    crowding = np.ceil(workgroups / chip.cores) * chip.cores / np.maximum(workgroups, 1)
    reasons = {
        Cause.LIMITER: is_limited,
        Cause.LAUNCHES: is_launching,
        Cause.FEW_THREADGROUPS: (crowding > 1.5)
        & (loads[:, ~_IS_SHARED].max(axis=1) * crowding >= _NEAR_LIMIT),
        Cause.MEMORY_LATENCY: ~is_queueing & (memory_ps > chain_ps),
        Cause.DEPENDENT_CHAIN: ~is_queueing,
        Cause.WAITS: (own < _NEAR_LIMIT) & (load < _OWN_QUEUE * own),
    }
    times_ps = np.zeros((len(spans), len(Cause)))
    times_ps[:, Cause.LAUNCHES], times_ps[:, Cause.WAITS] = start_ps - waited_ps, waited_ps
    times_ps[:, Cause.LONG_THREADGROUP] = tail_ps
    causes = np.select(list(reasons.values()), list(reasons), Cause.LIMITER)
    times_ps[np.arange(len(spans)), causes] += running_ps - tail_ps
    return np.asarray(times_ps * (own * parts)[:, None])
