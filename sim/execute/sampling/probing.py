"""Finds the addresses of unexecuted threadgroups that no slope predicts, by starting each of them.

A flat grid that is split with / and %, a butterfly, a swizzle or a table of pages moves a threadgroup's
accesses as a whole, but by irregular amounts. One turn of its first SIMD group shows by how much.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sim.execute.parallel.dispatch_parts import ThreadgroupRunner
from sim.execute.sampling.selection import Indices, indices_of, positions_of
from sim.trace import Movement, Recording, Sample, Table

_MOST_THREADGROUPS, _MOST_SHIFTS = 1 << 19, 1 << 24
_THREADGROUPS_AT_ONCE = 1 << 14
_LEAST_SHARE = 0.5
_UNSEEN = -1


def list_shifts(
    sample: Sample, recording: Recording, ports: Table, new_runner: Callable[[], ThreadgroupRunner]
) -> Sample:
    grid = (len(sample.x_cells), len(sample.y_cells), len(sample.z_cells))
    total, rules = int(np.prod(grid)), sample.extrapolations
    if not len(sample.positions) < total <= _MOST_THREADGROUPS:
        return sample
    irregular = np.flatnonzero(~rules["is_exact"])[: _MOST_SHIFTS // total]
    firsts, lasts = _anchors(recording, irregular, len(ports))
    is_rigid = np.array(
        [
            _is_mostly_the_same((last - first)[first != _UNSEEN])
            for first, last in zip(firsts, lasts, strict=True)
        ],
        np.bool_,
    )
    is_rigid &= _has_one_pattern(recording, irregular, len(ports))
    if not is_rigid.any():
        return sample

    listed, executed = irregular[is_rigid], indices_of(sample.positions, grid)
    anchors = np.full((len(listed), total), _UNSEEN)
    anchors[:, executed] = firsts[is_rigid]
    others = np.setdiff1d(np.arange(total), executed)
    for start in range(0, len(others), _THREADGROUPS_AT_ONCE):
        batch, runner = others[start : start + _THREADGROUPS_AT_ONCE], new_runner()
        runner.machine.state["only_starts"] = True
        runner.run(positions_of(batch, grid))
        probe, seen = runner.machine.recording()
        numbers = {port: number for number, port in enumerate(seen.tolist())}
        wanted = np.array([numbers.get(port, len(seen)) for port in ports[listed].tolist()])
        anchors[:, batch] = _anchors(probe, wanted, len(seen) + 1)[0]

    templates = sample.templates[np.ix_(sample.z_cells, sample.y_cells, sample.x_cells)].reshape(-1)
    origins = anchors[:, executed[templates]]
    is_known = (anchors != _UNSEEN) & (origins != _UNSEEN)
    # A port that is first reached later in a threadgroup's run keeps its fitted rule.
    was_reached = is_known[:, others].sum(axis=1) >= _LEAST_SHARE * (origins[:, others] != _UNSEEN).sum(
        axis=1
    )
    listed = listed[was_reached]
    rules["movement"][listed], rules["first"][listed] = Movement.LISTED, total * np.arange(len(listed))
    rules["low"][listed], rules["high"][listed] = 0, 2**62
    return sample._replace(listed_shifts=np.where(is_known, anchors - origins, 0)[was_reached].reshape(-1))


def _anchors(recording: Recording, wanted: Indices, port_count: int) -> tuple[Indices, Indices]:
    """[wanted port, workgroup]: where its first and its last stream start."""
    streams, ends = recording.streams, recording.stretches["end_stream"][recording.workgroups["end"] - 1]
    rows = np.full(port_count, -1)
    rows[wanted] = np.arange(len(wanted))
    found = np.flatnonzero(rows[streams["port"]] >= 0)
    places = rows[streams["port"][found]], np.searchsorted(ends, found, side="right")
    first, last = np.full((len(wanted), len(ends)), len(streams)), np.full((len(wanted), len(ends)), -1)
    np.minimum.at(first, places, found)
    np.maximum.at(last, places, found)
    bases = np.append(streams["base"], _UNSEEN)
    return bases[first], bases[last]


def _is_mostly_the_same(values: Indices) -> bool:
    return len(values) > 0 and bool(
        np.unique(values, return_counts=True)[1].max() >= _LEAST_SHARE * len(values)
    )


def _has_one_pattern(recording: Recording, wanted: Indices, port_count: int) -> NDArray[np.bool_]:
    """Or a few. A gather has a new one for nearly every access, and does not move as a whole."""
    streams = recording.streams
    pairs = np.unique(streams["port"].astype(np.int64) << 32 | streams["pattern"])
    patterns = np.bincount(pairs >> 32, minlength=port_count)
    return np.asarray(patterns[wanted] <= _LEAST_SHARE * len(recording.workgroups))
