"""Keeps alive the arrays whose addresses a pass's kernels hold."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.execute.trace import Table

Row = Mapping[str, float]
_CACHE_LINE_BYTES = 64


def table_of(dtype: np.dtype[Any], rows: Sequence[Row]) -> Table:
    """A field that a row does not name is zero."""
    return np.array([tuple(row.get(name, 0) for name in dtype.names or ()) for row in rows], dtype)


class Tables:
    def __init__(self) -> None:
        self._kept: list[NDArray[Any]] = []

    def keep(self, array: NDArray[Any]) -> int:
        self._kept.append(array)
        return int(array.ctypes.data)

    def add(self, dtype: np.dtype[Any], rows: Sequence[Row]) -> int:
        """The table's address, or zero if it has no rows."""
        return self.keep(table_of(dtype, rows)) if rows else 0

    def zeros(self, size_bytes: int) -> int:
        address = self.keep(np.zeros(size_bytes + _CACHE_LINE_BYTES, np.uint8))
        return address + -address % _CACHE_LINE_BYTES
