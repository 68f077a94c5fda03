"""The memory that one command can reach."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace

import numpy as np
from numpy.typing import NDArray

from scenarios.frozen import frozen
from sim.compiler.program import Program, RegionKind, region_pointer
from sim.compiler.signature import StageMemory
from sim.errors import MetalLimitError
from sim.execute.kernels.state import Space
from sim.execute.machine.memory import Memory
from sim.workload.arguments import Argument, BufferArgument, BytesArgument, ThreadgroupArgument
from sim.workload.textures import TextureView

_TILE_GRAIN_BYTES = 16
_PARAMETER_BUFFER_BYTES = 1 << 32
_MOST_STACK_BYTES = 1 << 20


@frozen
class BoundRegion:
    description: str
    space: Space
    size_bytes: int
    start_bytes: int = 0  # in its buffer, or in tile memory
    resource: int | None = None
    data: bytes = b""  # of a literal or a table in the shader
    view: TextureView | None = None
    hidden_bytes: int = 0  # GPU memory that has addresses, but no contents here
    host: NDArray[np.uint8] | None = field(default=None, compare=False)  # the executor's, and not the GPU's
    parameter: str | None = field(default=None, compare=False)  # whose memory the command sizes

    def gpu_address(self, memory: Memory) -> int:
        if self.resource is not None:
            return memory.resource_address(self.resource) + self.start_bytes
        return memory.address_of(self.data or self.description, self.hidden_bytes or self.size_bytes)


NULL_REGION = BoundRegion("a null pointer", Space.DEVICE, 0)
PARAMETER_BUFFER = BoundRegion("the parameter buffer", Space.DEVICE, 0, hidden_bytes=_PARAMETER_BUFFER_BYTES)


def region_of(
    argument: BufferArgument | BytesArgument | TextureView,
    name: str,
    memory: Memory,
    parameter: str | None = None,
) -> BoundRegion:
    """`name` says what it is bound to, for messages."""
    if isinstance(argument, BytesArgument):
        description, data = f"the value bound to {name}", argument.data
        return BoundRegion(description, Space.DEVICE, len(data), data=data, parameter=parameter)
    if isinstance(argument, TextureView):
        description = f"texture '{memory.inventory.textures[argument.texture].name}' (bound to {name})"
        return BoundRegion(description, Space.TEXTURE, 0, 0, memory.resource_of(argument), view=argument)
    buffer, offset = memory.inventory.buffers[argument.buffer], argument.offset_bytes
    description = f"buffer '{buffer.name}' (bound to {name}{f' at offset {offset}' if offset else ''})"
    size_bytes = buffer.size_bytes - offset
    return BoundRegion(description, Space.DEVICE, size_bytes, offset, argument.buffer, parameter=parameter)


def stage_region(description: str, size_bytes: int) -> BoundRegion:
    """`bind_regions` gives it its place."""
    return BoundRegion(description, Space.TILE, size_bytes)


def bind_regions(
    program: Program,
    arguments: Sequence[Argument],
    memory: Memory,
    stage_regions: Mapping[StageMemory, BoundRegion] | None = None,
    taken_bytes: int = 0,
) -> list[BoundRegion]:
    """What has no offset of its own in tile memory comes after `taken_bytes`."""
    bound: list[BoundRegion] = []
    for index, region in enumerate(program.regions):
        argument = arguments[index - 1] if region.kind is RegionKind.ARGUMENT else None
        name = f"'{region.name}'"
        free = max(_tile_end(bound), taken_bytes)
        free += -free % region.alignment_bytes
        if isinstance(argument, BufferArgument | BytesArgument | TextureView):
            bound.append(region_of(argument, name, memory, region.name))
        elif isinstance(argument, ThreadgroupArgument) or region.kind is RegionKind.THREADGROUP:
            size_bytes = region.size_bytes if argument is None else argument.size_bytes
            start = free if argument is None or argument.offset_bytes is None else argument.offset_bytes
            description, parameter = f"threadgroup memory {name}", region.name if argument else None
            bound.append(BoundRegion(description, Space.TILE, size_bytes, start, parameter=parameter))
        elif region.kind is RegionKind.STAGE and stage_regions:
            given = stage_regions[StageMemory[region.name]]
            bound.append(replace(given, start_bytes=free) if _is_in_tile(given) else given)
        elif region.kind is RegionKind.STACK:
            if region.size_bytes > _MOST_STACK_BYTES:
                raise MetalLimitError(
                    f"variable {name} of '{program.name}' takes {region.size_bytes:,} bytes in each "
                    f"thread, and tilesim allows {_MOST_STACK_BYTES:,}"
                )
            bound.append(BoundRegion(f"the thread's variable {name}", Space.STACK, region.size_bytes))
        elif region.kind is RegionKind.CONSTANT_DATA:
            bound.append(BoundRegion(f"constant {name}", Space.DEVICE, len(region.data), data=region.data))
        elif region.kind is RegionKind.DISPLACEMENTS:
            data = _displacements(program, arguments)
            bound.append(BoundRegion(region.name, Space.DEVICE, len(data), data=data))
        else:
            bound.append(BoundRegion(f"the unbound parameter {name}", Space.DEVICE, 0))
    return bound


def _displacements(program: Program, arguments: Sequence[Argument]) -> bytes:
    """They move the pointers of all parameters that share a buffer into the region of the first."""
    moves = [0] * len(program.regions)
    first: dict[int, int] = {}
    for region, argument in enumerate(arguments, 1):
        if argument is None:
            moves[region] = -region_pointer(region)
        elif isinstance(argument, BufferArgument):
            start = first.setdefault(argument.buffer, region_pointer(region) - argument.offset_bytes)
            moves[region] = start + argument.offset_bytes - region_pointer(region)
    return b"".join(move.to_bytes(8, "little", signed=True) for move in moves)


def tile_bytes(regions: Sequence[BoundRegion]) -> int:
    return _tile_end(regions) + -_tile_end(regions) % _TILE_GRAIN_BYTES


def _tile_end(regions: Sequence[BoundRegion]) -> int:
    return max((r.start_bytes + r.size_bytes for r in regions if _is_in_tile(r)), default=0)


def _is_in_tile(region: BoundRegion) -> bool:
    return region.space is Space.TILE and region.host is None
