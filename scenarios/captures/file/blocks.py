"""The blocks of a capture file, as GFXReconstruct's `framework/format/format.h` lays them out.

That layout is the same from release 0.9.18 to the Vulkan SDK 1.4.357. Later releases mark each frame's end
with a block of its own; in 0.9.18 a frame ends with vkQueuePresentKHR.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from enum import IntEnum
from typing import BinaryIO, NamedTuple

from scenarios.frozen import frozen
from scenarios.limits import Limit
from tilesim.errors import InputError

_FILE_HEADER = struct.Struct("<4sIII")
_BLOCK_HEADER = struct.Struct("<QII")  # with the first field of every body
_SIZE_AND_TYPE_BYTES = 12
_COMPRESSED = 1 << 31
_COMPRESSION_OPTION = 1
_CODECS = (None, "lz4_raw", "zlib", "zstd")
_MOST_OPTIONS = 64
_END_MARKER = 2
_QUEUE_PRESENT = 0x1_10AE
_FILL_MEMORY, _INIT_BUFFER, _INIT_IMAGE = 0x1_0002, 0x1_0007, 0x1_0008
_BLOCKS_FROM_FILE = 0x1_0022


class CaptureError(InputError):
    """A capture is damaged, or holds what cannot be imported."""


class Kind(IntEnum):
    FRAME_MARKER = 1
    STATE_MARKER = 2
    META_DATA = 3
    FUNCTION_CALL = 4
    ANNOTATION = 5
    METHOD_CALL = 6


_KINDS = frozenset(Kind)


class Block(NamedTuple):
    number: int  # from 0, as `gfxrecon-convert` counts
    kind: int
    subject: int  # which call, which kind of data, or which end of a frame
    is_compressed: bool
    start: int  # of what follows `subject`
    size_bytes: int


@frozen
class MemoryFill:
    memory: int
    offset_bytes: int  # from where the memory is mapped
    data: bytes


@frozen
class BufferContents:
    """A trimmed capture starts with these, and with the next."""

    buffer: int
    data: bytes


@frozen
class ImageContents:
    image: int
    aspect: int
    level_bytes: tuple[int, ...]
    data: bytes


Contents = MemoryFill | BufferContents | ImageContents


class CaptureFile:
    def __init__(self, stream: BinaryIO, name: str) -> None:
        self.name, self._stream = name, stream
        self._size_bytes = stream.seek(0, os.SEEK_END)
        self._codec, self._first_block = self._read_header()
        self.is_truncated = False
        markers = presents = 0
        for block in self.blocks():
            if block.kind == Kind.METHOD_CALL:
                raise self.error("this is a capture of Direct3D 12; only those of Vulkan are read")
            if (block.kind, block.subject) == (Kind.META_DATA, _BLOCKS_FROM_FILE):
                raise self.error(
                    "its data is in an asset file; capture without GFXRECON_CAPTURE_USE_ASSET_FILE"
                )
            markers += (block.kind, block.subject) == (Kind.FRAME_MARKER, _END_MARKER)
            presents += (block.kind, block.subject) == (Kind.FUNCTION_CALL, _QUEUE_PRESENT)
        self.frame_ends = markers or presents
        self._frame_end = (
            (Kind.FRAME_MARKER, _END_MARKER) if markers else (Kind.FUNCTION_CALL, _QUEUE_PRESENT)
        )

    def error(self, problem: str, block: Block | None = None) -> CaptureError:
        return CaptureError(problem, self.name, field="" if block is None else f"block {block.number}")

    def ends_frame(self, block: Block) -> bool:
        return (block.kind, block.subject) == self._frame_end

    def blocks(self) -> Iterator[Block]:
        """Those that are whole."""
        position, number = self._first_block, 0
        while position < self._size_bytes:
            header = self._read(position, _BLOCK_HEADER.size).ljust(_BLOCK_HEADER.size, b"\0")
            size_bytes, kind, subject = _BLOCK_HEADER.unpack(header)
            end = position + _SIZE_AND_TYPE_BYTES + size_bytes
            # A machine that stops while it writes can leave zeros at the end.
            if end > self._size_bytes or not (size_bytes or kind):
                self.is_truncated = True
                return
            start = position + _BLOCK_HEADER.size
            block = Block(number, kind & ~_COMPRESSED, subject, kind >= _COMPRESSED, start, end - start)
            if block.kind not in _KINDS or end < start:
                raise self.error(f"it is damaged: no block has type {kind} and {size_bytes} bytes", block)
            yield block
            position, number = end, number + 1

    def parameters(self, block: Block) -> bytes:
        """Of a function call."""
        if not block.is_compressed:
            return self._data(block, 8, block.size_bytes - 8)
        return self._data(block, 16, *self._fields(block, "<8xQ"))

    def contents(self, block: Block) -> Contents | None:
        """Of a block of meta-data. Other kinds describe the machine and its windows."""
        if block.subject == _FILL_MEMORY:
            memory, offset_bytes, size_bytes = self._fields(block, "<8xQQQ")
            return MemoryFill(memory, offset_bytes, self._data(block, 32, size_bytes))
        if block.subject == _INIT_BUFFER:
            buffer, size_bytes = self._fields(block, "<16xQQ")
            return BufferContents(buffer, self._data(block, 32, size_bytes))
        if block.subject == _INIT_IMAGE:
            image, size_bytes, aspect, levels = self._fields(block, "<16xQQI4xI")
            level_bytes = self._fields(block, f"<44x{levels}Q")
            return ImageContents(image, aspect, level_bytes, self._data(block, 44 + 8 * levels, size_bytes))
        return None

    def _read(self, position: int, size_bytes: int) -> bytes:
        self._stream.seek(position)
        return self._stream.read(size_bytes)

    def _read_header(self) -> tuple[str | None, int]:
        header = self._read(0, _FILE_HEADER.size)
        if not header.startswith(b"GFXR"):
            raise self.error("it is not a capture of GFXReconstruct" if header else "the file is empty")
        _, major, minor, count = _FILE_HEADER.unpack(header.ljust(_FILE_HEADER.size, b"\0"))
        if major:
            raise self.error(f"its format is version {major}.{minor}, and only 0.x is read")
        end = _FILE_HEADER.size + 8 * count
        if count > _MOST_OPTIONS or end > self._size_bytes:
            raise self.error("its header is damaged or cut short")
        options = dict(struct.iter_unpack("<II", self._read(_FILE_HEADER.size, 8 * count)))
        if (compression := options.get(_COMPRESSION_OPTION, 0)) >= len(_CODECS):
            raise self.error(f"its compression, number {compression}, is not LZ4, zlib or Zstandard")
        return _CODECS[compression], end

    def _fields(self, block: Block, layout: str) -> tuple[int, ...]:
        if (size_bytes := struct.calcsize(layout)) > block.size_bytes:
            raise self.error("it is damaged: the block is too short for its header", block)
        return struct.unpack(layout, self._read(block.start, size_bytes))

    def _data(self, block: Block, header_bytes: int, size_bytes: int) -> bytes:
        if size_bytes > Limit.RESOURCE_MIB.most_bytes:
            raise self.error(f"it is damaged, or holds more than {Limit.RESOURCE_MIB}", block)
        data = self._read(block.start + header_bytes, max(block.size_bytes - header_bytes, 0))
        if block.is_compressed:
            try:
                data = self._decompressed(data, size_bytes)
            except (OSError, ValueError, MemoryError, zlib.error) as error:
                raise self.error(f"it is damaged: {error}", block) from None
        if len(data) != size_bytes:
            raise self.error(f"it is damaged: it holds {len(data):,} bytes, not {size_bytes:,}", block)
        return data

    def _decompressed(self, data: bytes, size_bytes: int) -> bytes:
        import pyarrow

        if self._codec is None:
            raise ValueError("the block is compressed, and the file is not")
        if self._codec == "zlib":
            return zlib.decompressobj().decompress(data, size_bytes + 1)
        return bytes(pyarrow.decompress(data, size_bytes, self._codec, asbytes=True))
