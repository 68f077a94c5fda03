"""Metal's types as NumPy sees them."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.compiler.signature import (
    SIGNIFICAND_BITS,
    ArrayLayout,
    Layout,
    ScalarLayout,
    StructLayout,
    overflows,
)

SCALAR_DTYPES: dict[str, np.dtype[Any]] = {
    "bool": np.dtype("?"),
    "char": np.dtype("i1"),
    "uchar": np.dtype("u1"),
    "short": np.dtype("<i2"),
    "ushort": np.dtype("<u2"),
    "int": np.dtype("<i4"),
    "uint": np.dtype("<u4"),
    "long": np.dtype("<i8"),
    "ulong": np.dtype("<u8"),
    "half": np.dtype("<f2"),
    "float": np.dtype("<f4"),
    "bfloat": np.dtype("<u2"),  # NumPy has no such type, so these are its bits
}
_SCALAR_OR_VECTOR = re.compile(rf"(packed_(?=.*\d))?({'|'.join(SCALAR_DTYPES)})([234])?")
_MAX_ALIGNMENT_BYTES = 16


def builtin_layout(name: str) -> Layout | None:
    """The layout of a scalar or a vector, which takes no compiler to find."""
    if (match := _SCALAR_OR_VECTOR.fullmatch(name)) is None:
        return None
    scalar = ScalarLayout(match[2], SCALAR_DTYPES[match[2]].itemsize)
    if match[3] is None:
        return scalar
    count = int(match[3])
    slots = 4 if count == 3 and not match[1] else count
    return ArrayLayout(name, slots * scalar.size_bytes, scalar, count)


def dtype_of(layout: Layout) -> np.dtype[Any]:
    """It has the layout's size, so a float3 has four components."""
    match layout:
        case ScalarLayout():
            return SCALAR_DTYPES[layout.name]
        case ArrayLayout(element=element) if element.size_bytes and layout.size_bytes:
            inner = dtype_of(element)
            return np.dtype((inner.base, (layout.size_bytes // element.size_bytes, *inner.shape)))
        case StructLayout(fields=fields):
            sized = list({field.name: field for field in fields if field.layout.size_bytes}.values())
            return np.dtype(
                {
                    "names": [field.name for field in sized],
                    "formats": [dtype_of(field.layout) for field in sized],
                    "offsets": [field.offset_bytes for field in sized],
                    "itemsize": layout.size_bytes,
                }
            )
    return np.dtype((np.void, layout.size_bytes))


def alignment_bytes(layout: Layout) -> int:
    match layout:
        case ScalarLayout():
            return layout.size_bytes
        case ArrayLayout(name=name) if _SCALAR_OR_VECTOR.fullmatch(name) and not name.startswith("packed_"):
            return min(layout.size_bytes, _MAX_ALIGNMENT_BYTES)
        case ArrayLayout():
            return alignment_bytes(layout.element)
        case StructLayout(fields=fields):
            # The size and the offsets show when an attribute has packed the struct.
            aligned = [math.gcd(alignment_bytes(field.layout), field.offset_bytes) for field in fields]
            return math.gcd(max(aligned, default=1), layout.size_bytes)
    return 1


def innermost(layout: Layout) -> tuple[Layout, tuple[int, ...]]:
    """What is left inside all arrays, vectors and matrices, and the counts of those from the outside in."""
    counts: tuple[int, ...] = ()
    while isinstance(layout, ArrayLayout):
        counts += (layout.count,)
        layout = layout.element
    return layout, counts


def scalar_names(layout: Layout) -> set[str]:
    inner, _ = innermost(layout)
    if isinstance(inner, StructLayout):
        return {name for field in inner.fields for name in scalar_names(field.layout)}
    return {inner.name} if isinstance(inner, ScalarLayout) else set()


def check_fits(number: float, scalar: str) -> None:
    """Raise ValueError for a number that the scalar type would not merely round."""
    if scalar in SIGNIFICAND_BITS:
        if overflows(number, scalar):
            raise ValueError(f"{number} is too large for a {scalar}")
        return
    dtype = SCALAR_DTYPES[scalar]
    low, high = (0, 1) if scalar == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not low <= number <= high or number != int(number):
        raise ValueError(f"{number} does not fit {scalar}, which holds whole numbers from {low} to {high}")


def encode(numbers: NDArray[Any], scalar: str) -> NDArray[Any]:
    """Numbers in the scalar type's dtype. Integers wrap, and floats round to nearest."""
    if scalar != "bfloat":
        return numbers.astype(SCALAR_DTYPES[scalar], copy=False)
    bits = numbers.astype(np.float32).view(np.uint32).astype(np.uint64)
    rounded = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
    return np.where(np.isnan(numbers), 0x7FC0, rounded).astype(np.uint16)
