"""Recipes for a buffer's first bytes.

Random values come from the raw bits of PCG64, whose stream NumPy promises never to change, through
arithmetic that IEEE 754 fixes. So they are the same on every machine.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.frozen import frozen
from scenarios.model.scenario import Number, Pattern, Uniform
from sim.cache import digest
from sim.compiler.signature import SIGNIFICAND_BITS
from sim.workload.layouts import SCALAR_DTYPES, encode

_CHUNK_SCALARS = 2**16  # so that the temporaries stay in the CPU's cache


@frozen
class Scalars:
    """Evenly spaced scalars of one type, such as one field in every element, and what they hold."""

    offset_bytes: int
    shape: tuple[int, ...]
    strides_bytes: tuple[int, ...]
    scalar: str
    value: Number | Pattern | Uniform
    name: str  # of the buffer and the field; it seeds random values


@frozen
class Generated:
    """Zero, but for its parts."""

    size_bytes: int
    parts: tuple[Scalars, ...]

    def make(self) -> NDArray[np.uint8]:
        memory = np.zeros(self.size_bytes, np.uint8)
        for part in self.parts:
            dtype = SCALAR_DTYPES[part.scalar]
            _write(np.ndarray(part.shape, dtype, memory, part.offset_bytes, part.strides_bytes), part)
        return memory


@dataclass(frozen=True, eq=False)
class Given:
    data: NDArray[np.uint8]

    def make(self) -> NDArray[np.uint8]:
        return self.data.copy()


def _write(view: NDArray[Any], part: Scalars) -> None:
    if not isinstance(part.value, Pattern | Uniform):
        view[...] = encode(np.array([part.value]), part.scalar)[0]
        return
    bits = np.random.PCG64(int(digest(part.name), 16))
    row_scalars = math.prod(view.shape[1:])
    rows = max(1, _CHUNK_SCALARS // row_scalars)
    for start in range(0, len(view), rows):
        chunk = view[start : start + rows]
        if part.value is Pattern.INDEX:
            numbers = np.arange(start * row_scalars, start * row_scalars + chunk.size)
        elif part.scalar in SIGNIFICAND_BITS:
            numbers = _random_floats(bits, chunk.size, part)
        else:
            numbers = _random_integers(bits, chunk.size, part)
        chunk[...] = encode(numbers, part.scalar).reshape(chunk.shape)


def _random_words(bits: np.random.PCG64, count: int, word_bytes: int) -> NDArray[Any]:
    raw = np.asarray(bits.random_raw(-(-count * word_bytes // 8)), "<u8")
    return raw.view(f"<u{word_bytes}")[:count]


def _random_floats(bits: np.random.PCG64, count: int, part: Scalars) -> NDArray[Any]:
    # No more bits than the type holds, so that no value rounds up to 1.
    precision = SIGNIFICAND_BITS[part.scalar]
    units: NDArray[Any] = (
        (_random_words(bits, count, 4) >> (32 - precision)).view(np.int32).astype(np.float32)
    )
    units *= 2.0**-precision
    if not isinstance(part.value, Uniform):
        return units
    low, high = float(part.value.low), float(part.value.high)
    return np.asarray(units.astype(np.float64) * (high - low) + low)


def _random_integers(bits: np.random.PCG64, count: int, part: Scalars) -> NDArray[Any]:
    if not isinstance(part.value, Uniform):
        words = _random_words(bits, count, SCALAR_DTYPES[part.scalar].itemsize)
        return words & 1 if part.scalar == "bool" else words
    low, span = int(part.value.low), int(part.value.high) - int(part.value.low)
    words = _random_words(bits, count, 8)
    if span <= 2**16:  # scaling is quicker than dividing, and as even while the span is small
        words = ((words >> 16) * np.uint64(span)) >> 48
    elif span < 2**64:
        words = words % np.uint64(span)
    words += np.uint64(low % 2**64)
    return words
