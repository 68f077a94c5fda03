"""Two ideas for a GPU, as classes that tilesim puts in the place of its own.

tilesim sweep matmul-naive --scheduler examples/custom_hardware.py:Neighbours
tilesim sweep reduction --param n=1e6 --memory-level llc=examples/custom_hardware.py:DirectMapped
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tilesim import Chip

NEIGHBOURS = 4
EMPTY = -1


class Neighbours:
    """Keeps runs of neighbouring threadgroups on one core, so that they share its L1."""

    def __init__(self, chip: Chip) -> None:
        self._core = 0

    def place(self, index: int, count: int, room: Sequence[int]) -> int:
        if index % NEIGHBOURS == 0 or not room[self._core]:
            self._core = room.index(max(room))
        return self._core


class DirectMapped:
    """An LLC in which each line has one place: cheap to build, and prone to conflicts."""

    def __init__(self, chip: Chip) -> None:
        places = chip.llc_kib * 1024 // chip.llc_line_bytes
        self._held = [EMPTY] * places
        self._dirty: set[int] = set()

    def access(self, lines: NDArray[np.int64], writes: NDArray[np.bool_]) -> tuple[list[bool], list[int]]:
        hits, written_back = [], []
        for line, is_write in zip(lines.tolist(), writes.tolist(), strict=True):
            place = line % len(self._held)
            previous, self._held[place] = self._held[place], line
            hits.append(previous == line)
            if previous != line and previous in self._dirty:
                self._dirty.remove(previous)
                written_back.append(previous)
            if is_write:
                self._dirty.add(line)
        return hits, written_back

    def flush(self) -> list[int]:
        dirty, self._dirty = sorted(self._dirty), set()
        return dirty
