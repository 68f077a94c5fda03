"""What acceleration structures are built from. To the rest of a scenario, a structure is a buffer."""

from dataclasses import dataclass
from enum import IntFlag
from typing import TYPE_CHECKING

import numpy as np

from scenarios.model.state import VertexFormat

if TYPE_CHECKING:
    from scenarios.model.scenario import Buffer

# MTLAccelerationStructureUserIDInstanceDescriptor. The plain descriptor lacks the last field.
INSTANCE_DESCRIPTOR = np.dtype(
    [
        ("transform", "<f4", (4, 3)),
        *((name, "<u4") for name in ("options", "mask", "function_table_offset", "structure", "user_id")),
    ]
)


class InstanceOption(IntFlag):
    NONE = 0
    DISABLE_TRIANGLE_CULLING = 1
    TRIANGLE_FRONT_FACING_WINDING_COUNTER_CLOCKWISE = 2
    OPAQUE = 4
    NON_OPAQUE = 8


@dataclass(frozen=True, eq=False)
class Source:
    """Elements in a buffer's first contents."""

    buffer: "Buffer"
    is_named: bool  # else it was written in place, and is no resource of the scenario
    offset_bytes: int = 0
    stride_bytes: int | None = None  # None: that of the buffer's type


@dataclass(frozen=True, eq=False)
class Geometry:
    places: Source  # vertices, or bounding boxes
    is_boxes: bool
    vertex_format: VertexFormat
    indices: Source | None
    index_bytes: int | None  # None: those of the buffer's type
    count: int | None  # of primitives; None: to the buffer's end
    transform: list[list[float]] | None  # four columns of three
    is_opaque: bool
    primitive_data: Source | None
    primitive_data_bytes: int | None  # None: its stride
    place: str


@dataclass(frozen=True, eq=False)
class PrimitiveStructure:
    geometries: tuple[Geometry, ...]
    name: str | None  # None if it was written in place


@dataclass(frozen=True, eq=False)
class Instances:
    descriptors: Source
    structures: tuple[PrimitiveStructure, ...]  # which the descriptors number
    place: str


@dataclass(frozen=True, eq=False)
class InstanceStructure:
    groups: tuple[Instances, ...]


Structure = PrimitiveStructure | InstanceStructure
