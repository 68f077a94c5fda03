"""Chooses and runs the threadgroups that stand for a dispatch.

The grid is cut into cells, and one threadgroup at a random place in each is executed. The grid's faces are
cells of their own: partial threadgroups, clamps and overruns live there. A pilot of a few threadgroups, with
their neighbours, comes first. It prices a threadgroup, and shows how addresses move from one to the next.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sim.execute.parallel.dispatch_parts import ThreadgroupRunner
from sim.trace import Size

_LEAST_CELLS, _MOST_CELLS = 16, 16_384
_LEAST_PILOT_PLACES, _MOST_PILOT_PLACES = 2, 8
# Work that differs between threadgroups needs more of them for the same error.
_UNEVEN_SPREAD, _UNEVEN_BUDGET_FACTOR = 0.02, 4

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Selection:
    cells: tuple[NDArray[np.int32], ...]  # along x, y and z
    templates: NDArray[np.int32]
    positions: Indices  # in the order of execution

    @property
    def weights(self) -> Indices:
        x, y, z = (np.bincount(cells) for cells in self.cells)
        weights = np.zeros(len(self.positions), np.int64)
        weights[self.templates] = z[:, None, None] * y[:, None] * x
        return weights


def positions_of(indices: Indices, grid: Size) -> Indices:
    return np.stack(np.unravel_index(indices, grid[::-1])[::-1], axis=1)


def indices_of(positions: Indices, grid: Size) -> Indices:
    return np.asarray(positions @ np.array([1, grid[0], grid[0] * grid[1]]))


def run_all(runner: ThreadgroupRunner, grid: Size) -> Selection:
    return _Sampler(runner, grid).finish(grid)


def run_sample(runner: ThreadgroupRunner, grid: Size, budget_operations: int) -> Selection:
    total = int(np.prod(grid))
    if total <= _LEAST_CELLS:
        return run_all(runner, grid)
    sampler = _Sampler(runner, grid)
    costs = sampler.run_pilot(budget_operations)
    if costs.std() > _UNEVEN_SPREAD * costs.mean():
        budget_operations *= _UNEVEN_BUDGET_FACTOR
    affordable = budget_operations / costs.mean()
    cells = int(np.clip(affordable, _LEAST_CELLS, _MOST_CELLS))
    return sampler.finish(grid if 2 * cells >= total else _share_out(cells, grid))


def _share_out(cells: int, grid: Size) -> Size:
    """Cells along each axis, faces included, as near to cubes as the grid allows."""
    counts = [min(extent, 3) for extent in grid]
    while True:
        widest = max(range(3), key=lambda axis: grid[axis] / counts[axis])
        step = min(max(1, counts[widest] // 16), grid[widest] - counts[widest])
        if step == 0 or np.prod(counts) >= cells:
            return counts[0], counts[1], counts[2]
        counts[widest] += step


def _cell_edges(extent: int, count: int) -> Indices:
    if count == extent:
        return np.arange(extent + 1)
    return np.concatenate([[0], 1 + np.arange(count - 1) * (extent - 2) // (count - 2), [extent]])


class _Sampler:
    def __init__(self, runner: ThreadgroupRunner, grid: Size) -> None:
        self._runner, self._grid = runner, grid
        self._random = np.random.default_rng(0)
        self._executed = np.zeros(0, np.int64)

    def run_pilot(self, budget_operations: int) -> NDArray[np.float64]:
        """Gives the cost of each threadgroup that it ran."""
        grid = np.array(self._grid)
        # Inside the faces, with room for a neighbour, where the grid is large enough.
        low = (grid >= 4).astype(np.int64)
        costs: list[int] = []
        for place in range(_MOST_PILOT_PLACES):
            if place >= _LEAST_PILOT_PLACES and 4 * self._runner.operations > budget_operations:
                break
            position = self._random.integers(low, np.maximum(grid - 1 - low, low + 1))
            for neighbour in (position, *np.minimum(position + np.eye(3, dtype=np.int64), grid - 1)):
                before = self._runner.operations
                if self._run_new(indices_of(neighbour[None], self._grid), self._runner.run):
                    costs.append(self._runner.operations - before)
        return np.array(costs, np.float64)

    def finish(self, cell_counts: Size) -> Selection:
        edges = [_cell_edges(extent, count) for extent, count in zip(self._grid, cell_counts, strict=True)]
        chosen = np.arange(np.prod(cell_counts))
        if cell_counts != self._grid:
            cells = positions_of(chosen, cell_counts).T
            places = [
                self._random.integers(edge[cell], edge[cell + 1])
                for edge, cell in zip(edges, cells, strict=True)
            ]
            chosen = indices_of(np.stack(places, axis=1), self._grid)
        self._run_new(chosen, self._runner.run_last)
        order = np.argsort(self._executed)
        templates = order[np.searchsorted(self._executed, chosen, sorter=order)].astype(np.int32)
        return Selection(
            cells=tuple(np.repeat(np.arange(len(edge) - 1, dtype=np.int32), np.diff(edge)) for edge in edges),
            templates=templates.reshape(cell_counts[::-1]),
            positions=positions_of(self._executed, self._grid),
        )

    def _run_new(self, indices: Indices, run: Callable[[Indices], None]) -> bool:
        """No threadgroup runs twice: it may update its data in place."""
        new = indices[~np.isin(indices, self._executed)]
        run(positions_of(new, self._grid))
        self._executed = np.concatenate([self._executed, new])
        return len(new) > 0
