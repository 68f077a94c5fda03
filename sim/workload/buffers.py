"""A scenario's buffers, given their types and recipes for their contents."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from scenarios.frozen import frozen
from scenarios.model import encoded
from scenarios.model import scenario as written
from scenarios.model.structures import Structure
from sim.cache import digest
from sim.compiler.signature import Layout
from sim.errors import BindingError
from sim.workload.arrays import as_bytes, convert, count_elements, own_type_name
from sim.workload.contents import Generated, Given
from sim.workload.layouts import dtype_of, scalar_names
from sim.workload.limits import check_buffer_size
from sim.workload.literals import as_elements, lay_out_fill, lay_out_literal
from sim.workload.model import Buffer


@frozen
class PreparedBuffer:
    buffer: Buffer
    digest: str
    holds: frozenset[str]  # the scalar types of its first contents; none if those are zero or raw bytes
    left_out: tuple[str, ...]  # fields that its values do not give


class BufferTable:
    """Positions are never used again."""

    def __init__(self) -> None:
        self.positions: dict[str, int] = {}
        self.prepared: dict[int, PreparedBuffer] = {}
        self._count = itertools.count()

    def __getitem__(self, position: int) -> Buffer:
        return self.prepared[position].buffer

    def add(self, prepared: PreparedBuffer) -> int:
        position = self.positions[prepared.buffer.name] = next(self._count)
        self.prepared[position] = prepared
        return position

    def remove(self, name: str) -> None:
        del self.prepared[self.positions.pop(name)]


def prepare_buffer(source: written.Buffer, layout_of: Callable[[str], Layout]) -> PreparedBuffer:
    try:
        prepared = _prepare(source, layout_of)
    except ValueError as error:
        raise BindingError(f"{source.place}: buffer '{source.name}': {error}") from None
    check_buffer_size(source.name, prepared.buffer.size_bytes, source.place)
    count = prepared.buffer.size_bytes // prepared.buffer.dtype.itemsize
    if source.count not in (None, count):
        raise BindingError(
            f"{source.place}: buffer '{source.name}' has a count of {source.count:,}, "
            f"but its contents make {count:,} of {prepared.buffer.type_name}"
        )
    return prepared


def index_bytes_of(buffer: Buffer, type_key: str) -> int:
    """Raises ValueError unless it holds indices. `type_key` is what the user may give to say that it does."""
    scalar = buffer.dtype.base
    is_padded = buffer.type_name.endswith("3") and not buffer.type_name.startswith("packed_")
    if scalar.kind not in "iu" or scalar.itemsize not in (2, 4) or is_padded:
        raise ValueError(
            f"indices are ushort or uint, but buffer '{buffer.name}' holds {buffer.type_name}; "
            f"give it one of those types, or give {type_key} to take its bytes as they are"
        )
    return scalar.itemsize


def check_one_vertex_a_row(buffer: Buffer, vertex_bytes: int, stride_key: str) -> None:
    """Raises ValueError for an array, such as one of shape (n, 3, 3), whose rows may be several vertices."""
    is_scalar = not buffer.dtype.shape and buffer.dtype.kind != "V"
    vectors = buffer.shape[:-1] if is_scalar else buffer.shape
    each_bytes, in_a_row = buffer.size_bytes // math.prod(vectors), math.prod(vectors[1:])
    if in_a_row > 1 and vertex_bytes <= each_bytes:
        raise ValueError(
            f"each row of buffer '{buffer.name}' could be one vertex or {in_a_row:,}: "
            f"give a `{stride_key}` of {each_bytes * in_a_row:,} or of {each_bytes:,}"
        )


def _prepare(source: written.Buffer, layout_of: Callable[[str], Layout]) -> PreparedBuffer:
    given, type_name = source.contents, source.type_name
    assert not isinstance(given, Structure)
    if type_name is None:
        assert isinstance(given, written.Data)
        if given.array.dtype.kind == "V":
            return _untyped_records(source, given)
        type_name = own_type_name(given.array.dtype)
    layout = layout_of("uchar" if type_name == encoded.TYPE_NAME else type_name)
    if layout.size_bytes == 0:
        raise ValueError(f"{type_name} has no size")

    contents: Generated | Given
    left_out: list[str] = []
    holds_numbers = True
    if isinstance(given, written.Fill):
        assert source.count is not None
        check_buffer_size(source.name, source.count * layout.size_bytes, source.place)
        shape: tuple[int, ...] = (source.count,)
        contents = lay_out_fill(given.element, layout, source.count, source.name)
        identity, holds_numbers = repr(contents), bool(contents.parts)
    elif isinstance(given, written.Values):
        items, array_layout = as_elements(given.elements, layout)
        check_buffer_size(source.name, array_layout.size_bytes, source.place)
        data, left_out = lay_out_literal(items, array_layout, source.name)
        contents, shape, identity = Given(np.frombuffer(data, np.uint8)), (len(items),), digest(data)
    elif given.is_raw:
        contents, shape = Given(given.array), (count_elements(given.array.nbytes, layout),)
        identity, holds_numbers = given.digest, source.type_name is not None
    else:
        converted, shape = convert(given.array, layout)
        contents, identity = Given(converted), given.digest

    size_bytes = math.prod(shape) * layout.size_bytes
    return PreparedBuffer(
        Buffer(
            source.name,
            type_name,
            dtype_of(layout),
            shape,
            size_bytes,
            contents,
            source.is_output,
            source.allocation.storage,
        ),
        digest(repr((source.name, type_name, layout, shape, source.is_output)), identity),
        frozenset(scalar_names(layout) if holds_numbers else ()),
        tuple(left_out),
    )


def _untyped_records(source: written.Buffer, data: written.Data) -> PreparedBuffer:
    """A structured array with no `type` is taken as it lies in memory."""
    array = data.array
    contents = Given(as_bytes(array))
    return PreparedBuffer(
        Buffer(
            source.name,
            "struct",
            array.dtype,
            array.shape,
            array.nbytes,
            contents,
            source.is_output,
            source.allocation.storage,
        ),
        digest(repr((source.name, source.is_output)), data.digest),
        frozenset(),
        (),
    )
