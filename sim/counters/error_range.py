"""A prediction's likely range, from the suite's errors on sources that the fit had not seen.

A run's *spread* grows with the mean size of the log errors of the cases that resemble it, and where few
sources have measured its family or its limiter. Each case's error is divided by the spread that the other
sources give it, and the quantiles of those scores, times the run's spread, bound the range: this is conformal
prediction.
"""

import csv
import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scenarios.frozen import frozen
from sim.replay.pricing.block_counts import Reals
from sim.replay.pricing.rays import traces_rays
from sim.trace import Trace

RECORDED = Path(__file__).with_name("accuracy.csv")  # written by `tilesim validate --record`
LONG_US = 2000  # shorter runs often execute at a reduced clock
_QUANTILES = (0.04, 0.96)  # a new source lies further out than those seen, so these hold about 90%
_TRAITS = ("kind", "family", "limiter", "source")
_LEAST_CASES = 10
_TIME_DECADES = 1.5  # a case whose time is so far from the run's counts half
_OTHER_LIMITER_WEIGHT = 0.2
_LEAST_SPREAD = 1e-3
_SHRINKAGE = 0.6  # the power of the mean that is believed, since it rests on few sources


@frozen
class Run:
    kind: str
    family: str
    limiter: str | None
    gpu_us: float
    source: str | None = None  # for a case of the suite, which then learns nothing from its own


def kind_of(trace: Trace) -> str:
    if any(traces_rays(pipeline.program) for pipeline in trace.pipelines):
        return "rays"  # which are too little measured to have a range
    return "render" if any(encoder.kind == "render" for encoder in trace.encoders) else "compute"


def error_range_us(run: Run) -> tuple[float, float] | tuple[None, None]:
    low, high = _recorded_errors(RECORDED).factors([run])[0].tolist()
    return (None, None) if np.isnan(low) else (run.gpu_us * low, run.gpu_us * high)


def run_of(row: Mapping[str, Any], column: str) -> Run | None:
    """Of a row of the record, by one column's time. If that is mostly the host's, it says too little."""
    if not row[column] or (time_us := float(row[column])) <= 2 * (host_us := float(row["host_us"])):
        return None
    return Run(row["kind"], row["family"], row["top_limiter"] or None, time_us - host_us, row["source"])


class Errors:
    """The cross-validated errors in rows of the record."""

    def __init__(self, rows: Iterable[Mapping[str, Any]]) -> None:
        distinct = (row for row in rows if not row["original"])
        known = [(row, run) for row in distinct if (run := run_of(row, "cross_validated_us"))]
        runs = [run for _, run in known]
        self._decades = _decades(runs)
        self._codes: dict[object, int] = {}
        self._traits = {name: np.array([self._code(getattr(run, name)) for run in runs]) for name in _TRAITS}
        errors = np.log([float(row["measured_us"]) / float(row["cross_validated_us"]) for row, _ in known])
        self._sizes = np.abs(errors)
        sources = self._traits["source"].astype(np.int64)
        # One source's errors go together, so it counts as the root of its cases.
        self._weights = np.bincount(sources).astype(np.float32)[sources] ** -0.5
        scores = errors / self._spreads(runs)
        scores = scores[~np.isnan(scores)]
        self._scores = np.quantile(scores, _QUANTILES) if len(scores) else np.full(2, np.nan)

    def factors(self, runs: Sequence[Run]) -> Reals:
        """[run, (low, high)], which always hold 1. They are NaN if too few cases are of the run's kind."""
        scores = np.minimum(self._scores[0], 0), np.maximum(self._scores[1], 0)
        return np.asarray(np.exp(np.outer(self._spreads(runs), scores)))

    def _code(self, trait: object) -> int:
        return self._codes.setdefault(trait, len(self._codes))

    def _spreads(self, runs: Sequence[Run]) -> Reals:
        spreads, decades, alike = np.full(len(runs), np.nan), _decades(runs), defaultdict(list)
        for position, run in enumerate(runs):
            alike[run.kind, run.family, run.limiter, run.source].append(position)
        for positions in alike.values():
            spreads[positions] = self._spreads_like(runs[positions[0]], decades[positions])
        return spreads

    def _spreads_like(self, run: Run, decades: Reals) -> Reals | float:
        """Of runs that differ from this one only in their times."""
        same = {name: own == self._code(getattr(run, name)) for name, own in self._traits.items()}
        usable = np.flatnonzero(same["kind"] & ~same["source"])
        if len(usable) < _LEAST_CASES:
            return np.nan

        def thinness(name: str) -> float:
            return 1 / (1 + np.count_nonzero(np.bincount(self._traits["source"][usable[same[name][usable]]])))

        nearness = 1 / (1 + np.square(decades[:, None] - self._decades[usable]))
        weights = self._weights[usable] * np.where(same["limiter"][usable], 1, _OTHER_LIMITER_WEIGHT)
        means = np.maximum(nearness @ (weights * self._sizes[usable]) / (nearness @ weights), _LEAST_SPREAD)
        return np.asarray(means**_SHRINKAGE * np.sqrt(1 + thinness("family") + thinness("limiter")))


def _decades(runs: Sequence[Run]) -> Reals:
    """Of their times, in units of _TIME_DECADES."""
    return np.asarray(np.log10([max(run.gpu_us, 1) for run in runs]) / _TIME_DECADES)


@functools.cache
def _recorded_errors(recorded: Path) -> Errors:
    with recorded.open(encoding="utf-8", newline="") as file:
        return Errors(csv.DictReader(file))
