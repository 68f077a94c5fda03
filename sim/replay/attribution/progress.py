"""When each unit worked for a stage, from the log of its services."""

import numpy as np
from numpy.typing import NDArray

from hwmodels.activity import RESIDENCY
from sim.replay.pricing.block_counts import Integers, Reals

_PARTS = 1024
_MOST_SERVICES_KEPT = 2000


class Progress:
    """How much of each unit's work for the stage was done, as time went on."""

    def __init__(self, launch_ps: int) -> None:
        self._launch_ps = launch_ps
        # Most short stages are never asked about. For a long one, the table is smaller than its services.
        self._services = np.zeros((0, 3), np.int64)
        self._step_ps = 1
        self._served_ps: NDArray[np.float32] | None = None  # [step, Unit or RESIDENCY], since the launch

    def add_services(self, services: Integers) -> None:
        """Each is a unit, a start and a length."""
        self._services = np.concatenate([self._services, services])
        if len(self._services) > _MOST_SERVICES_KEPT:
            self._table()

    def add_evenly(self, start_ps: int, length_ps: int, busy_ps: Reals) -> None:
        table = self._table(until_ps=start_ps + length_ps)
        done = np.clip((np.arange(_PARTS + 1) * self._step_ps + self._launch_ps - start_ps) / length_ps, 0, 1)
        self._served_ps = np.asarray(table + np.outer(done, busy_ps), np.float32)

    def at(self, times_ps: Reals, duration_ps: int) -> Reals:
        """A row for each of these times since the launch, from 0 to 1."""
        served_ps = self._table()
        times_ps = np.append(np.clip(times_ps, 0, duration_ps), duration_ps)
        places = np.minimum(times_ps / self._step_ps, _PARTS)
        before = np.minimum(places.astype(np.int64), _PARTS - 1)
        earlier_ps, later_ps = served_ps[[before, before + 1]].astype(np.float64)
        done = earlier_ps + (later_ps - earlier_ps) * (places - before)[:, None]
        # A unit that had no work may still carry an amount. That follows the stage's threadgroups.
        has_work = done[-1] > 0
        fallback = done[:, RESIDENCY] if has_work[RESIDENCY] else times_ps
        done = np.where(has_work, done, fallback[:, None])
        return np.asarray(done[:-1] / np.maximum(done[-1], 1))

    def _table(self, until_ps: int = 0) -> NDArray[np.float32]:
        """Takes in the services that are not in it yet. Its step doubles until it reaches past them."""
        units, starts_ps, lengths_ps = self._services.T
        needed_ps = (starts_ps + lengths_ps).max(initial=until_ps) - self._launch_ps
        while self._step_ps * _PARTS < needed_ps:
            self._step_ps *= 2
            if self._served_ps is not None:
                self._served_ps = self._served_ps[np.minimum(2 * np.arange(_PARTS + 1), _PARTS)]
        if self._served_ps is None or len(units):
            starts = (starts_ps - self._launch_ps) / self._step_ps
            served_ps = _served(units, starts, starts + lengths_ps / self._step_ps) * self._step_ps
            served_ps += 0 if self._served_ps is None else self._served_ps
            self._served_ps, self._services = served_ps.astype(np.float32), self._services[:0].copy()
        return self._served_ps


def _served(units: Integers, starts: Reals, ends: Reals) -> Reals:
    """[step, unit]: the time from each of the unit's starts before the step, less that from each end."""
    times, signs = np.array([starts, ends]), np.repeat([1.0, -1.0], len(units))
    cells = np.clip(np.ceil(times), 0, _PARTS).astype(np.int64) * (RESIDENCY + 1) + units
    counts, sums = (
        np.bincount(cells.ravel(), weights, (_PARTS + 1) * (RESIDENCY + 1))
        .reshape(_PARTS + 1, -1)
        .cumsum(axis=0)
        for weights in (signs, signs * times.ravel())
    )
    return np.asarray(counts * np.arange(_PARTS + 1.0)[:, None] - sums)
