"""A changing set of spans, all known beforehand, that is searched without looking at each."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Mapping
from typing import Generic, TypeVar

from sim.counters.graph.spans import Span

_Key = TypeVar("_Key", bound=Hashable)


class _Peaks:
    """A row of numbers under a binary tree, each node of which holds the largest beneath it."""

    def __init__(self, count: int) -> None:
        self._leaves = 1 << (count - 1).bit_length()
        self._nodes = [-math.inf] * (2 * self._leaves)

    def set(self, position: int, value: float) -> None:
        nodes, node = self._nodes, self._leaves + position
        nodes[node] = value
        while node := node // 2:
            if nodes[node] == (peak := max(nodes[2 * node], nodes[2 * node + 1])):
                break
            nodes[node] = peak

    def above(self, floor: float, start: int, end: int) -> Iterator[int]:
        """The positions from `start` up to `end` whose numbers are larger than `floor`."""
        waiting = [(1, 0, self._leaves)]
        while waiting:
            node, first, count = waiting.pop()
            if self._nodes[node] > floor and first < end and start < first + count:
                if half := count // 2:
                    waiting += (2 * node, first, half), (2 * node + 1, first + half, half)
                else:
                    yield first


class Intervals(Generic[_Key]):
    """It starts empty. A change, and each span that a search finds, take logarithmic time."""

    def __init__(self, spans: Mapping[_Key, Span]) -> None:
        self._spans = spans
        self._keys = sorted(spans, key=spans.__getitem__)
        self._positions = {key: position for position, key in enumerate(self._keys)}
        self._lows = [spans[key].low for key in self._keys]
        self._highs, self._negated_highs = _Peaks(len(spans)), _Peaks(len(spans))

    def add(self, key: _Key) -> None:
        self._highs.set(self._positions[key], self._spans[key].high)
        self._negated_highs.set(self._positions[key], -self._spans[key].high)

    def discard(self, key: _Key) -> None:
        self._highs.set(self._positions[key], -math.inf)
        self._negated_highs.set(self._positions[key], -math.inf)

    def meeting(self, span: Span) -> list[_Key]:
        found = self._highs.above(span.low, 0, bisect_left(self._lows, span.high))
        return [self._keys[position] for position in found]

    def within(self, span: Span) -> list[_Key]:
        """`span` must be finite."""
        start, end = bisect_left(self._lows, span.low), bisect_right(self._lows, span.high)
        return [self._keys[position] for position in self._negated_highs.above(-span.high - 1, start, end)]
