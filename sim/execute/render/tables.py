"""Makes the tables that a pass's kernels read."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.compiler.signature import Slot
from sim.execute.machine.arena import Arena
from sim.trace import Table
from sim.workload.layouts import SCALAR_DTYPES

Row = Mapping[str, float]


def table_of(dtype: np.dtype[Any], rows: Sequence[Row]) -> Table:
    """A field that a row does not name is zero."""
    return np.array([tuple(row.get(name, 0) for name in dtype.names or ()) for row in rows], dtype)


def word_type(slot: Slot) -> np.dtype[Any]:
    kind = np.dtype(SCALAR_DTYPES[slot.scalar]).kind
    return np.dtype(f"{kind if kind in 'fi' else 'u'}4")


def components_at(cells: NDArray[np.uint8], slot: Slot) -> NDArray[Any]:
    """A view of one field of structs whose bytes are the last axis."""
    scalar = np.dtype(SCALAR_DTYPES[slot.scalar])
    return cells[..., slot.offset_bytes : slot.offset_bytes + slot.components * scalar.itemsize].view(scalar)


class Tables(Arena):
    def add(self, dtype: np.dtype[Any], rows: Sequence[Row]) -> int:
        """The table's address, or zero if it has no rows."""
        return self.keep(table_of(dtype, rows)) if rows else 0
