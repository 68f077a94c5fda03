"""What a run's counters are worked out from, for many rows at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hwmodels.activity import Count, Stall, Unit, Wait
from hwmodels.chip import Chip
from sim.execute.trace import Stage, StageKind, Statistic
from sim.replay.census import Reals
from sim.replay.timing import StageTiming

STALLS: tuple[Stall, ...] = (*Unit, *Wait)
_KINDS = tuple(StageKind)
_SIZES = (len(Unit), len(Unit), len(STALLS), len(Statistic), len(Count) * len(_KINDS))
_BUSY, _USEFUL, _STALLED, _STATISTICS, _COUNTS, _COLUMNS = np.cumsum([0, *_SIZES]).tolist()


def stage_sums(stage: Stage, timing: StageTiming, chip: Chip) -> Reals:
    """A row of amounts that add up, for each of the stage's commands."""
    outcome, flush = timing.outcome, timing.flush
    sums = np.zeros((len(outcome.counts), _COLUMNS))
    sums[:, _BUSY:_USEFUL], sums[:, _USEFUL:_STALLED] = outcome.busy_ps, outcome.useful_ps
    for cause, stalled_ps in outcome.stalled_ps.items():
        sums[:, _STALLED + STALLS.index(cause)] = stalled_ps
    sums[:, _STATISTICS:_COUNTS] = stage.trace.statistics
    counts = _COUNTS + _KINDS.index(stage.trace.kind) * len(Count)
    sums[:, counts : counts + len(Count)] = outcome.counts
    sums[-1, [_BUSY + Unit.SLC, _USEFUL + Unit.SLC]] += flush.slc_ps
    sums[-1, [_BUSY + Unit.DRAM, _USEFUL + Unit.DRAM]] += flush.dram_ps * np.array([1, chip.dram_efficiency])
    sums[-1, counts + Count.DRAM_WRITE_BYTES] += flush.dram_bytes
    sums[-1, counts + Count.LLC_DIRTIED_BYTES] += flush.uncharged_bytes
    return sums


@dataclass(frozen=True)
class Readings:
    chip: Chip
    sums: Reals  # rows of `stage_sums`
    elapsed_ps: Reals
    pixels: Reals  # of the render pass that each row belongs to
    kinds: Sequence[StageKind] = _KINDS

    def __getitem__(self, what: Count | Statistic) -> Reals:
        if isinstance(what, Statistic):
            return self.sums[:, _STATISTICS + what]
        columns = [_COUNTS + _KINDS.index(kind) * len(Count) + what for kind in self.kinds]
        return np.asarray(self.sums[:, columns].sum(axis=1))

    def of(self, kind: StageKind) -> "Readings":
        """With the counts of one kind of stage alone."""
        return replace(self, kinds=(kind,))

    def busy_share(self, unit: Unit) -> Reals:
        return self._share(self.sums[:, _BUSY + unit], unit)

    def useful_share(self, unit: Unit) -> Reals:
        return self._share(self.sums[:, _USEFUL + unit], unit)

    @property
    def stalled_ps(self) -> Reals:
        """[row, position in STALLS]"""
        return self.sums[:, _STALLED:_STATISTICS]

    def _share(self, time_ps: Reals, unit: Unit) -> Reals:
        # A draw's time is only its share of a stage, during which a unit can have done more for it.
        return np.minimum(
            time_ps / np.maximum(self.elapsed_ps * (1 if unit.is_shared else self.chip.cores), 1), 1
        )
