"""Transfer commands as work, and the copies that the host can make for itself."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scenarios.captures.file.calls import Struct
from scenarios.captures.vulkan.formats import COLOR, DEPTH, STENCIL, aspect_block_bytes, supported_format
from scenarios.captures.vulkan.objects import Objects, size_of
from scenarios.captures.vulkan.resources import BufferRange, Bytes, View, strided, view_of
from scenarios.captures.vulkan.work import Attachment, Blit, Box, Copy, Fill, Pass, Rows, Unsupported, Work
from scenarios.model.metal import Size

TRANSFERS = frozenset(
    f"vkCmd{name}{version}"
    for name in (
        "CopyBuffer",
        "CopyImage",
        "CopyBufferToImage",
        "CopyImageToBuffer",
        "BlitImage",
        "ResolveImage",
    )
    for version in ("", "2")
) | {"vkCmdUpdateBuffer", "vkCmdFillBuffer", "vkCmdClearColorImage", "vkCmdClearDepthStencilImage"}


def transfer(label: str | None, function: str, info: Struct, objects: Objects) -> Iterator[Work]:
    if function.endswith("2"):
        function, (info,) = function[:-1], info.values()
    if function == "vkCmdUpdateBuffer":
        yield Copy(
            label, info["data"], BufferRange(objects[info["dstBuffer"]], info["dstOffset"], info["dataSize"])
        )
    elif function == "vkCmdFillBuffer":
        part = BufferRange(objects[info["dstBuffer"]], info["dstOffset"], info["size"])
        yield Fill(label, replace(part, range_bytes=part.size_bytes // 4 * 4), info["data"])
    elif function.startswith("vkCmdClear"):
        value = {"color": info.get("pColor"), "depthStencil": info.get("pDepthStencil")}
        for each in info["pRanges"]:
            yield from _clears(label or function, view_of(objects[info["image"]], each), value)
    else:
        for region in info["pRegions"]:
            yield from _region(label, function, info, region, objects)


def single_images(view: View) -> Iterator[View]:
    for level in view.levels:
        yield from (
            replace(view, levels=range(level, level + 1), layers=range(at, at + 1)) for at in view.layers
        )


def pass_on(label: str, target: Attachment) -> Pass:
    """Its view may have both depth and stencil."""
    color, depth, stencil = (
        replace(target, view=replace(target.view, aspects=aspect)) if target.view.aspects & aspect else None
        for aspect in (COLOR, DEPTH, STENCIL)
    )
    width, height, planes = target.view.size
    return Pass(label, [color] if color else [], depth, stencil, (0, 0, width, height), planes)


def _clears(label: str, view: View, value: Struct) -> Iterator[Pass]:
    return (pass_on(label, Attachment(each, "clear", True, value)) for each in single_images(view))


def _origin(offset: Struct) -> Size:
    return offset["x"], offset["y"], offset["z"]


def _region(
    label: str | None, function: str, info: Struct, region: Struct, objects: Objects
) -> Iterator[Work]:
    def view(end: str, key: str = "") -> View:
        return view_of(objects[info[f"{end}Image"]], region[key or f"{end}Subresource"])

    if function == "vkCmdCopyBuffer":
        first, second = (
            BufferRange(objects[info[f"{end}Buffer"]], region[f"{end}Offset"], region["size"])
            for end in ("src", "dst")
        )
        yield Copy(label, first, second)
    elif "bufferOffset" in region:
        linear, tiled = ("src", "dst") if "srcBuffer" in info else ("dst", "src")
        start = BufferRange(objects[info[f"{linear}Buffer"]], region["bufferOffset"])
        rows = Rows(start, region["bufferRowLength"], region["bufferImageHeight"])
        box = Box(
            view(tiled, "imageSubresource"), _origin(region["imageOffset"]), size_of(region["imageExtent"])
        )
        yield Copy(label, rows, box) if linear == "src" else Copy(label, box, rows)
    elif function == "vkCmdBlitImage":
        boxes = []
        for end in ("src", "dst"):
            (x, y, z), (right, bottom, back) = map(_origin, region[f"{end}Offsets"])
            boxes.append(Box(view(end), (x, y, z), (right - x, bottom - y, back - z)))
        source, destination = boxes
        is_same = (source.size, source.view.format) == (destination.size, destination.view.format)
        if is_same and min(source.size) > 0:
            yield Copy(label, source, destination)
        else:
            yield Blit(label, source, destination, info["filter"] != "VK_FILTER_NEAREST")
    else:
        size = size_of(region["extent"])
        source, destination = (
            Box(view(end), _origin(region[f"{end}Offset"]), size) for end in ("src", "dst")
        )
        if function == "vkCmdCopyImage":
            yield Copy(label, source, destination)
        elif size == source.view.size == destination.view.size:
            for samples, resolved in zip(
                single_images(source.view), single_images(destination.view), strict=True
            ):
                yield pass_on(label or function, Attachment(samples, "load", True, resolve=resolved))
        else:
            yield Unsupported("vkCmdResolveImage of part of an image")


def row_and_image_bytes(rows: Rows, box: Box) -> tuple[int, int]:
    metal = supported_format(box.view.format)
    block_bytes = aspect_block_bytes(metal, box.view.aspects)
    row_bytes = -(-(rows.row_texels or box.size[0]) // metal.block_width) * block_bytes
    return row_bytes, row_bytes * -(-(rows.image_rows or box.size[1]) // metal.block_height)


def carry_out(work: Copy | Fill) -> None:
    """On the contents that the host holds."""
    if isinstance(work, Fill):
        words = np.full(work.destination.size_bytes // 4, work.word, "<u4")
        work.destination.buffer.write(work.destination.offset_bytes, words.view(np.uint8))
        return
    source, destination = work.source, work.destination
    if isinstance(destination, BufferRange):
        assert isinstance(source, bytes | BufferRange)
        data = np.frombuffer(source, np.uint8) if isinstance(source, bytes) else source.data
        destination.buffer.write(destination.offset_bytes, data)
    elif isinstance(destination, Rows):
        assert isinstance(source, Box)
        blocks = _blocks(source, source.view.aspects)
        _in_buffer(destination, source, blocks)[...] = blocks
        destination.start.buffer.bound.version += 1
    else:
        for aspect in (each for each in (COLOR, DEPTH, STENCIL) if each & destination.view.aspects):
            if isinstance(source, Box):
                given = _blocks(source, aspect)
                _blocks(destination, aspect, given.shape)[...] = given
                destination.view.image.has_lost_samples |= source.view.image.has_lost_samples
            else:
                assert isinstance(source, Rows)
                blocks = _blocks(destination, aspect)
                blocks[...] = _in_buffer(source, destination, blocks)


def _in_buffer(rows: Rows, box: Box, blocks: Bytes) -> Bytes:
    return strided(
        rows.start.buffer.data, rows.start.offset_bytes, blocks.shape, *row_and_image_bytes(rows, box)
    )


def _blocks(box: Box, aspect: int, shape: tuple[int, ...] = ()) -> Bytes:
    """`shape` is that of a copy's source, whose blocks may cover more texels or fewer."""
    view, (x, y, z), (width, height, depth) = box.view, box.origin, box.size
    metal = supported_format(view.format)
    first, slices = (z, depth) if view.image.is_3d else (view.layers.start, len(view.layers))
    slices, rows, columns = shape[:3] or (
        slices,
        -(-height // metal.block_height),
        -(-width // metal.block_width),
    )
    x, y = x // metal.block_width, y // metal.block_height
    return view.image.plane(aspect, view.levels.start)[first : first + slices, y : y + rows, x : x + columns]
