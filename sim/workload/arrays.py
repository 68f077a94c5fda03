"""A user's array, converted to a buffer's type. What does not fit raises ValueError."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.compiler.signature import SIGNIFICAND_BITS, Layout, ScalarLayout, StructLayout
from sim.workload.layouts import SCALAR_DTYPES, check_fits, dtype_of, encode, innermost, scalar_names


def own_type_name(dtype: np.dtype[Any]) -> str:
    """Metal's name for the scalars of an array."""
    for name, candidate in SCALAR_DTYPES.items():
        if candidate == dtype:
            return name
    if dtype == np.complex64:
        return "float2"
    raise ValueError(f"Metal has no {dtype}; give the buffer a type, such as float, to convert it to")


def convert(array: NDArray[Any], layout: Layout) -> tuple[NDArray[np.uint8], tuple[int, ...]]:
    """The bytes, and their shape in elements. They are the array's own where no conversion is needed."""
    if array.dtype.kind == "c":
        array = array.view(array.real.dtype).reshape(*array.shape, 2)
    inner, counts = innermost(layout)
    dtype = dtype_of(layout)
    if isinstance(inner, ScalarLayout) and array.dtype.kind != "V":
        array = _split_elements(array, counts, dtype.shape, layout.name)
        shape = array.shape[: array.ndim - len(counts)]
        if array.shape[len(shape) :] == dtype.shape:
            return as_bytes(_scalars(array, inner.name)), shape or (1,)
    elif isinstance(inner, StructLayout) and array.dtype.names is not None:
        shape = array.shape[: array.ndim - len(counts)]
    elif array.dtype == np.uint8 or [SCALAR_DTYPES[name] for name in scalar_names(layout)] == [array.dtype]:
        return as_bytes(array), (count_elements(array.nbytes, layout),)
    else:
        wanted = "a structured array with its fields" if isinstance(inner, StructLayout) else "plain numbers"
        raise ValueError(f"an array of {array.dtype} cannot be converted to {layout.name}; give {wanted}")
    converted = np.zeros(shape, dtype)
    _assign(converted, array, layout)
    return as_bytes(converted), shape or (1,)


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def count_elements(size_bytes: int, layout: Layout) -> int:
    if size_bytes % layout.size_bytes:
        raise ValueError(
            f"{size_bytes:,} bytes are not a whole number of {layout.name} ({layout.size_bytes} bytes)"
        )
    return size_bytes // layout.size_bytes


def _split_elements(
    array: NDArray[Any], counts: tuple[int, ...], padded: tuple[int, ...], type_name: str
) -> NDArray[Any]:
    """The array with one element in its last dimensions."""
    if array.shape[array.ndim - len(counts) :] in (counts, padded):
        return array
    if array.shape[-1] % math.prod(counts):
        raise ValueError(
            f"an array of shape {array.shape} does not end in whole {type_name}, of shape {counts}"
        )
    return array.reshape(-1, *counts)


def _assign(target: NDArray[Any], source: NDArray[Any], layout: Layout) -> None:
    inner, counts = innermost(layout)
    if source.shape != target.shape:
        unpadded: Any = (..., *map(slice, counts))
        target = target[unpadded]
    if source.shape != target.shape:
        raise ValueError(f"an array of shape {source.shape} does not fit {layout.name}, of shape {counts}")
    if isinstance(inner, ScalarLayout) and source.dtype.kind in "biuf":
        target[...] = _scalars(source, inner.name)
        return
    if not isinstance(inner, StructLayout) or source.dtype.names is None:
        raise ValueError(f"an array of {source.dtype} cannot be converted to {layout.name}")
    fields = {field.name: field.layout for field in inner.fields}
    if set(source.dtype.names) != set(fields):
        raise ValueError(
            f"{inner.name} has the fields {list(fields)}, but the array has {list(source.dtype.names)}"
        )
    for name, field_layout in fields.items():
        _assign(target[name], source[name], field_layout)


def _scalars(array: NDArray[Any], scalar: str) -> NDArray[Any]:
    # For bfloat, an array of uint16 holds the bits, as a dump writes them.
    if array.dtype == SCALAR_DTYPES[scalar]:
        return array
    is_float = scalar in SIGNIFICAND_BITS
    checked = array[np.isfinite(array)] if is_float else array
    if checked.size:
        check_fits(checked.min().item(), scalar)
        check_fits(checked.max().item(), scalar)
    converted = encode(array, scalar)
    if not is_float and not np.array_equal(converted, array):
        raise ValueError(f"the array holds fractions, which do not fit {scalar}")
    return converted
