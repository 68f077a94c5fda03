"""Splits a unit's busy time among the kinds of work that it does."""

from dataclasses import dataclass

import numpy as np

from hwmodels.activity import Duty, Unit
from hwmodels.chip import Chip
from hwmodels.operations import OperationClass
from sim.memo import while_alive
from sim.replay.census import Reals
from sim.replay.pricing import Price
from sim.replay.totals import totals_of
from sim.replay.work import unit_cycles
from sim.trace import SEGMENT_BYTES, StageTrace, Table, Tally, record

_Class = OperationClass
_TALLIES = record(**{tally.name.lower(): "f8" for tally in Tally})
# The unit of each duty, and the tallies that are wholly its work.
_DUTIES = {
    Duty.BUFFER_READ: (Unit.L1, Tally.LOAD_SEGMENTS, Tally.LOADED_BYTES),
    Duty.BUFFER_WRITE: (Unit.L1, Tally.STORE_SEGMENTS, Tally.STORED_BYTES),
    Duty.STACK: (Unit.L1,),
    Duty.TILE_LOAD: (Unit.TILE_MEMORY,),
    Duty.TILE_STORE: (Unit.TILE_MEMORY,),
    Duty.TILE_ATOMIC: (Unit.TILE_MEMORY, Tally.TILE_ATOMIC_PASSES),
    Duty.FILTERING: (Unit.TEXTURE, Tally.TEXTURE_PASSES, Tally.TEXTURE_PASSES_64, Tally.TEXTURE_PASSES_128),
    Duty.CULLING: (Unit.TILER, Tally.PRIMITIVES_ASSEMBLED),
    Duty.BINNING: (Unit.TILER, Tally.PRIMITIVES_BINNED),
    Duty.LISTING: (Unit.TILER, Tally.TILE_ENTRIES),
    Duty.SETTING_UP: (Unit.RASTERIZER, Tally.PRIMITIVES_RASTERIZED),
    Duty.COVERING: (Unit.RASTERIZER, Tally.QUADS_RASTERIZED),
}
UNIT_OF_DUTY = np.array([_DUTIES[duty][0] for duty in Duty])
_TILE_CLASSES = {
    Duty.TILE_LOAD: (_Class.THREADGROUP_LOAD, _Class.IMAGEBLOCK_LOAD),
    Duty.TILE_STORE: (_Class.THREADGROUP_STORE, _Class.IMAGEBLOCK_STORE),
}
# The units whose duties are all listed, so that they add up to it.
_PORTS = {unit: np.flatnonzero(unit == UNIT_OF_DUTY) for unit in (Unit.L1, Unit.TILE_MEMORY)}


@dataclass(frozen=True)
class Duties:
    """[command, Duty]"""

    useful_ps: Reals
    # At a port, each kind of access also waits while the others are served. So the kind that takes most of
    # the unit's time is held for all of it, and the others for less, in proportion.
    held_ps: Reals


@dataclass(frozen=True)
class _Demands:
    """A row for each command and duty, as if it were a stretch that did nothing else."""

    priced: Reals
    tallies: Table
    efficiency: Reals  # [command, Duty]: the share of its time that conflicts and stray bytes leave


def split_duties(trace: StageTrace, busy_ps: Reals, useful_ps: Reals, chip: Chip) -> Duties:
    """Also lowers the ports' `useful_ps` to that of their duties."""
    demands = _demands_of(trace)
    cycles = unit_cycles(demands.priced, demands.tallies, 0, chip).reshape(len(busy_ps), len(Duty), -1)
    own_ps = cycles[:, np.arange(len(Duty)), UNIT_OF_DUTY] * chip.cycle_ps
    # The rest of the L1's time goes to private arrays and spills.
    own_ps[:, Duty.STACK] = np.maximum(busy_ps[:, Unit.L1] - own_ps[:, _PORTS[Unit.L1]].sum(axis=1), 0)
    held_ps = own_ps.copy()
    for unit, duties in _PORTS.items():
        parts, whole_ps = own_ps[:, duties], busy_ps[:, unit, None]
        held_ps[:, duties] = whole_ps * _fraction(parts, parts.max(axis=1, keepdims=True))
        own_ps[:, duties] = whole_ps * _fraction(parts, parts.sum(axis=1, keepdims=True))
        useful_ps[:, unit] = (own_ps * demands.efficiency)[:, duties].sum(axis=1)
    return Duties(np.minimum(own_ps * demands.efficiency, busy_ps[:, UNIT_OF_DUTY]), held_ps)


def _fraction(part: Reals, whole: Reals) -> Reals:
    return np.asarray(part / np.where(whole > 0, whole, 1))


@while_alive
def _demands_of(trace: StageTrace) -> _Demands:
    totals, shape = totals_of(trace), (len(trace.programs), len(Duty))
    tallies, efficiency = np.zeros((*shape, len(Tally))), np.ones(shape)
    for duty, (_, *own) in _DUTIES.items():
        tallies[:, duty, own] = totals.tallies[:, own]
    for duty in (Duty.BUFFER_READ, Duty.BUFFER_WRITE):
        segments, moved_bytes = totals.tallies[:, _DUTIES[duty][1:]].T
        efficiency[:, duty] = _fraction(moved_bytes, segments * SEGMENT_BYTES)
    for duty, (threadgroup, imageblock) in _TILE_CLASSES.items():
        passes = totals.passes[:, threadgroup] + totals.instructions[:, imageblock]
        lost = totals.passes[:, threadgroup] - totals.fewest_passes[:, threadgroup]
        tallies[:, duty, Tally.TILE_PASSES] = passes
        # Blending loads a colour and stores it.
        tallies[:, duty, Tally.QUADS_BLENDED] = totals.tallies[:, Tally.QUADS_BLENDED] / 2
        efficiency[:, duty] -= _fraction(lost, passes)
    atomic = _Class.THREADGROUP_ATOMIC
    efficiency[:, Duty.TILE_ATOMIC] = _fraction(totals.fewest_passes[:, atomic], totals.passes[:, atomic])
    priced = np.zeros((*shape, max(Price) + 1))
    priced[:, Duty.TILE_ATOMIC, Price.TILE_ATOMICS] = totals.instructions[:, atomic]
    named = tallies.ravel().view(_TALLIES)
    return _Demands(priced.reshape(-1, priced.shape[2]), named, efficiency)
