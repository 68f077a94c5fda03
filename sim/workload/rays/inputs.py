"""A structure's primitives and instances, read from its buffers and checked against their sizes."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.model import scenario as written
from scenarios.model.structures import (
    INSTANCE_DESCRIPTOR,
    Geometry,
    Instances,
    PrimitiveStructure,
    Source,
    Structure,
)
from sim.cache import digest
from sim.compiler.signature import Layout
from sim.errors import BindingError
from sim.workload.buffers import PreparedBuffer, check_one_vertex_a_row, index_bytes_of, prepare_buffer
from sim.workload.model import Buffer

Points = NDArray[np.float32]

_BOX = np.dtype(("<f4", (2, 3)))
_PLAIN_DESCRIPTOR_BYTES = INSTANCE_DESCRIPTOR.itemsize - 4


def sources_of(structure: Structure) -> Iterator[Source]:
    if isinstance(structure, PrimitiveStructure):
        for geometry in structure.geometries:
            yield from filter(None, (geometry.places, geometry.indices, geometry.primitive_data))
        return
    yield from (group.descriptors for group in structure.groups)
    for instanced in instanced_by(structure.groups):
        yield from sources_of(instanced)


def instanced_by(groups: tuple[Instances, ...]) -> list[PrimitiveStructure]:
    return list(dict.fromkeys(each for group in groups for each in group.structures))


class NamedBuffers:
    """Each is prepared once, and its bytes are made once, however many geometries lie in it."""

    def __init__(self, layout_of: Callable[[str], Layout]) -> None:
        self.layout_of = layout_of
        self._prepared: dict[str, PreparedBuffer] = {}
        self._bytes: dict[str, NDArray[np.uint8]] = {}

    def prepared(self, source: written.Buffer) -> PreparedBuffer:
        if source.name not in self._prepared:
            self._prepared[source.name] = prepare_buffer(source, self.layout_of)
        return self._prepared[source.name]

    def bytes_of(self, buffer: Buffer) -> NDArray[np.uint8]:
        if buffer.name not in self._bytes:
            self._bytes[buffer.name] = buffer.contents.make()
        return self._bytes[buffer.name]


class Inputs:
    def __init__(self, structure: Structure, named: NamedBuffers) -> None:
        self._named = named
        self._prepared = {
            source: named.prepared(source.buffer)
            if source.is_named
            else prepare_buffer(source.buffer, named.layout_of)
            for source in sources_of(structure)
        }
        self._numbers: dict[PrimitiveStructure, int] = {}
        self.digest = digest(repr(self._identity(structure)))
        own = (prepared for source, prepared in self._prepared.items() if not source.is_named)
        self.left_out = tuple(field for prepared in own for field in prepared.left_out)

    def _identity(self, part: Any) -> object:
        """All that the built structure depends on."""
        if isinstance(part, Source):
            return self._prepared[part].digest, part.offset_bytes, part.stride_bytes
        if isinstance(part, PrimitiveStructure):
            if part in self._numbers:
                return self._numbers[part]
            self._numbers[part] = len(self._numbers)
        if is_dataclass(part):
            return {each.name: self._identity(getattr(part, each.name)) for each in fields(part)} | {
                "place": ""
            }
        return tuple(map(self._identity, part)) if isinstance(part, tuple) else part

    def primitives(self, geometry: Geometry) -> tuple[Points, NDArray[np.uint8]]:
        """[primitive, corner, axis], and [primitive, byte] of data. A box repeats its high corner."""
        try:
            if geometry.is_boxes:
                corners = self._elements(geometry.places, _BOX, geometry.count)[:, [0, 1, 1]]
            else:
                corners = self._triangles(geometry)
            if (source := geometry.primitive_data) is None:
                return corners, np.empty((len(corners), 0), np.uint8)
            size_bytes = geometry.primitive_data_bytes or self._stride_bytes(source, 1)
            return corners, self._elements(source, np.dtype((np.uint8, (size_bytes,))), len(corners))
        except ValueError as error:
            raise BindingError(f"{geometry.place}: {error}") from None

    def descriptors(self, group: Instances) -> NDArray[Any]:
        source, buffer = group.descriptors, self._buffer(group.descriptors)
        size_bytes = self._stride_bytes(source, _PLAIN_DESCRIPTOR_BYTES)
        if size_bytes not in (_PLAIN_DESCRIPTOR_BYTES, INSTANCE_DESCRIPTOR.itemsize):
            raise BindingError(
                f"{group.place}: buffer '{buffer.name}' holds {buffer.type_name}, not "
                "MTLAccelerationStructureInstanceDescriptor or "
                "MTLAccelerationStructureUserIDInstanceDescriptor"
            )
        given = self._elements(source, np.dtype((np.uint8, (size_bytes,))), None)
        padded = np.pad(given, ((0, 0), (0, INSTANCE_DESCRIPTOR.itemsize - size_bytes)))
        descriptors = padded.view(INSTANCE_DESCRIPTOR).reshape(-1)
        if (is_astray := descriptors["structure"] >= len(group.structures)).any():
            first = int(is_astray.argmax())
            raise BindingError(
                f"{group.place}: descriptor {first:,} names structure {descriptors['structure'][first]:,}, "
                f"but `structures` has only {len(group.structures):,}"
            )
        return descriptors

    def _triangles(self, geometry: Geometry) -> Points:
        count = None if geometry.count is None else 3 * geometry.count
        stored = self._stored_vertices(geometry, count if geometry.indices is None else None)
        if geometry.indices is None:
            vertices = _placed(stored, geometry)
        else:
            indices = self._indices(geometry.indices, geometry.index_bytes, count)
            if indices.size and indices.max() >= len(stored):
                raise ValueError(
                    f"index {indices.max():,} is out of range: buffer "
                    f"'{geometry.places.buffer.name}' holds {len(stored):,} vertices"
                )
            is_small_part = len(indices) < len(stored)
            vertices = (
                _placed(stored[indices], geometry) if is_small_part else _placed(stored, geometry)[indices]
            )
        if len(vertices) % 3:
            kind = "vertices" if geometry.indices is None else "indices"
            raise ValueError(f"{len(vertices):,} {kind} are not a whole number of triangles")
        return vertices.reshape(-1, 3, 3)

    def _stored_vertices(self, geometry: Geometry, count: int | None) -> NDArray[Any]:
        form, buffer = geometry.vertex_format, self._buffer(geometry.places)
        held = buffer.dtype.base
        if held.kind != "V" and held not in (form.dtype, np.uint8):
            raise ValueError(f"buffer '{buffer.name}' holds {buffer.type_name}, but `vertex_format` does not")
        vertex = np.dtype((form.dtype, (form.components,)))
        if geometry.places.stride_bytes is None:
            check_one_vertex_a_row(buffer, vertex.itemsize, "vertex_stride")
        return self._elements(geometry.places, vertex, count)[:, :3]

    def _indices(self, source: Source, index_bytes: int | None, count: int | None) -> NDArray[Any]:
        index_bytes = index_bytes or index_bytes_of(self._buffer(source), "an `index_type`")
        return self._elements(source, np.dtype(f"<u{index_bytes}"), count, index_bytes)

    def _buffer(self, source: Source) -> Buffer:
        return self._prepared[source].buffer

    def _stride_bytes(self, source: Source, size_bytes: int) -> int:
        """A buffer's element, or a row of them. Where that is too small, they lie end to end."""
        buffer = self._buffer(source)
        return source.stride_bytes or max(buffer.size_bytes // buffer.shape[0], size_bytes)

    def _elements(
        self, source: Source, dtype: np.dtype[Any], count: int | None, stride_bytes: int | None = None
    ) -> NDArray[Any]:
        buffer, stride_bytes = (
            self._buffer(source),
            stride_bytes or self._stride_bytes(source, dtype.itemsize),
        )
        held = max((buffer.size_bytes - source.offset_bytes - dtype.itemsize) // stride_bytes + 1, 0)
        if held < (1 if count is None else count):
            after = f" after offset {source.offset_bytes:,}" if source.offset_bytes else ""
            raise ValueError(
                f"it needs {count or 1:,} elements of {dtype.itemsize} bytes, {stride_bytes} apart, "
                f"but buffer '{buffer.name}' has {held:,}{after}"
            )
        data = self._named.bytes_of(buffer) if source.is_named else buffer.contents.make()
        return np.ndarray(
            (held if count is None else count,), dtype, data[source.offset_bytes :], 0, (stride_bytes,)
        )


def _placed(given: NDArray[Any], geometry: Geometry) -> Points:
    form = geometry.vertex_format
    vertices = np.zeros((len(given), 3), np.float32)
    vertices[:, : given.shape[1]] = given
    if form.is_normalized:
        vertices = np.maximum(vertices / np.iinfo(form.dtype).max, np.float32(-1))
    if geometry.transform is not None:
        # Unlike a matrix product, this rounds equal vertices alike on every machine.
        *axes, moved = np.array(geometry.transform)
        with np.errstate(invalid="ignore", over="ignore"):
            vertices = sum((vertices[:, [n]] * axes[n] for n in range(3)), moved).astype(np.float32)
    return vertices
