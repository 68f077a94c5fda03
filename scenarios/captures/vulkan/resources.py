"""Memory, buffers and images, with the contents that the host knows them to have."""

import math
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from scenarios.captures.file.calls import Struct
from scenarios.captures.vulkan.formats import (
    COLOR,
    DEPTH,
    STENCIL,
    aspect_block_bytes,
    pixel_format,
    supported_format,
)
from scenarios.frozen import frozen
from scenarios.limits import Limit
from scenarios.model.metal import Size

Bytes = NDArray[np.uint8]
Part = tuple[int, int, int]  # an aspect, a level and a layer
WHOLE_BUFFER: Part = (0, 0, 0)
REMAINING = 2**32 - 1
WHOLE_SIZE = 2**64 - 1


def zeros(*shape: int) -> Bytes:
    """The system gives their pages only as they are written."""
    if math.prod(shape) > Limit.RESOURCE_MIB.most_bytes:
        raise ValueError(f"more than {Limit.RESOURCE_MIB}")
    return np.zeros(shape, np.uint8)


@dataclass(eq=False)
class Named:
    name: str  # the program's, or else its kind and handle


@dataclass(eq=False)
class Memory(Named):
    data: Bytes
    mapped_offset_bytes: int | None = None
    version: int = 0  # counts the host's changes
    # Buffers that are bound to the same bytes are one buffer.
    buffers: "dict[tuple[int, int], Buffer]" = field(default_factory=dict)
    linear_images: "weakref.WeakSet[Image]" = field(default_factory=weakref.WeakSet)

    def write(self, offset_bytes: int, data: Bytes) -> None:
        if offset_bytes + len(data) > len(self.data):
            raise ValueError(f"it writes beyond the {len(self.data):,} bytes of {self.name}")
        self.data[offset_bytes : offset_bytes + len(data)] = data
        self.version += 1


@dataclass(eq=False)
class Buffer(Named):
    size_bytes: int
    memory: Memory | None = None
    offset_bytes: int = 0
    handles: int = 0

    @property
    def bound(self) -> Memory:
        if self.memory is None:
            raise ValueError(f"{self.name} is bound to no memory")
        return self.memory

    @property
    def data(self) -> Bytes:
        return self.bound.data[self.offset_bytes : self.offset_bytes + self.size_bytes]

    def write(self, offset_bytes: int, data: Bytes) -> None:
        self.bound.write(self.offset_bytes + offset_bytes, data)

    def overlap(self, offset_bytes: int, size_bytes: int) -> range:
        """Its own bytes that lie in this stretch of its memory."""
        start = offset_bytes - self.offset_bytes
        return range(max(start, 0), min(start + size_bytes, self.size_bytes))


@dataclass(eq=False)
class Image(Named):
    format: str
    size: Size
    is_3d: bool = False
    levels: int = 1
    layers: int = 1
    samples: int = 1
    usage: int = 0
    is_reinterpreted: bool = False
    is_drawable: bool = False
    is_texel_buffer: bool = False
    # By aspect and level: [layer or depth, row, column, byte] of its blocks, as a buffer holds them.
    planes: dict[tuple[int, int], Bytes] = field(default_factory=dict)
    has_lost_samples: bool = False  # a scenario cannot give each sample its own first value
    offset_bytes: int = 0  # in its memory
    row_pitch_bytes: int = 0  # if it is linear

    @property
    def aspects(self) -> int:
        metal = pixel_format(self.format)
        return (
            COLOR
            if metal is None or metal.is_color
            else DEPTH * metal.has_depth | STENCIL * metal.has_stencil
        )

    def size_of(self, level: int) -> Size:
        width, height, depth = (max(side >> level, 1) for side in self.size)
        return width, height, depth

    def plane(self, aspect: int, level: int) -> Bytes:
        if (aspect, level) not in self.planes:
            metal, (width, height, depth) = supported_format(self.format), self.size_of(level)
            block_bytes = aspect_block_bytes(metal, aspect)
            rows, columns = -(-height // metal.block_height), -(-width // metal.block_width)
            self.planes[aspect, level] = zeros(depth * self.layers, rows, columns, block_bytes)
        return self.planes[aspect, level]

    def lies_in(self, offset_bytes: int, size_bytes: int) -> bool:
        """Whether part of a linear image is in this stretch of its memory."""
        end = self.offset_bytes + self.plane(COLOR, 0).shape[1] * self.row_pitch_bytes
        return offset_bytes < end and self.offset_bytes < offset_bytes + size_bytes

    def read_memory(self, memory: Memory) -> None:
        plane = self.plane(COLOR, 0)
        plane[...] = strided(memory.data, self.offset_bytes, plane.shape, self.row_pitch_bytes, 0)


def strided(
    data: Bytes, offset_bytes: int, shape: tuple[int, ...], row_bytes: int, image_bytes: int
) -> Bytes:
    """Blocks that lie in rows in a buffer. NumPy checks that they lie inside it."""
    return np.ndarray(shape, np.uint8, data.data, offset_bytes, (image_bytes, row_bytes, shape[3], 1))


@frozen
class View:
    image: Image
    aspects: int
    levels: range
    layers: range
    format: str
    type: str = "2D"
    swizzle: tuple[str, ...] = ()  # of red, green, blue and alpha; none if each is itself

    @property
    def size(self) -> Size:
        return self.image.size_of(self.levels.start)

    def parts(self) -> Iterator[Part]:
        for aspect in (COLOR, DEPTH, STENCIL):
            if self.aspects & aspect:
                yield from ((aspect, level, layer) for level in self.levels for layer in self.layers)


def whole_view(image: Image) -> View:
    return View(image, image.aspects, range(image.levels), range(image.layers), image.format)


def view_of(image: Image, subresources: Struct) -> View:
    """Of a VkImageSubresourceRange or a VkImageSubresourceLayers."""

    def span(first: int, count: int, available: int) -> range:
        end = available if count == REMAINING else first + count
        if not first < end <= available:
            raise ValueError(f"{image.name} has no such level or layer")
        return range(first, end)

    level = subresources["mipLevel" if "mipLevel" in subresources else "baseMipLevel"]
    levels = span(level, subresources.get("levelCount", 1), image.levels)
    layers = (
        range(1)
        if image.is_3d
        else span(subresources["baseArrayLayer"], subresources["layerCount"], image.layers)
    )
    return View(
        image, subresources["aspectMask"], levels, layers, image.format, "3D" if image.is_3d else "2D"
    )


@frozen
class BufferRange:
    buffer: Buffer
    offset_bytes: int = 0
    range_bytes: int = WHOLE_SIZE
    format: str = ""  # of a view of texels

    @property
    def size_bytes(self) -> int:
        return min(self.range_bytes, self.buffer.size_bytes - self.offset_bytes)

    @property
    def data(self) -> Bytes:
        return self.buffer.data[self.offset_bytes : self.offset_bytes + self.size_bytes]


@dataclass(eq=False)
class Sampler(Named):
    info: Struct


Resource = Buffer | Image
