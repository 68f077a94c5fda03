"""How often each block of each command's shader runs in the stages of a batch. No chip changes this."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sim.compiler.program import Program
from sim.memo import while_alive
from sim.replay.pricing.batches import Batch, joined, starts_of
from sim.trace import Table

Reals = NDArray[np.float64]
Integers = NDArray[np.int64]


def sum_by(groups: Integers, values: Table, count: int, weights: Reals | float = 1.0) -> Reals:
    """Adds up the rows of `values`, which may have columns, into `count` groups."""
    if values.ndim == 1:
        return np.bincount(groups, values * weights, count).astype(np.float64, copy=False)
    return sum_rows(groups, count, values, np.arange(len(groups)), np.full(len(groups), weights))


def product(left: Reals, right: Reals) -> Reals:
    """Of two matrices. For a tall one BLAS would wake its threads, which then spin for far longer."""
    return np.asarray(np.einsum("ij,jk->ik", left, right))


def sum_rows(groups: Integers, count: int, table: Table, rows: Integers, weights: Reals) -> Reals:
    """For each entry, adds so many times a row of the table to its group's."""
    # Imported here, so that pricing a shader needs no Numba.
    from sim.replay.pricing.sums import add_rows

    columns = math.prod(table.shape[1:])
    sums, flat = np.zeros((count, columns)), np.ascontiguousarray(table, np.float64).reshape(-1, columns)
    add_rows(sums, groups, flat, rows, weights.astype(np.float64))
    return sums.reshape(count, *table.shape[1:])


class BlockCounts:
    """The blocks of the batch's distinct programs are numbered one after another.

    A table `by_block` has a row for each of them, or all those rows again for each stage.
    """

    def __init__(self, batch: Batch) -> None:
        programs, recordings = batch.first.programs, [trace.recording for trace in batch.traces]
        self.programs = list({id(program): program for program in programs if program}.values())
        numbers = {id(program): number for number, program in enumerate(self.programs)}
        self.program_of_command = np.array([numbers.get(id(program), -1) for program in programs])
        self._first_blocks = starts_of(len(program.blocks) for program in self.programs)
        self._rows, self._stages = batch.rows, len(recordings)

        # A route is a path as one row took it.
        routes, self._route_of_stretch = np.unique(
            batch.row_of_stretch << 32 | batch.path_of_stretch, return_inverse=True
        )
        self._route_count, (stages, commands) = len(routes), np.divmod(routes >> 32, batch.commands)
        paths = joined([each.paths for each in recordings])[routes & 0xFFFFFFFF]
        firsts = starts_of(len(each.path_entries) for each in recordings)[stages] + paths["first"]
        lengths = paths["end"] - paths["first"]
        self._routes = np.repeat(np.arange(len(routes)), lengths)
        self._entries = joined([each.path_entries for each in recordings]).take(
            np.arange(lengths.sum()) + (firsts - np.cumsum(lengths) + lengths)[self._routes]
        )
        # Among those of all stages.
        first_blocks = stages * self._first_blocks[-1] + self._first_blocks[self.program_of_command[commands]]
        self._blocks = self._entries["block"] + first_blocks[self._routes]
        weights = sum_by(self._route_of_stretch, batch.stretch_weights, len(routes))[self._routes]

        # A use is a block as one row ran it.
        uses, use_of_entry = np.unique((routes >> 32 << 32)[self._routes] | self._blocks, return_inverse=True)
        self._use_rows, self._use_blocks = uses >> 32, uses & 0xFFFFFFFF
        self._use_counts = {
            counted: sum_by(use_of_entry, self._entries[counted] * weights, len(uses))
            for counted in ("visits", "active_lanes")
        }

    def commands_of(self, number: int) -> Integers:
        """That run one of the programs."""
        return np.flatnonzero(self.program_of_command == number)

    def of_blocks(self, values_of: Callable[[Program], Reals], *columns: int) -> Reals:
        """Joins a value, or a row of them, for each block of each program."""
        return np.concatenate([np.zeros((0, *columns)), *map(values_of, self.programs)])

    def by_route(self, by_block: Reals, counted: str = "visits") -> Reals:
        blocks = self._places(self._blocks, by_block)
        return sum_rows(self._routes, self._route_count, by_block, blocks, self._entries[counted])

    def of_stretches(self, by_route: Reals, part: slice = slice(None)) -> Reals:
        """Its columns are contiguous, since stretches are priced a column at a time."""
        return np.asfortranarray(by_route[self._route_of_stretch[part]])

    def by_stretch(self, by_block: Reals, counted: str = "visits") -> Reals:
        return self.of_stretches(self.by_route(by_block, counted))

    def by_row(self, by_block: Reals, counted: str = "visits") -> Reals:
        blocks = self._places(self._use_blocks, by_block)
        return sum_rows(self._use_rows, self._rows, by_block, blocks, self._use_counts[counted])

    def by_operation(self, counted: str = "visits") -> list[Reals]:
        """[stage, operation], for each program."""
        shape = self._stages, self._first_blocks[-1]
        by_block = sum_by(self._use_blocks, self._use_counts[counted], math.prod(shape)).reshape(shape)
        return [
            np.repeat(
                by_block[:, first : first + len(program.blocks)], list(map(len, program.blocks)), axis=1
            )
            for program, first in zip(self.programs, self._first_blocks, strict=False)
        ]

    def _places(self, blocks: Integers, by_block: Reals) -> Integers:
        is_shared = len(by_block) < self._stages * self._first_blocks[-1]
        return blocks % len(by_block) if is_shared else blocks


block_counts_of = while_alive(BlockCounts)
