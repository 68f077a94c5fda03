"""Some runs of a batch's stages, as tables with a row for each command of each run."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sim.replay.outcome import Outcome
from sim.replay.pricing.batches import joined
from sim.replay.pricing.block_counts import Reals
from sim.replay.pricing.work import BatchWork


class Runs:
    def __init__(self, work: BatchWork, stages: Sequence[int], outcomes: Sequence[Outcome]) -> None:
        """`stages` are positions in the batch."""
        self.work, self.stages, self.outcomes = work, np.array(stages), outcomes
        self.traces, self._commands = [work.batch.traces[stage] for stage in stages], work.batch.commands
        self.rows = (self.stages[:, None] * self._commands + np.arange(self._commands)).ravel()  # the batch's
        self.ports = joined([trace.ports for trace in self.traces])
        self.run_of_port = np.repeat(np.arange(len(stages)), [len(trace.ports) for trace in self.traces])
        self.row_of_port = self.run_of_port * self._commands + self.ports["command"]
        self.port_traffic = np.concatenate([outcome.port_traffic for outcome in outcomes])

    def by_run(self, by_row: Reals) -> Reals:
        """[run, command, ...]"""
        return by_row.reshape(len(self.stages), self._commands, *by_row.shape[1:])

    def for_rows(self, by_run: ArrayLike) -> Reals:
        return np.repeat(np.asarray(by_run), self._commands, axis=0)

    def shares_of(self, by_row: Reals) -> Reals:
        """Of its run's, within each column. Equal ones if there is nothing to go by."""
        amounts = self.by_run(by_row)
        totals, shares = amounts.sum(axis=1, keepdims=True), np.full(amounts.shape, 1 / self._commands)
        np.divide(amounts, totals, out=shares, where=totals > 0)
        return shares.reshape(by_row.shape)
