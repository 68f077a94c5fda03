"""A scenario's `acceleration_structures`."""

import functools
import operator
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from scenarios.files import fields
from scenarios.files.bindings import has
from scenarios.files.buffers import read_buffer
from scenarios.files.expressions import Scope
from scenarios.files.fields import VERTEX_FORMATS, Count, Flag, Keys, Nested, Positive, Triple, member_of
from scenarios.files.heaps import Heaps
from scenarios.files.syntax import BufferSliceKeys
from scenarios.files.values import read, read_literal, to_text
from scenarios.files.yaml import Node
from scenarios.model.scenario import Buffer, Data, Values
from scenarios.model.structures import (
    INSTANCE_DESCRIPTOR,
    Geometry,
    InstanceOption,
    Instances,
    InstanceStructure,
    PrimitiveStructure,
    Source,
    Structure,
)
from scenarios.scenes import transforms
from scenarios.scenes.transforms import Floats

_Word = Annotated[Count, Field(lt=2**32)]
_TRIANGLE_KEYS = ("vertex_format", "vertex_stride", "indices", "index_type", "triangle_count", "transform")
_BOX_KEYS = ("bounding_box_stride", "bounding_box_count")
_UNSUPPORTED = {
    "control_points": "curves",
    "motion_keyframe_count": "motion keyframes",
    "motion_transforms": "motion transforms",
    "intersection_function_table_offset": "intersection function tables",
}
_to_option = member_of(InstanceOption, "MTLAccelerationStructureInstanceOption")


class _StructureKeys(Keys):
    geometry: Nested = None
    instances: Nested = None

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        if (self.geometry is None) == (self.instances is None):
            raise ValueError("give either geometry or instances")
        return self


class _GeometryKeys(Keys):
    vertices: Nested = None
    vertex_format: fields.VertexFormat = VERTEX_FORMATS["float3"]
    vertex_stride: Positive | None = None
    indices: Nested = None
    index_type: fields.IndexBytes | None = None
    triangle_count: Count | None = None
    transform: Nested = None
    bounding_boxes: Nested = None
    bounding_box_stride: Positive | None = None
    bounding_box_count: Count | None = None
    opaque: Flag = False
    primitive_data: Nested = None
    primitive_data_stride: Positive | None = None
    primitive_data_element_size: Positive | None = None

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        if (self.vertices is None) == (self.bounding_boxes is None):
            raise ValueError("give one of vertices, bounding_boxes and scene")
        kind, others = (
            ("vertices", _TRIANGLE_KEYS) if self.vertices is None else ("bounding_boxes", _BOX_KEYS)
        )
        if idle := self.model_fields_set.intersection(others):
            raise ValueError(f"{min(idle)} is for a geometry that has {kind}")
        return self


class _InstanceKeys(Keys):
    structure: Nested
    transform: Nested = None
    scale: Triple = (1, 1, 1)
    rotate: Triple = (0, 0, 0)
    translate: Triple = (0, 0, 0)
    mask: _Word = 2**32 - 1
    options: Nested = None
    user_id: _Word = 0


class _DescriptorKeys(Keys):
    descriptors: Nested
    structures: Nested


def read_structures(
    declared: Node, buffers: Mapping[str, Buffer], heaps: Heaps, root: Path, scope: Scope
) -> list[Buffer]:
    reader = _Reader(declared, buffers, heaps, root, scope)
    return [
        Buffer(name, None, None, reader.named(name), False, node.place)
        for name, node in declared.entries().items()
    ]


