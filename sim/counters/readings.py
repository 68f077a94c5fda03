"""Works out the whole catalogue of counters, for many rows at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hwmodels.activity import STALLS, Unit
from hwmodels.chip import PS_PER_NS, SIMD_WIDTH, Chip
from sim.counters.amounts import FIRST_COLUMNS, FIRST_STALL
from sim.counters.catalog import LIMITERS, MODELLED
from sim.counters.catalog.limiters import PIPE_WAIT, UNIT_NAMES
from sim.counters.catalog.terms import Sum, Whole, column_of
from sim.counters.tables.rows import Row
from sim.replay.pricing.block_counts import Reals, sum_rows
from sim.trace import StageKind

NAMES = [entry.counter for entry in MODELLED]
RATES = np.flatnonzero([entry.is_rate for entry in MODELLED])
_KINDS = {kind: number for number, kind in enumerate(StageKind)}
_STALL_NAMES = [UNIT_NAMES[cause] if isinstance(cause, Unit) else cause.value for cause in STALLS]

# Each distinct sum is worked out once. The stalls follow them, and then the wholes.
_SUMS = list(dict.fromkeys(s for entry in MODELLED for s in (entry.part, entry.whole) if isinstance(s, Sum)))
_PLACES: dict[object, int] = {own: place for place, own in enumerate(_SUMS)}
_PLACES |= {whole: len(_SUMS) + len(STALLS) + whole for whole in Whole}
_TERMS = [term for own in _SUMS for term in own.terms]
_TERM_COLUMNS = np.array([FIRST_COLUMNS[term.block] + term.member for term in _TERMS])
_TERM_WEIGHTS = np.array([[term.weight * (term.kind in (None, kind)) for term in _TERMS] for kind in _KINDS])
_SUM_OF_TERM = np.repeat(np.arange(len(_SUMS)), [len(own.terms) for own in _SUMS])
_ROWS_AT_A_TIME = 128  # so many stay in the host's cache
_PARTS = np.array([_PLACES[entry.part] for entry in MODELLED])
_WHOLES = np.array([_PLACES[entry.whole] for entry in MODELLED])
_SCALES = np.array([entry.scale for entry in MODELLED])
_TOTALS = np.flatnonzero(_PLACES[Whole.ONE] == _WHOLES)
_CEILINGS = np.array([100 if entry.unit == "%" else np.inf for entry in MODELLED])
_LIMITERS = np.array([NAMES.index(name) for name in LIMITERS])
_UNIT_LIMITERS = np.array([LIMITERS.index(f"{name}_limiter") for name in UNIT_NAMES.values()])
_ISSUE, _PIPE_WAIT = LIMITERS.index(f"{UNIT_NAMES[Unit.ISSUE]}_limiter"), NAMES.index(column_of(PIPE_WAIT))
# Limiters that differ only by rounding are equally high.
_TIE = 1 - 1e-9


def sums_of(amounts: Reals, kinds: Sequence[StageKind]) -> Reals:
    """From rows of amounts, and the kind of stage of each. Rows of sums add up, whatever their kinds."""
    sums, numbers = np.empty((len(amounts), len(_SUMS) + len(STALLS))), np.array([_KINDS[k] for k in kinds])
    sums[:, len(_SUMS) :] = amounts[:, FIRST_STALL:]
    for number in set(numbers.tolist()):
        alike = np.flatnonzero(numbers == number)
        for first in range(0, len(alike), _ROWS_AT_A_TIME):
            rows, weights = alike[first : first + _ROWS_AT_A_TIME], _TERM_WEIGHTS[number]
            own = sum_rows(_SUM_OF_TERM, len(_SUMS), amounts[rows].T, _TERM_COLUMNS, weights)
            sums[rows, : len(_SUMS)] = own.T
    return sums


class Readings(NamedTuple):
    values: Reals  # [row, position in NAMES]; NaN where there is nothing to measure
    loads: Reals  # [row, position in LIMITERS]: the limiters, without any wait for another unit
    stalled_ps: Reals  # [row, position in STALLS]

    def bottlenecks(self) -> list[Row]:
        tops = (self.loads >= self.loads.max(axis=1, keepdims=True) * _TIE).argmax(axis=1)
        highest = self.values[np.arange(len(tops)), _LIMITERS[tops]]
        stalls = np.where(self.stalled_ps.any(axis=1), self.stalled_ps.argmax(axis=1), -1).tolist()
        return [
            {
                "top_limiter": LIMITERS[top] if percent else None,
                "top_limiter_percent": percent or None,
                "top_stall": _STALL_NAMES[stall] if stall >= 0 else None,
            }
            for top, percent, stall in zip(tops.tolist(), highest.tolist(), stalls, strict=True)
        ]


def read(
    chip: Chip,
    sums: Reals,
    elapsed_ps: ArrayLike,
    pixels: ArrayLike = 0,
    own_ps: ArrayLike = 0,
    run_ps: float = 0,
) -> Readings:
    """The last three arguments are the `Whole`s of those names."""
    wholes = np.ones((len(Whole), len(sums)))
    wholes[Whole.ELAPSED_PS] = np.maximum(elapsed_ps, 1)
    wholes[Whole.CORE_PS] = wholes[Whole.ELAPSED_PS] * chip.cores
    wholes[Whole.SLOT_PS] = wholes[Whole.CORE_PS] * chip.simdgroups_per_core
    threads_per_ps = SIMD_WIDTH / (chip.simdgroup_launch_ns * PS_PER_NS) if chip.simdgroup_launch_ns else 0
    wholes[Whole.LAUNCHABLE_THREADS] = wholes[Whole.CORE_PS] * threads_per_ps
    wholes[Whole.PIXELS], wholes[Whole.OWN_PS], wholes[Whole.RUN_PS] = pixels, own_ps, run_ps
    columns = np.hstack([sums, wholes.T])
    divisors = columns[:, _WHOLES]
    values = _SCALES * columns[:, _PARTS] / np.where(divisors > 0, divisors, np.nan)
    loads = values[:, _LIMITERS]
    loads[:, _ISSUE] -= values[:, _PIPE_WAIT]
    # A draw's time is only its share of a stage, but its rates are taken over no less than any unit gave it.
    excess = np.maximum(loads[:, _UNIT_LIMITERS].max(axis=1, keepdims=True) / 100, 1)
    values[:, RATES] /= excess
    values[:, _TOTALS] = values[:, _TOTALS].round()
    return Readings(np.clip(values, 0, _CEILINGS), np.minimum(loads / excess, 100), sums[:, len(_SUMS) :])
