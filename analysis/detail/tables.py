"""Stored tables as NumPy columns."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tilesim.errors import InputError

LANES = 32

Array = NDArray[Any]
Columns = dict[str, Array]


class DetailError(InputError):
    """What was asked for is not stored, or is not there. The message says what to do."""


def columns_of(table: pa.Table) -> Columns:
    return {name: table[name].to_numpy() for name in table.column_names}


def ranges(firsts: Array, counts: Array) -> Array:
    """The numbers of each range in turn."""
    return np.asarray(np.arange(counts.sum()) + np.repeat(firsts - counts.cumsum() + counts, counts))


def spans(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted value starts in an ordered column, and how often it occurs."""
    wanted = wanted.astype(ordered.dtype)
    firsts = np.searchsorted(ordered, wanted)
    return firsts, np.searchsorted(ordered, wanted, "right") - firsts
