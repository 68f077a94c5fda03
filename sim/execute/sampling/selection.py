"""Chooses the threadgroups of a dispatch that must be executed for its whole trace to be known."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from scenarios.frozen import frozen
from scenarios.model.metal import Size
from sim.execute.sampling.boxes import LEAST_THREADGROUPS, Box, Search, corners_of, number_of, size_of
from sim.execute.sampling.probe import Probe, ProbeLimitError
from sim.trace import SEGMENT_BYTES, Sample, Table

Integers = NDArray[np.int64]

_LEAST_OPERATIONS = 1_000_000  # of one SIMD group; fewer are run as soon as they are searched
_OPERATIONS_TO_START = 40  # what a threadgroup costs besides its own
_LEAST_SHARE_SAVED = 0.5


@frozen
class Selection:
    sample: Sample
    ports: Table  # of the sample's slopes
    executed: Integers  # each template's number in the order of launch
    weights: Integers  # how many each stands for; they fall
    box_origins: NDArray[np.int32]  # for each threadgroup: the first of its box, or itself

    def sample_for(self, ports: Table) -> Sample:
        """A port that the probe never reached belongs to no template that moves."""
        known = {port: number for number, port in enumerate(self.ports.tolist())}
        slopes = np.pad(self.sample.slopes_bytes, [(0, 0), (0, 0), (0, 1)])
        return self.sample._replace(
            slopes_bytes=np.ascontiguousarray(slopes[..., [known.get(port, -1) for port in ports.tolist()]])
        )


@frozen
class _Lattice:
    sides: Box
    slopes_bytes: Integers  # [axis, port]


def is_worth_a_probe(grid: Size) -> bool:
    return math.prod(grid) >= 2 * LEAST_THREADGROUPS


def select(probe: Probe, grid: Size) -> Selection | None:
    """None if they must all be."""
    total = math.prod(grid)
    try:
        if (probe.operations_of(total // 2) + _OPERATIONS_TO_START) * total < _LEAST_OPERATIONS:
            return None
        search = Search(probe, grid[::-1])
        boxes = search.boxes()
    except ProbeLimitError:
        return None
    slopes = {box: _slopes_of(box, search.strides, probe) for box in boxes}
    regular = {box: own for box, own in slopes.items() if own is not None}
    lattices = [lattice for box, own in regular.items() for lattice in _lattices_of(box, own)]
    if sum(size_of(lattice.sides) - 1 for lattice in lattices) < _LEAST_SHARE_SAVED * total:
        return None
    lattices.sort(key=lambda lattice: -size_of(lattice.sides))
    return _selection(search, list(regular), lattices, probe.ports)


def _slopes_of(box: Box, strides: list[int], probe: Probe) -> Integers | None:
    """None if an access's lanes, or its trips, do not all move by the same amount."""
    origin = number_of([side.start for side in box], strides)
    neighbours = (origin + stride * (len(side) > 1) for side, stride in zip(box, strides, strict=True))
    shifts = [probe.shifts_bytes(origin, neighbour) for neighbour in neighbours]
    if any(shift is None for shift in shifts):
        return None
    slopes = np.array(shifts)
    for steps in corners_of(box):
        found = probe.shifts_bytes(origin, origin + number_of(steps, strides))
        if found is None or (found != np.array(steps) @ slopes).any():
            return None
    return slopes


def _lattices_of(box: Box, slopes_bytes: Integers) -> Iterator[_Lattice]:
    """Threadgroups touch equally many segments only if their addresses are aligned alike."""
    periods = SEGMENT_BYTES // np.gcd.reduce(slopes_bytes, axis=1, initial=SEGMENT_BYTES)
    choices = (
        [side[first::period] for first in range(min(period, len(side)))]
        for side, period in zip(box, periods.tolist(), strict=True)
    )
    return (_Lattice(sides, slopes_bytes) for sides in product(*choices))


def _selection(search: Search, boxes: list[Box], lattices: list[_Lattice], ports: Table) -> Selection:
    def slices(box: Box) -> tuple[slice, ...]:
        return tuple(slice(side.start, side.stop, side.step) for side in box)

    templates = np.full(search.shape, -1, np.int32)
    for number, lattice in enumerate(lattices):
        templates[slices(lattice.sides)] = number
    alone = np.flatnonzero(templates < 0)
    templates.reshape(-1)[alone] = len(lattices) + np.arange(len(alone))
    origins = np.arange(templates.size, dtype=np.int32).reshape(search.shape)
    for box in boxes:
        origins[slices(box)] = number_of([side.start for side in box], search.strides)
    places = np.array([[(side[0], side[-1], side.step) for side in lattice.sides] for lattice in lattices])
    firsts, lasts, periods = np.ascontiguousarray(places.transpose(2, 0, 1))
    slopes = np.array([lattice.slopes_bytes for lattice in lattices])
    return Selection(
        Sample(templates.reshape(-1), np.array(search.shape), firsts, lasts, periods, slopes),
        ports,
        np.concatenate([firsts @ search.strides, alone]),
        np.concatenate([[size_of(lattice.sides) for lattice in lattices], np.ones_like(alone)]),
        origins.reshape(-1),
    )
