"""Searches a grid for boxes of threadgroups that all do the same, at evenly sliding addresses.

The search guesses, along lines through the middle of a box. What it gives has been checked at the corners.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from sim.execute.sampling.probe import Probe

Box = tuple[range, ...]  # outermost axis first

LEAST_THREADGROUPS = 16  # a smaller box costs as much to check as to run
_MOST_PIECES = 8  # along one line
_LEAST_ROWS = 8  # of an axis that is folded
# Probes may take this share of the threadgroups, and a share of those that they have saved.
_FIRST_PROBES, _SHARE_PROBED, _SHARE_REINVESTED = 16, 1 / 32, 1 / 4


def size_of(box: Box) -> int:
    return math.prod(map(len, box))


def strides_of(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def number_of(place: Sequence[int], strides: Sequence[int]) -> int:
    return sum(each * stride for each, stride in zip(place, strides, strict=True))


def corners_of(box: Box) -> Iterator[tuple[int, ...]]:
    """As steps from its first threadgroup, which is left out."""
    return (steps for steps in product(*({0, len(side) - 1} for side in box)) if any(steps))


class Search:
    def __init__(self, probe: Probe, extents: Sequence[int]) -> None:
        """`extents` are the grid's, outermost first."""
        self._probe = probe
        self._allowed_runs = _FIRST_PROBES + _SHARE_PROBED * math.prod(extents)
        strides = strides_of(extents)
        middle = number_of([extent // 2 for extent in extents], strides)
        self.shape = [
            side
            for extent, stride in zip(extents, strides, strict=True)
            for side in self._folded(middle - extent // 2 * stride, stride, extent)
            if side > 1
        ]
        self.strides = strides_of(self.shape)

    def boxes(self) -> list[Box]:
        found, pending = [], [tuple(map(range, self.shape))]
        while pending and self._probe.runs < self._allowed_runs:
            box = pending.pop()
            origin = number_of([side.start for side in box], self.strides)
            if all(self._probe.slides_evenly(origin, self.strides, steps) for steps in corners_of(box)):
                found.append(box)
                self._allowed_runs += _SHARE_REINVESTED * size_of(box)
            else:
                pending += sorted(self._parts(box), key=size_of)
        return found

    def _folded(self, start: int, stride: int, extent: int) -> list[int]:
        """A position that the kernel splits with / and % is regular once it is split in the same way."""
        if extent < 2 * _LEAST_ROWS or self._pieces(start, stride, range(extent)):
            return [extent]
        for width in range(2, extent // _LEAST_ROWS + 1):
            if extent % width == 0 and self._probe.runs < self._allowed_runs:
                # The first row and the last may be borders.
                second_row = start + (width + width // 2) * stride
                if self._probe.slides_evenly(second_row, [width * stride], [extent // width - 3]):
                    return [extent // width, width]
        return [extent]

    def _parts(self, box: Box) -> list[Box]:
        middle = number_of([side[len(side) // 2] for side in box], self.strides)
        sides = [
            self._pieces(middle - side[len(side) // 2] * stride, stride, side)
            or [range(place, place + 1) for place in side if size_of(box) >= LEAST_THREADGROUPS * len(side)]
            for side, stride in zip(box, self.strides, strict=True)
        ]
        if all(len(pieces) == 1 for pieces in sides):  # the lines missed it
            longest = max(range(len(box)), key=lambda axis: len(box[axis]))
            half = len(box[longest]) // 2
            sides[longest] = [box[longest][:half], box[longest][half:]]
        if math.prod(max(map(len, pieces), default=0) for pieces in sides) < LEAST_THREADGROUPS:
            return []
        return [part for part in product(*sides) if size_of(part) >= LEAST_THREADGROUPS]

    def _pieces(self, start: int, stride: int, side: range) -> list[range]:
        """The regular runs of one line. None if it has too many."""

        def is_regular(first: int, last: int) -> bool:
            return self._probe.slides_evenly(start + first * stride, [stride], [last - first])

        def end_of(first: int) -> int:
            if first == side[-1] or not is_regular(first, first + 1):
                return first + 1
            # Most guards cut off only the last threadgroup.
            for last in (side[-1], side[-1] - 1):
                if is_regular(first, last):
                    return last + 1
            lasts = range(first + 2, side[-1] - 1)
            return lasts.start + bisect_left(lasts, True, key=lambda last: not is_regular(first, last))

        # With so few, most runs of this length lie within one.
        length = max(len(side) // (2 * _MOST_PIECES), 2)
        trials = (side[len(side) * fifths // 5] for fifths in (2, 3, 1))
        if len(side) > _MOST_PIECES and not any(is_regular(at, at + length) for at in trials):
            return []
        edges = [side.start]
        while edges[-1] < side.stop:
            if len(edges) > _MOST_PIECES:
                return []
            edges.append(end_of(edges[-1]))
        return [range(first, end) for first, end in pairwise(edges)]
