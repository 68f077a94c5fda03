"""Keeps alive the arrays whose addresses kernels hold."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_CACHE_LINE_BYTES = 64


def cache_aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros, on cache lines of their own: a row across two is slow, and so is one that threads share."""
    spare = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + 2 * _CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, spare.data, -spare.ctypes.data % _CACHE_LINE_BYTES)


class Snapshot:
    """What some contiguous arrays hold now."""

    def __init__(self, arrays: Iterable[NDArray[Any]]) -> None:
        views = (array.reshape(-1).view(np.uint8).data for array in arrays)
        self._contents = [(view, bytes(view)) for view in views]
        self.size_bytes = sum(len(view) for view, _ in self._contents)

    def restore(self) -> None:
        for view, contents in self._contents:
            view[:] = contents


class Arena:
    def __init__(self) -> None:
        self._kept: list[NDArray[Any]] = []

    def keep(self, array: NDArray[Any]) -> int:
        """Gives its address."""
        self._kept.append(array)
        return int(array.ctypes.data)

    def keep_rows(self, array: NDArray[Any]) -> NDArray[np.int64]:
        """Gives the address of each row."""
        return self.keep(array) + array.strides[0] * np.arange(len(array))

    def snapshot(self) -> Snapshot:
        return Snapshot(self._kept)

    def zeros(self, size_bytes: int) -> int:
        return self.keep(cache_aligned((size_bytes,), np.uint8))

    def array_at(self, address: int, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """A view of what `zeros` gave."""
        owner = next(each for each in reversed(self._kept) if 0 <= address - each.ctypes.data < each.nbytes)
        return np.ndarray(shape, dtype, owner.data, address - owner.ctypes.data)
