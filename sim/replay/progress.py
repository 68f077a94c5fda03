"""When each unit worked for a stage, from the log of its services."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hwmodels.activity import RESIDENCY
from sim.replay.census import Integers, Reals

_PARTS = 512
_MOST_SERVICES_KEPT = 2000


class Progress:
    """How much of each unit's work for the stage was done, as time went on."""

    def __init__(self, services: Integers, duration_ps: int) -> None:
        """Each service is a unit, a start since the stage's launch, and a length."""
        self._duration_ps = duration_ps
        # Most short stages are never asked about. For a long one, the answer is smaller than its services.
        self._done: Callable[[], NDArray[np.float32]] = partial(_done_by_step, services, duration_ps)
        if len(services) > _MOST_SERVICES_KEPT:
            self._done = self._done().view

    def at(self, times_ps: Reals) -> Reals:
        """A row for each of these times since the launch."""
        places = np.clip(times_ps * (_PARTS / max(self._duration_ps, 1)), 0, _PARTS)
        before, done = np.minimum(places.astype(np.int64), _PARTS - 1), self._done()
        earlier, later = done[before].astype(np.float64), done[before + 1]
        return np.asarray(earlier + (later - earlier) * (places - before)[:, None])


def _done_by_step(services: Integers, duration_ps: int) -> NDArray[np.float32]:
    """[step, Unit or RESIDENCY], from 0 to 1, at even steps from the stage's launch to its end."""
    units, starts_ps, lengths_ps = services.T
    scale = _PARTS / max(duration_ps, 1)
    starts = starts_ps.astype(np.float64) * scale
    served = _time_since(units, starts) - _time_since(units, starts + lengths_ps * scale)
    # A unit that had no work may still carry an amount. That follows the stage's threadgroups.
    has_work = np.bincount(units, lengths_ps, RESIDENCY + 1) > 0
    fallback = served[:, RESIDENCY] if has_work[RESIDENCY] else np.arange(_PARTS + 1)
    served = np.where(has_work, served, fallback[:, None])
    return np.asarray(served / served[-1], np.float32)


def _time_since(units: Integers, times: Reals) -> Reals:
    """[step, unit]: the time from each of the unit's `times` that lies before the step, summed."""
    cells = np.clip(np.ceil(times), 0, _PARTS).astype(np.int64) * (RESIDENCY + 1) + units
    counts, sums = (
        np.bincount(cells, weights, (_PARTS + 1) * (RESIDENCY + 1)).reshape(_PARTS + 1, -1).cumsum(axis=0)
        for weights in (None, times)
    )
    return np.asarray(counts * np.arange(_PARTS + 1)[:, None] - sums)
