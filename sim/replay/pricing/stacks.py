"""What a stage's private arrays and spills ask of the memory path."""

from collections.abc import Callable, Sequence

import numpy as np

from hwmodels import gpu
from hwmodels.activity import Unit
from hwmodels.chip import Chip
from hwmodels.core import stack
from hwmodels.memory.requests import Traffic
from sim.replay.pricing.batches import Batch
from sim.replay.pricing.block_counts import Reals, block_counts_of
from sim.replay.pricing.loads import Load
from sim.replay.pricing.programs import Prices
from sim.replay.pricing.residency import Residency
from sim.trace import sites_of


def frames_bytes(batch: Batch, prices: Sequence[Prices]) -> list[int]:
    """What a thread of each stage reaches of its stack."""
    spilled_bytes = max((each.allocation.spilled_bytes for each in prices), default=0)
    return [trace.stack_bytes + spilled_bytes for trace in batch.traces]


class Stacks:
    """Of a batch's stages."""

    def __init__(
        self, batch: Batch, prices: Sequence[Prices], residencies: Sequence[Residency], chip: Chip
    ) -> None:
        self._batch, self._prices, self._chip, self._counts = batch, prices, chip, block_counts_of(batch)
        self.traffic = np.zeros((len(batch.traces), 2, len(Traffic)))  # of a row that is loaded, or stored
        frames = frames_bytes(batch, prices)
        for traffic, trace, own, frame in zip(self.traffic, batch.traces, residencies, frames, strict=True):
            if frame:
                simdgroups = own.per_core * trace.simdgroups, max(own.on_chip, 1) * trace.simdgroups
                traffic[:] = stack.traffic_of_rows(chip, frame, *simdgroups, own.l1_bytes)

    def rows_of(self, number: int) -> Reals:
        """[stage, operation, loaded or stored], for one visit to each operation of one of the programs."""
        return self._prices[number].stack_rows * self._spread(number)[:, :, None]

    def traffic_by_row(self) -> Reals:
        return self._counts.by_row(self._by_block(lambda number: self.rows_of(number) @ self.traffic))

    def loads(self, counted: str) -> Reals:
        """[stretch, Unit or Load]. `counted` says which visits to a block lie on a stretch's chain."""
        costs, of_rows = gpu.memory_costs(self._chip), np.zeros((*self.traffic.shape[:2], max(Load) + 1))
        for place in np.ndindex(self.traffic.shape[:2]):
            gpu.add_traffic(costs, self.traffic[place], 0, 0, 0, of_rows[place])

        def of_operations(number: int) -> Reals:
            loads, cycles = self.rows_of(number) @ of_rows, self._prices[number].operations[:, Unit.L1]
            loads[:, :, Unit.L1] += cycles * (self._spread(number) - 1) * self._chip.cycle_ps
            return loads

        loads = self._counts.by_stretch(self._by_block(of_operations))
        rounds = self._counts.by_stretch(np.concatenate([own.stack_rounds for own in self._prices]), counted)
        waits_ps = np.array([gpu.wait_ps(costs, loaded, 1) * loaded.any() for loaded, _ in self.traffic])
        loads[:, Load.STACK_WAIT_PS] = rounds * waits_ps[self._batch.stage_of_stretch]
        return loads

    def _spread(self, number: int) -> Reals:
        """[stage, operation]: its segments, over those that it would have if all lanes had one index."""
        program = self._counts.programs[number]
        passes, fewest = self._batch.site_passes(self._counts.commands_of(number)[0])
        spread = np.ones((len(passes), len(program.operations)))
        spread[:, sites_of(program)] = np.divide(passes, fewest, out=np.ones(passes.shape), where=fewest > 0)
        return np.where(self._prices[number].is_on_stack, spread, 1)

    def _by_block(self, of_operations: Callable[[int], Reals]) -> Reals:
        sums = [
            np.add.reduceat(of_operations(number), np.cumsum([0, *map(len, program.blocks[:-1])]), axis=1)
            for number, program in enumerate(self._counts.programs)
        ]
        return np.concatenate(sums, axis=1).reshape(-1, sums[0].shape[2])
