"""Splits a unit's busy time among the kinds of work that it does."""

from typing import NamedTuple

import numpy as np

from hwmodels.activity import Activity, Unit
from hwmodels.block import Price, Stretches
from hwmodels.chip import Chip
from hwmodels.core import tile_memory
from hwmodels.gpu import ACTIVITIES, stretch_cycles
from hwmodels.operations import OperationClass
from sim.memo import while_alive
from sim.replay.attribution.runs import Runs
from sim.replay.attribution.totals import totals_of
from sim.replay.pricing.batches import Batch
from sim.replay.pricing.block_counts import Reals
from sim.trace import SEGMENT_BYTES, Table, Tally, record

_Class = OperationClass
_TALLIES = record(**{tally.name.lower(): "f8" for tally in Tally})
UNIT_OF_ACTIVITY = np.array([ACTIVITIES[activity][0] for activity in Activity])
_OWN_TALLIES = {activity: [Tally[name.upper()] for name in own[1:]] for activity, own in ACTIVITIES.items()}
_TILE_CLASSES = {
    Activity.TILE_LOAD: (_Class.THREADGROUP_LOAD, _Class.IMAGEBLOCK_LOAD),
    Activity.TILE_STORE: (_Class.THREADGROUP_STORE, _Class.IMAGEBLOCK_STORE),
}
# The units whose activities are all listed, so that they add up to it.
_PORTS = {unit: np.flatnonzero(unit == UNIT_OF_ACTIVITY) for unit in (Unit.L1, Unit.TILE_MEMORY)}


class Activities(NamedTuple):
    """[row, Activity]"""

    useful_ps: Reals
    # At a port, each kind of access also waits while the others are served. So the kind that takes most of
    # the unit's time is held for all of it, and the others for less, in proportion.
    held_ps: Reals


class _Demands(NamedTuple):
    """One for each row of a batch and each activity, as if it were a stretch that did nothing else."""

    priced: Reals
    tallies: Table
    efficiency: Reals  # [row, Activity]: the share of its work that conflicts and stray bytes leave


def split_activities(runs: Runs, busy_ps: Reals, useful_ps: Reals, chip: Chip) -> Activities:
    """Also lowers the ports' `useful_ps` to their activities'."""
    demands, rows = _demands_of(runs.work.batch), runs.rows
    cycles = stretch_cycles(chip, Stretches(demands.priced, demands.tallies))
    own_ps = (
        cycles[rows[:, None] * len(Activity) + np.arange(len(Activity)), UNIT_OF_ACTIVITY] * chip.cycle_ps
    )
    served_ps = np.maximum(busy_ps - runs.work.interference_ps[rows], 0)
    # The rest of the L1's time goes to private arrays and spills.
    own_ps[:, Activity.STACK] = np.maximum(served_ps[:, Unit.L1] - own_ps[:, _PORTS[Unit.L1]].sum(axis=1), 0)
    held_ps, efficiency, tiled = own_ps.copy(), demands.efficiency[rows], list(_TILE_CLASSES)
    efficiency[:, tiled] = tile_memory.useful_share(chip, efficiency[:, tiled])
    for unit, activities in _PORTS.items():
        parts, whole_ps = own_ps[:, activities], busy_ps[:, unit, None]
        held_ps[:, activities] = whole_ps * _fraction(parts, parts.max(axis=1, keepdims=True))
        own_ps[:, activities] = served_ps[:, unit, None] * _fraction(parts, parts.sum(axis=1, keepdims=True))
        useful_ps[:, unit] = (own_ps * efficiency)[:, activities].sum(axis=1)
    return Activities(np.minimum(own_ps * efficiency, busy_ps[:, UNIT_OF_ACTIVITY]), held_ps)


def _fraction(part: Reals, whole: Reals) -> Reals:
    return np.asarray(part / np.where(whole > 0, whole, 1))


@while_alive
def _demands_of(batch: Batch) -> _Demands:
    totals, shape = totals_of(batch), (batch.rows, len(Activity))
    tallies, efficiency = np.zeros((*shape, len(Tally))), np.ones(shape)
    for activity, own in _OWN_TALLIES.items():
        tallies[:, activity, own] = totals.tallies[:, own]
    for activity in (Activity.BUFFER_READ, Activity.BUFFER_WRITE):
        segments, moved_bytes = totals.tallies[:, _OWN_TALLIES[activity]].T
        efficiency[:, activity] = _fraction(moved_bytes, segments * SEGMENT_BYTES)
    for activity, (threadgroup, imageblock) in _TILE_CLASSES.items():
        passes = totals.passes[:, threadgroup] + totals.instructions[:, imageblock]
        lost = totals.passes[:, threadgroup] - totals.fewest_passes[:, threadgroup]
        tallies[:, activity, Tally.TILE_PASSES] = passes
        tallies[:, activity, Tally.TILE_LOST_PASSES] = lost
        # Blending loads a colour and stores it.
        tallies[:, activity, Tally.QUADS_BLENDED] = totals.tallies[:, Tally.QUADS_BLENDED] / 2
        efficiency[:, activity] -= _fraction(lost, passes)
    atomic = _Class.THREADGROUP_ATOMIC
    efficiency[:, Activity.TILE_ATOMIC] = _fraction(totals.fewest_passes[:, atomic], totals.passes[:, atomic])
    priced = np.zeros((*shape, max(Price) + 1))
    priced[:, Activity.TILE_ATOMIC, Price.TILE_ATOMICS] = totals.instructions[:, atomic]
    named = tallies.ravel().view(_TALLIES)
    return _Demands(priced.reshape(-1, priced.shape[2]), named, efficiency)
