"""Blits: their effect on contents, and their traffic in chunks.

Apple's GPU has no copy engine, so a blit holds cores as a shader would. The size of a chunk is assumed.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios.model.metal import Size, TextureType
from sim.execute.machine.memory import Memory
from sim.execute.scripted.scripts import Script
from sim.trace import Access, Stage, StageKind
from sim.workload.arguments import BufferArgument
from sim.workload.passes import Blit, BufferRange, Copy, Fill, GenerateMipmaps, TextureRegion
from sim.workload.textures import TextureView

_CHUNK_BYTES = 16_384
_CHUNK_TEXELS = 64  # along each side
_CHUNK_SIMDGROUPS = 8


class _Chunks(NamedTuple):
    """Rectangles, relative to the corner of a box."""

    x: NDArray[np.int64]
    y: NDArray[np.int64]
    z: NDArray[np.int64]
    width: NDArray[np.int64]
    height: NDArray[np.int64]

    @property
    def quads(self) -> NDArray[np.int64]:
        return (self.width + 1) // 2 * ((self.height + 1) // 2)


def run_blit(blit: Blit, memory: Memory) -> Stage:
    script = Script(memory, blit.place)
    if isinstance(blit, Fill):
        _bytes_of(memory, blit.destination)[: blit.size_bytes] = blit.value
        _add_byte_chunks(script, blit.size_bytes, {Access.EMIT: blit.destination})
    elif isinstance(blit, Copy):
        _copy(script, blit.source, blit.destination, blit.size)
    elif isinstance(blit, GenerateMipmaps):
        _generate_mipmaps(script, blit.view)
    else:
        _optimize(script, blit.texture)
    return script.record(StageKind.BLIT).stage(_CHUNK_SIMDGROUPS)


def _bytes_of(memory: Memory, start: BufferArgument) -> NDArray[np.uint8]:
    return memory.buffer(start.buffer)[start.offset_bytes :]


def _add_byte_chunks(script: Script, size_bytes: int, ends: dict[Access, BufferArgument]) -> None:
    starts = np.arange(0, size_bytes, _CHUNK_BYTES)
    script.add_workgroups(len(starts))
    for access, buffer in ends.items():
        script.add_steps(
            buffer, access, x=starts, width=np.minimum(size_bytes - starts, _CHUNK_BYTES), height=1
        )


def _add_chunks(script: Script, view: TextureView, size: Size) -> _Chunks:
    """No two share 64 bytes, which hold up to four blocks of a compressed format along a side."""
    grains = 4 * view.format.block_width, 4 * view.format.block_height
    across, down = (_CHUNK_TEXELS // grain * grain for grain in grains)
    z, y, x = np.mgrid[: size[2], : size[1] : down, : size[0] : across].reshape(3, -1)
    script.add_workgroups(len(x))
    return _Chunks(x, y, z, np.minimum(size[0] - x, across), np.minimum(size[1] - y, down))


def _add_rectangles(
    script: Script, region: TextureRegion, level: int, access: Access, chunks: _Chunks, is_plain: bool = False
) -> None:
    view, (x, y, z) = region.view, region.origin
    samples = script.memory.inventory.textures[view.texture].samples
    script.add_steps(
        view,
        access,
        level=level,
        slice=z + chunks.z,
        x=x + chunks.x,
        y=y + chunks.y,
        width=chunks.width,
        height=chunks.height,
        quads=-(-chunks.quads * samples // (view.format.block_width * view.format.block_height)),
        is_plain=is_plain,
    )


def _level_size(memory: Memory, view: TextureView, level: int) -> Size:
    slices, _, height, width, _ = memory.textures.texels(view, level).shape
    return width, height, slices


def _boxes(memory: Memory, view: TextureView, size: Size) -> Iterator[tuple[int, Size]]:
    """Each level of a copy, with its width, height and number of slices."""
    if view.levels > 1:
        yield from ((level, _level_size(memory, view, level)) for level in range(view.levels))
    else:
        yield 0, (size[0], size[1], size[2] if view.type is TextureType.TYPE_3D else view.slices)


def _box_of(memory: Memory, region: TextureRegion, level: int, size: Size) -> NDArray[np.uint8]:
    (x, y, z), (width, height, depth) = region.origin, size
    return memory.textures.texels(region.view, level)[z : z + depth, :, y : y + height, x : x + width]


def _copy(
    script: Script, source: BufferRange | TextureRegion, destination: BufferRange | TextureRegion, size: Size
) -> None:
    memory = script.memory
    if isinstance(source, TextureRegion):
        if isinstance(destination, TextureRegion):
            _copy_texels(script, source, destination, size)
        else:
            _copy_rows(script, destination, source, size, is_upload=False)
    elif isinstance(destination, TextureRegion):
        _copy_rows(script, source, destination, size, is_upload=True)
    else:
        _bytes_of(memory, destination.start)[: size[0]] = _bytes_of(memory, source.start)[: size[0]]
        _add_byte_chunks(script, size[0], {Access.FETCH: source.start, Access.EMIT: destination.start})


def _copy_texels(script: Script, source: TextureRegion, destination: TextureRegion, size: Size) -> None:
    memory, store = script.memory, script.memory.textures
    for views in zip(store.plane_views(source.view), store.plane_views(destination.view), strict=False):
        read, written = replace(source, view=views[0]), replace(destination, view=views[1])
        for level, box in _boxes(memory, read.view, size):
            _box_of(memory, written, level, box)[:] = _box_of(memory, read, level, box)
            store.measure_box(written.view, level, written.origin, box)
            chunks = _add_chunks(script, read.view, box)
            _add_rectangles(script, read, level, Access.TEXTURE, chunks)
            _add_rectangles(script, written, level, Access.EMIT, chunks)


def _copy_rows(script: Script, rows: BufferRange, region: TextureRegion, size: Size, is_upload: bool) -> None:
    """Between a buffer and one level. Compressed blocks are not decoded, so they change no contents."""
    memory, pixel_format = script.memory, region.view.format
    level, box = next(_boxes(memory, replace(region.view, levels=1), size))
    each_bytes = pixel_format.block_bytes if pixel_format.is_block_compressed else pixel_format.texel_bytes
    across, down = pixel_format.block_width, pixel_format.block_height
    row_bytes = rows.row_bytes or -(-box[0] // across) * each_bytes
    image_bytes = rows.image_bytes or -(-box[1] // down) * row_bytes
    if not pixel_format.is_block_compressed:
        texels, strides = _box_of(memory, region, level, box), (image_bytes, 0, row_bytes, each_bytes, 1)
        linear = np.ndarray(texels.shape, np.uint8, _bytes_of(memory, rows.start).data, strides=strides)
        if is_upload:
            texels[:] = linear
            memory.textures.measure_box(region.view, level, region.origin, box)
        else:
            linear[:] = texels
    chunks = _add_chunks(script, region.view, box)
    _add_rectangles(script, region, level, Access.EMIT if is_upload else Access.TEXTURE, chunks)
    script.add_steps(
        rows.start,
        Access.FETCH if is_upload else Access.EMIT,
        x=chunks.z * image_bytes + chunks.y // down * row_bytes + chunks.x // across * each_bytes,
        width=-(-chunks.width // across) * each_bytes,
        height=-(-chunks.height // down),
        row_bytes=row_bytes,
    )


def _generate_mipmaps(script: Script, view: TextureView) -> None:
    memory, layers = script.memory, 2 if view.type is TextureType.TYPE_3D else 1
    memory.textures.generate_mipmaps(view)
    for level in range(1, view.levels):
        size, finer = _level_size(memory, view, level), _level_size(memory, view, level - 1)
        chunks = _add_chunks(script, view, size)
        left, right = (x * finer[0] // size[0] for x in (chunks.x, chunks.x + chunks.width))
        top, bottom = (y * finer[1] // size[1] for y in (chunks.y, chunks.y + chunks.height))
        for layer in range(min(layers, finer[2])):
            script.add_steps(
                view,
                Access.TEXTURE,
                level=level - 1,
                slice=chunks.z * layers + layer,
                x=left,
                y=top,
                width=right - left,
                height=bottom - top,
                passes=chunks.quads,
            )
        _add_rectangles(script, TextureRegion(view, (0, 0, 0)), level, Access.EMIT, chunks)


def _optimize(script: Script, index: int) -> None:
    """It rewrites a texture that it makes lossless, and leaves any other alone."""
    store = script.memory.textures
    before = store.compression(index)
    store.optimize(index)
    if store.compression(index) == before:
        return
    for view in store.plane_views(store.whole(index)):
        region = TextureRegion(view, (0, 0, 0))
        for level in range(view.levels):
            chunks = _add_chunks(script, view, _level_size(script.memory, view, level))
            _add_rectangles(script, region, level, Access.TEXTURE, chunks, is_plain=True)
            _add_rectangles(script, region, level, Access.EMIT, chunks)
