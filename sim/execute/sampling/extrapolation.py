"""Learns from the executed threadgroups where the others would have read and written.

Without this, a 1% sample of a 500 MB stream would seem to fit the SLC. Each port is tried against the
kinds of `Movement` in turn.
"""

import numpy as np
from numpy.typing import NDArray

from sim.execute.kernels.popularity import count_visitors
from sim.execute.sampling.selection import Indices, Selection, indices_of
from sim.trace import BLOCK_BYTES, EXTRAPOLATION, POPULAR, Movement, Recording, Sample, Size, Table

_MOST_WITNESSES = 1024
_LEAST_SHARE_PREDICTED = 0.5  # of the steps between threadgroups; the others may cross a wrap
_LEAST_VARIANCE_EXPLAINED = 0.9


def extrapolate(recording: Recording, ports: Table, selection: Selection, grid: Size) -> Sample:
    table, keys = np.zeros(len(ports), EXTRAPOLATION), recording.streams["port"].astype(np.int64)
    _find_ranges(table, recording, keys)
    _find_movements(table, recording, keys, selection.positions, grid)
    is_complete = len(selection.positions) == np.prod(grid)
    popularity = _find_popular_blocks(table, ports[: 0 if is_complete else None], recording)
    x_cells, y_cells, z_cells = selection.cells
    return Sample(
        x_cells,
        y_cells,
        z_cells,
        selection.templates,
        selection.positions,
        table,
        *popularity,
        np.zeros(0, np.int64),
    )


def _find_ranges(table: Table, recording: Recording, keys: Indices) -> None:
    streams = recording.streams
    last = streams["base"] + streams["step"] * (streams["count"] - 1)
    low, high = np.full(len(table), 2**62), np.zeros(len(table), np.int64)
    np.minimum.at(low, keys, np.minimum(streams["base"], last))
    np.maximum.at(
        high, keys, np.maximum(streams["base"], last) + recording.patterns["span_bytes"][streams["pattern"]]
    )
    table["low"] = np.minimum(low, high) // BLOCK_BYTES * BLOCK_BYTES
    table["high"] = -(-high // BLOCK_BYTES) * BLOCK_BYTES


def _witnesses(positions: Indices, grid: Size) -> Indices:
    """A few executed threadgroups from all over the grid, with those of their neighbours that ran too."""
    indices = indices_of(positions, grid)
    if len(indices) <= _MOST_WITNESSES:
        return np.argsort(indices)
    spread = np.random.default_rng(0).choice(indices, _MOST_WITNESSES, replace=False)
    # The pilot ran first, and has neighbours when no others do.
    seeds = np.concatenate([indices[:64], spread])
    wanted = seeds[:, None] + np.array([0, 1, grid[0], grid[0] * grid[1]])
    found = np.flatnonzero(np.isin(indices, wanted))
    return found[np.argsort(indices[found])]


def _find_movements(
    table: Table, recording: Recording, keys: Indices, positions: Indices, grid: Size
) -> None:
    witnesses = _witnesses(positions, grid)
    spans = recording.workgroups[witnesses]
    first = recording.stretches["first_stream"][spans["first"]]
    counts = recording.stretches["end_stream"][spans["end"] - 1] - first
    rows = np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)
    owners = np.repeat(witnesses, counts)
    order = np.argsort(keys[rows], kind="stable")
    rows, owners = rows[order], owners[order]
    table["movement"] = Movement.SCATTERS
    found_keys, starts = np.unique(keys[rows], return_index=True)
    for key, start, end in zip(found_keys, starts, [*starts[1:], len(rows)], strict=False):
        firsts = start + np.flatnonzero(np.diff(owners[start:end], prepend=-1))
        lasts = np.append(firsts[1:], end) - 1
        anchors = recording.streams["base"][rows[np.stack([firsts, lasts], axis=1)]]
        movement, slopes, table["is_exact"][key] = _fit(positions[owners[firsts]], anchors, grid)
        table["movement"][key] = movement
        table["dx"][key], table["dy"][key], table["dz"][key] = slopes


def _fit(positions: Indices, anchors: Indices, grid: Size) -> tuple[Movement, NDArray[np.float64], bool]:
    """`anchors` holds where each threadgroup's first and last streams start. The flag is for an exact fit."""
    is_inner = ((positions > 0) & (positions < np.array(grid) - 1) | (np.array(grid) < 4)).all(axis=1)
    if is_inner.sum() >= 4:
        positions, anchors = positions[is_inner], anchors[is_inner]
    indices, slopes = indices_of(positions, grid), np.zeros(3)
    for axis, stride in enumerate((1, grid[0], grid[0] * grid[1])):
        after = np.minimum(np.searchsorted(indices, indices + stride), len(indices) - 1)
        is_pair = (indices[after] == indices + stride) & (positions[:, axis] < grid[axis] - 1)
        if is_pair.any():
            steps = np.sort((anchors[after] - anchors)[is_pair], axis=None)
            slopes[axis] = steps[(len(steps) - 1) // 2]
    # Far steps only: a rare jump hides among the steps between neighbours.
    lag = max(1, len(indices) // 256)
    residuals = anchors - (positions @ slopes)[:, None]
    if len(indices) < 2 or (residuals[lag:] == residuals[:-lag]).all(axis=1).mean() >= _LEAST_SHARE_PREDICTED:
        return Movement.SLIDES, slopes, bool((residuals == residuals[0]).all())
    middles = anchors.mean(axis=1) - anchors.mean()
    centred = positions - positions.mean(axis=0)
    slopes = np.linalg.lstsq(centred, middles)[0].round(6)
    if (middles - centred @ slopes).var() < (1 - _LEAST_VARIANCE_EXPLAINED) * middles.var():
        return Movement.DRIFTS, slopes, False
    return Movement.SCATTERS, np.zeros(3), False


def _find_popular_blocks(table: Table, ports: Table, recording: Recording) -> tuple[NDArray[np.int32], Table]:
    """Blocks that far more threadgroups used than chance explains. A region's ports are pooled."""
    spans, end = [], 0
    for region in np.unique(ports["region"]):
        scatters = (ports["region"] == region) & (table["movement"] == Movement.SCATTERS)
        if scatters.any():
            low, high = table["low"][scatters].min(), table["high"][scatters].max()
            table["first"][scatters] = end + (table["low"][scatters] - low) // BLOCK_BYTES
            spans.append((low, slice(end, end := end + (high - low) // BLOCK_BYTES)))
    visitors, rows = np.zeros(end, np.int32), np.full(end, -1, np.int32)
    count_visitors(recording, table, visitors, rows.copy())
    popular = np.zeros(0, POPULAR)
    for low, span in spans:
        counts = visitors[span]
        blocks = np.flatnonzero(counts > counts.mean() + 4 * np.sqrt(counts.mean()) + 2)
        blocks = blocks[np.argsort(-counts[blocks], kind="stable")]
        rows[span][blocks] = len(popular) + np.arange(len(blocks))
        # Peers are those whose ranks lie between the same two powers of two.
        band = 1 << np.log2(np.arange(len(blocks)) + 1).astype(np.int64)
        own = np.zeros(len(blocks), POPULAR)
        own["start"], own["first_peer"] = low + blocks * BLOCK_BYTES, len(popular) + band - 1
        own["peers"] = np.minimum(band, len(blocks) + 1 - band)
        popular = np.concatenate([popular, own])
    return rows, popular
