"""A kernel's imageblocks: the memory that our headers address, and the slices that go from it to textures."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from scenarios.model.formats import FORMATS, Encoding, PixelFormat
from scenarios.model.metal import TextureType
from sim.compiler.program import REGION_SHIFT
from sim.compiler.signature import ArrayLayout, Layout, Signature, StageMemory, StructLayout
from sim.errors import ExecutionError
from sim.execute.kernels.state import LANES, Space
from sim.execute.machine.machine import Machine
from sim.execute.machine.regions import BoundRegion, stage_region
from sim.execute.textures.channels import one_bits, srgb_to_linear, value_type
from sim.workload.layouts import dtype_of

Planes = NDArray[np.uint32]  # [channel, row, column], of what a shader reads

# These records are those of imageblock.h.
PIXEL_COLORS = np.dtype([("count", "u4"), ("masks", "u1", 4), ("first_samples", "u1", 4)])
_WORDS = ("is_implicit", "source", "source_bytes", "x", "y", "layer", "level", "width", "height")
_SLICE_WRITE = np.dtype([("texture", "i8"), *((name, "u4") for name in _WORDS)], align=True)
_QUEUE = np.dtype([("count", "u4"), ("writes", _SLICE_WRITE, 1024)], align=True)
_PIXEL_FORMATS = {name.lower(): each for name, each in FORMATS.items()} | {
    "srgba8unorm": FORMATS["rgba8Unorm_srgb"],
    "rgb10a2": FORMATS["rgb10a2Unorm"],
    "rg11b10f": FORMATS["rg11b10Float"],
    "rgb9e5": FORMATS["rgb9e5Float"],
}


def imageblock_regions(
    signature: Signature, width: int, height: int, samples: int = 1
) -> dict[StageMemory, BoundRegion]:
    cells, shape = width * height * samples, np.array([width, height, samples], np.uint32).tobytes()
    explicit, implicit = signature.explicit_imageblock, signature.implicit_imageblock
    name, queue = f"the {width} x {height} imageblock", np.zeros(_QUEUE.itemsize, np.uint8)
    return {
        StageMemory.IMAGEBLOCK_SHAPE: BoundRegion(name, Space.DEVICE, len(shape), data=shape),
        StageMemory.EXPLICIT_IMAGEBLOCK: stage_region(name, cells * explicit.size_bytes if explicit else 0),
        StageMemory.IMPLICIT_IMAGEBLOCK: stage_region(name, cells * implicit.cell_bytes if implicit else 0),
        StageMemory.WRITTEN_CELLS: stage_region(name, cells),
        StageMemory.PIXEL_COLORS: stage_region(name, width * height * PIXEL_COLORS.itemsize),
        StageMemory.SLICE_WRITES: replace(stage_region("the slices to be written", len(queue)), host=queue),
    }


class SliceWriter:
    """A write is done after the round of turns that asked for it, and so before any barrier is passed."""

    def __init__(
        self, machine: Machine, command: int, color_planes: Callable[[int], Planes | None] | None = None
    ) -> None:
        self._machine, self._command, self._color_planes = machine, command, color_planes
        self._bound = machine.commands[command]
        self._queue = machine.stage_memory(command, StageMemory.SLICE_WRITES).view(_QUEUE)
        shape = machine.stage_memory(command, StageMemory.IMAGEBLOCK_SHAPE).view(np.uint32)
        self._shape: list[int] = shape.tolist()
        self._block = np.zeros((4, LANES, LANES), np.uint32)

    def write_queued(self) -> None:
        for write in self._queue["writes"][0, : self._queue["count"][0]].tolist():
            self._write(*write)
        self._queue["count"] = 0

    def _write(
        self,
        texture: int,
        is_implicit: int,
        source: int,
        source_bytes: int,
        x: int,
        y: int,
        layer: int,
        level: int,
        width: int,
        height: int,
    ) -> None:
        # Imported here, since it brings kernels that most dispatches do not need.
        from sim.execute.render.kernels.blocks import write_block

        region = texture >> REGION_SHIFT
        view = self._bound.regions[region].view
        if view is None or level >= view.levels or layer >= view.slices:
            return
        planes = self._color(source) if is_implicit else self._member(source, source_bytes, view.format)
        planes = planes[:, :height, :width]
        self._block[:3], self._block[3] = 0, one_bits(view.format)
        image = replace(view, type=TextureType.TYPE_2D, levels=1, slices=1)
        image = replace(image, first_level=view.first_level + level, first_slice=view.first_slice + layer)
        with self._machine.narrowed(self._command, region, image):
            for top in range(0, planes.shape[1], LANES):
                for left in range(0, planes.shape[2], LANES):
                    part = planes[:, top : top + LANES, left : left + LANES]
                    channels, rows, columns = part.shape
                    self._block[:channels, :rows, :columns] = part
                    place = x + left, y + top, columns, rows
                    write_block(self._machine.states, region, *place, self._block.ctypes.data)

    def _color(self, index: int) -> Planes:
        planes = self._color_planes(index) if self._color_planes else None
        if planes is None:
            raise self._refusal(f"the slice of color[{index}], but there is no such attachment")
        return planes

    def _member(self, offset_bytes: int, size_bytes: int, target: PixelFormat) -> Planes:
        cell = self._bound.signature.explicit_imageblock
        member = _member_at(cell, offset_bytes, size_bytes) if cell else None
        if cell is None or member is None:
            raise self._refusal("a slice that is not a scalar, a vector or a pixel of its imageblock")
        memory = self._machine.stage_memory(self._command, StageMemory.EXPLICIT_IMAGEBLOCK)
        width, height, _ = self._shape
        cells = memory.reshape(-1, width, cell.size_bytes)[:height]
        raw = cells[..., offset_bytes : offset_bytes + size_bytes].copy()
        if pixel_format := _pixel_format(member):
            values = _decoded(raw.view(f"u{size_bytes}").astype(np.uint64), pixel_format)
        else:
            element, count = (
                (member.element, member.count) if isinstance(member, ArrayLayout) else (member, 1)
            )
            values = raw.view(dtype_of(element))[..., :count]
        if (values.dtype.kind == "f") != (target.shader_type == "float"):
            raise self._refusal(f"a slice of {member.name} to a texture of {target.name}")
        return np.moveaxis(values.astype(value_type(target)).view(np.uint32), -1, 0)

    def _refusal(self, what: str) -> ExecutionError:
        return ExecutionError(f"{self._bound.place}: '{self._bound.signature.name}' writes {what}")


def _pixel_format(layout: Layout) -> PixelFormat | None:
    return _PIXEL_FORMATS.get(layout.name.partition("<")[0]) if isinstance(layout, StructLayout) else None


def _member_at(layout: Layout, offset_bytes: int, size_bytes: int) -> Layout | None:
    if isinstance(layout, StructLayout) and not _pixel_format(layout):
        found = (_member_at(f.layout, offset_bytes - f.offset_bytes, size_bytes) for f in layout.fields)
        return next(filter(None, found), None)
    if not 0 <= offset_bytes < layout.size_bytes:
        return None
    if isinstance(layout, ArrayLayout) and (layout.size_bytes > size_bytes or "[" in layout.name):
        return _member_at(layout.element, offset_bytes % layout.element.size_bytes, size_bytes)
    return layout if layout.size_bytes == size_bytes else None


def _decoded(texels: NDArray[np.uint64], pixel_format: PixelFormat) -> NDArray[np.float64]:
    """From [row, column, 1] to [row, column, channel]."""
    count, encoding = pixel_format.channels, pixel_format.encoding
    bits, shifts = np.array(pixel_format.bits[:count]), np.array(pixel_format.shifts[:count], np.uint64)
    levels = (texels >> shifts).astype(np.int64) & (2**bits - 1)
    values: NDArray[np.float64] = levels / (2**bits - 1)
    if encoding is Encoding.FLOAT:
        values[:] = (levels << 15 - bits).astype(np.uint16).view(np.float16)
    elif encoding is Encoding.SHARED_EXPONENT:
        values[:] = np.ldexp(levels, (texels >> 27).astype(np.int64) - 24)
    elif encoding is Encoding.SNORM:
        half = 2 ** (bits - 1)
        values[:] = np.maximum(((levels ^ half) - half) / (half - 1), -1)
    elif encoding is Encoding.SRGB:
        values[..., :3] = srgb_to_linear()[levels[..., :3]]
    return values
