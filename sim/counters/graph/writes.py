"""The writes to one resource that a later encoder can still see."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from sim.counters.graph.intervals import Intervals
from sim.counters.graph.spans import WHOLE, Span
from sim.counters.graph.uses import Use


@dataclass
class Write:
    turn: int
    submission: int
    use: Use
    parts: int  # that nothing has written over since
    was_read: bool = False


class Writes:
    """A shader's write is taken to replace an earlier one that was read since, or that it spans."""

    def __init__(self, writers: Iterable[Use], is_texture: bool) -> None:
        """`writers` are all that `add` will be given."""
        self._is_texture = is_texture
        extents = {use: self._extent(use, use.written_span) for use in writers}
        self._visible, self._read = Intervals(extents), Intervals(extents)
        self._latest: dict[Use, Write] = {}  # an encoder writes over what it wrote in the frame before
        self._turns = count()

    def read_by(self, use: Use) -> list[Write]:
        """Oldest first."""
        near = (self._latest[each] for each in self._visible.meeting(self._extent(use, use.read_span)))
        found = sorted((write for write in near if write.parts & use.parts), key=lambda write: write.turn)
        for write in found:
            if not write.was_read:
                write.was_read = True
                self._read.add(write.use)
        return found

    def add(self, submission: int, use: Use) -> None:
        extent = self._extent(use, use.written_span)
        replaced = (self._visible if use.replaces else self._read).meeting(extent)
        if use.written_span != WHOLE:
            replaced += self._visible.within(extent)
        for earlier in replaced:
            self._latest[earlier].parts &= ~use.parts
            if not self._latest[earlier].parts:
                self._visible.discard(earlier)
                self._read.discard(earlier)
        self._latest[use] = Write(next(self._turns), submission, use, use.parts)
        self._visible.add(use)
        self._read.discard(use)

    def _extent(self, use: Use, span: Span) -> Span:
        """Of a texture no bytes are known, so its slices narrow the search."""
        return Span(use.slices.start, use.slices.stop) if self._is_texture else span