class _Reader:
    def __init__(
        self, declared: Node, buffers: Mapping[str, Buffer], heaps: Heaps, root: Path, scope: Scope
    ) -> None:
        self._declared, self._buffers = declared.entries(), buffers
        self._heaps, self._root, self._scope = heaps, root, scope
        self._known: dict[str, Structure] = {}

    def named(self, name: str) -> Structure:
        if name not in self._known:
            self._known[name] = self._structure(self._declared[name], name)
        return self._known[name]

    def _structure(self, node: Node, name: str | None = None) -> Structure:
        _refuse_unsupported(node)
        if node.validate(_StructureKeys).instances is None:
            return PrimitiveStructure(tuple(map(self._geometry, node["geometry"].items())), name)
        return InstanceStructure(tuple(map(self._instances, node["instances"].items())))

    def _instanced(self, node: Node) -> PrimitiveStructure:
        """By its name, or written in place."""
        name = None if isinstance(node.value, dict) else read(node, to_text, self._scope)
        if name is not None and name not in self._declared:
            raise node.unknown("acceleration structure", name, self._declared)
        if (node if name is None else self._declared[name])["instances"].value is not None:
            raise node.error("an instance of an instance acceleration structure is not supported")
        structure = self._structure(node) if name is None else self.named(name)
        assert isinstance(structure, PrimitiveStructure)
        return structure

    def _geometry(self, node: Node) -> Geometry:
        _refuse_unsupported(node)
        keys = node.validate(_GeometryKeys, self._scope)
        is_boxes = keys.vertices is None
        if is_boxes:
            places = self._source(node["bounding_boxes"], "packed_float3[2]", keys.bounding_box_stride)
        else:
            places = self._source(node["vertices"], "packed_float3", keys.vertex_stride)
        matrices = None if keys.transform is None else self._matrices(node["transform"])
        if matrices is not None and len(matrices) != 1:
            raise node["transform"].error("a geometry has one transform")
        data = None
        if keys.primitive_data is not None:
            data = self._source(node["primitive_data"], None, keys.primitive_data_stride)
        return Geometry(
            places=places,
            is_boxes=is_boxes,
            vertex_format=keys.vertex_format,
            indices=None if keys.indices is None else self._source(node["indices"], "uint"),
            index_bytes=keys.index_type,
            count=keys.bounding_box_count if is_boxes else keys.triangle_count,
            transform=None if matrices is None else matrices[0, :3].T.tolist(),
            is_opaque=keys.opaque,
            primitive_data=data,
            primitive_data_bytes=keys.primitive_data_element_size,
            place=node.place,
        )

    def _instances(self, node: Node) -> Instances:
        _refuse_unsupported(node)
        if node["descriptors"].value is not None:
            node.validate(_DescriptorKeys)
            structures = tuple(map(self._instanced, node["structures"].items()))
            return Instances(self._source(node["descriptors"], None), structures, node.place)
        keys = node.validate(_InstanceKeys, self._scope)
        moved = transforms.translation(keys.translate) @ transforms.turning(keys.rotate)
        matrices = np.eye(4)[None] if keys.transform is None else self._matrices(node["transform"])
        options = (read(item, _to_option, self._scope) for item in node["options"].items())
        descriptors = np.zeros(len(matrices), INSTANCE_DESCRIPTOR)
        descriptors["transform"] = (moved @ transforms.scaling(keys.scale) @ matrices)[:, :3].swapaxes(1, 2)
        descriptors["options"] = functools.reduce(operator.or_, options, 0)
        descriptors["mask"], descriptors["user_id"] = keys.mask, keys.user_id
        buffer = Buffer("descriptors", None, None, Data(descriptors), False, node.place)
        return Instances(Source(buffer, False), (self._instanced(node["structure"]),), node.place)

    def _matrices(self, node: Node) -> Floats:
        """[matrix, row, column], from one list of columns or from a list of those."""
        given = node.value if isinstance(node.value, np.ndarray) else read_literal(node, self._scope)
        try:
            columns = np.array(given, float, ndmin=3)
        except (TypeError, ValueError):
            columns = np.empty(0)
        if columns.shape[1:] not in ((4, 3), (4, 4)) or not np.isfinite(columns).all():
            raise node.error("expected four columns of three numbers, of which the last is the translation")
        if columns.shape[2] == 4 and not np.allclose(columns[..., 3], [0, 0, 0, 1]):
            raise node.error("the columns of a 4 x 4 transform end in 0, 0, 0 and 1; are these its rows?")
        matrices = transforms.translation(np.zeros((len(columns), 3)))
        matrices[:, :3] = columns[..., :3].swapaxes(1, 2)
        return matrices

    def _source(self, node: Node, list_type: str | None, stride_bytes: int | None = None) -> Source:
        """`list_type` is what a plain list holds."""
        key, offset_bytes = str(node.path[-1]), 0
        if isinstance(node.value, list):
            if list_type is None:
                raise node.error("a list needs a type, as in {type: float, values: [1, 2]}")
            values = Values(tuple(read_literal(item, self._scope) for item in node.items()))
            return Source(Buffer(key, list_type, None, values, False, node.place), False, 0, stride_bytes)
        if has(node, "buffer"):
            node, offset_bytes = node["buffer"], node.validate(BufferSliceKeys, self._scope).offset
        elif isinstance(node.value, dict | np.ndarray):
            buffer = read_buffer(key, node, None, self._heaps, self._root, self._scope)
            return Source(buffer, False, 0, stride_bytes)
        if (name := read(node, to_text, self._scope)) not in self._buffers:
            raise node.unknown("buffer", name, self._buffers)
        return Source(self._buffers[name], True, offset_bytes, stride_bytes)


def _refuse_unsupported(node: Node) -> None:
    for key, what in _UNSUPPORTED.items():
        if node[key].value is not None:
            raise node[key].error(f"{what} are not supported")
