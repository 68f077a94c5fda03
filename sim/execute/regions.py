"""The memory that one dispatch can reach."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sim.compiler.program import Program, RegionKind
from sim.execute.kernels.state import Space
from sim.workload.arguments import BufferArgument, BytesArgument, ThreadgroupArgument
from sim.workload.model import Buffer, Dispatch

Bytes = NDArray[np.uint8]
_TILE_UNIT_BYTES = 16


class BufferStore:
    """Buffers' current contents. Each is made when it is first needed."""

    def __init__(self, buffers: Sequence[Buffer]) -> None:
        self._buffers = buffers
        self._contents: dict[int, Bytes] = {}

    def __getitem__(self, index: int) -> Bytes:
        if index not in self._contents:
            self._contents[index] = self._buffers[index].contents.make()
        return self._contents[index]


@dataclass(frozen=True)
class BoundRegion:
    description: str
    space: Space
    size_bytes: int
    start_bytes: int = 0  # in its buffer, or in tile memory
    buffer: int | None = None
    data: bytes = b""  # of a literal or a table in the shader


def bind_regions(program: Program, dispatch: Dispatch, buffers: Sequence[Buffer]) -> list[BoundRegion]:
    bound: list[BoundRegion] = []
    for index, region in enumerate(program.regions):
        argument = dispatch.arguments[index - 1] if region.kind is RegionKind.ARGUMENT else None
        name = f"'{region.name}'"
        if isinstance(argument, BufferArgument):
            buffer, offset = buffers[argument.buffer], argument.offset_bytes
            binding = f"bound to {name}" + (f" at offset {offset}" if offset else "")
            description = f"buffer '{buffer.name}' ({binding})"
            bound.append(
                BoundRegion(description, Space.DEVICE, buffer.size_bytes - offset, offset, argument.buffer)
            )
        elif isinstance(argument, BytesArgument):
            bound.append(
                BoundRegion(
                    f"the value bound to {name}", Space.DEVICE, len(argument.data), data=argument.data
                )
            )
        elif isinstance(argument, ThreadgroupArgument) or region.kind is RegionKind.THREADGROUP:
            size_bytes = region.size_bytes if argument is None else argument.size_bytes
            start = _tile_end(bound) + -_tile_end(bound) % region.alignment_bytes
            bound.append(BoundRegion(f"threadgroup memory {name}", Space.TILE, size_bytes, start))
        elif region.kind is RegionKind.STACK:
            bound.append(BoundRegion(f"the thread's variable {name}", Space.STACK, region.size_bytes))
        elif region.kind is RegionKind.CONSTANT_DATA:
            bound.append(BoundRegion(f"constant {name}", Space.DEVICE, len(region.data), data=region.data))
        else:
            bound.append(BoundRegion(f"the unbound parameter {name}", Space.DEVICE, 0))
    return bound


def tile_bytes(regions: Sequence[BoundRegion]) -> int:
    return _tile_end(regions) + -_tile_end(regions) % _TILE_UNIT_BYTES


def _tile_end(regions: Sequence[BoundRegion]) -> int:
    return max((r.start_bytes + r.size_bytes for r in regions if r.space is Space.TILE), default=0)
