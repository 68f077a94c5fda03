"""Metal's limits on Apple7 to Apple9, from Apple's Metal Feature Set Tables, and a few of our own."""

import math
from collections.abc import Sequence

from hwmodels.chip import MAX_THREADS_PER_THREADGROUP
from scenarios.limits import Limit
from scenarios.model.metal import Size, TextureType
from scenarios.model.scenario import Texture
from sim.compiler.signature import AddressSpace
from sim.errors import MetalLimitError
from sim.workload.arguments import Argument, ThreadgroupArgument
from sim.workload.model import Dispatch, Pipeline
from sim.workload.passes import StandIn

MAX_THREADGROUP_MEMORY_BYTES = 32 * 1024
THREADGROUP_MEMORY_UNIT_BYTES = 16
MAX_INLINE_BYTES = 4096
MAX_ARGUMENT_SLOTS = 31  # for buffers, and as many again for threadgroup memory
MAX_TEXTURE_SLOTS = 128
MAX_SAMPLER_SLOTS = 16
MAX_TEXTURE_SIDE = 16_384
_MAX_SIDES = {TextureType.TYPE_3D: 2048, TextureType.TEXTURE_BUFFER: 2**28}
MAX_ARRAY_LENGTH = 2048
SAMPLE_COUNTS = (1, 2, 4)
MAX_COLOR_BYTES_PER_PIXEL = 128
MAX_VERTEX_ATTRIBUTES = 31
MAX_FRAGMENT_INPUT_COMPONENTS = 124
TILE_SIZES = ((32, 32), (32, 16), (16, 16))
MAX_EXPLICIT_SAMPLE_BYTES = 64  # of a pass with an explicit imageblock, its attachments included
MAX_PAYLOAD_BYTES = 16_384
MAX_GRID_SIDE = 2**32 - 1  # a thread's position is a uint


def padded_threadgroup_bytes(size_bytes: int) -> int:
    return size_bytes + -size_bytes % THREADGROUP_MEMORY_UNIT_BYTES


def check_buffer_size(name: str, size_bytes: int, place: str) -> None:
    if size_bytes == 0:
        raise MetalLimitError(f"{place}: buffer '{name}' is empty; Metal makes no buffer of length 0")
    if size_bytes > Limit.RESOURCE_MIB.most_bytes:
        raise MetalLimitError(
            f"{place}: buffer '{name}' has {size_bytes:,} bytes: more than {Limit.RESOURCE_MIB}"
        )


def check_inline_size(name: str, size_bytes: int, place: str) -> None:
    if size_bytes > MAX_INLINE_BYTES:
        raise MetalLimitError(
            f"{place}: the literal for '{name}' has {size_bytes:,} bytes; Metal's limit for inline data "
            f"(setBytes) is {MAX_INLINE_BYTES:,}. Put it in a buffer, with `values`"
        )


def check_texture(texture: Texture) -> None:
    most = _MAX_SIDES.get(texture.type, MAX_TEXTURE_SIDE)
    blocks = math.prod(texture.size) / (texture.format.block_width * texture.format.block_height)
    size_bytes = int(blocks * texture.slices * texture.samples * texture.format.block_bytes)
    if min(texture.size) < 1 or max(texture.size) > most:
        problem = f"is {_shown(texture.size)}; Metal takes sides from 1 to {most:,}"
    elif texture.slices > MAX_ARRAY_LENGTH:
        problem = f"has {texture.slices:,} slices; Metal's limit is {MAX_ARRAY_LENGTH:,}"
    elif texture.samples not in SAMPLE_COUNTS:
        problem = f"has {texture.samples} samples; Apple GPUs take 1, 2 or 4"
    elif size_bytes > Limit.RESOURCE_MIB.most_bytes:
        problem = f"has {size_bytes:,} bytes: more than {Limit.RESOURCE_MIB}"
    else:
        return
    raise MetalLimitError(f"{texture.place}: texture '{texture.name}' {problem}")


def check_argument_slots(pipeline: Pipeline, place: str) -> None:
    tables = {
        AddressSpace.TEXTURE: ("texture", MAX_TEXTURE_SLOTS),
        AddressSpace.SAMPLER: ("sampler", MAX_SAMPLER_SLOTS),
    }
    for parameter in pipeline.signature.parameters:
        kind, slots = tables.get(parameter.space, ("buffer", MAX_ARGUMENT_SLOTS))
        if parameter.index >= slots and parameter.held_at is None:
            raise MetalLimitError(
                f"{place}: parameter '{parameter.name}' of {pipeline.signature.name} ({parameter.location}) "
                f"has index {parameter.index}; Metal has {slots} {kind} slots, from 0"
            )


def check_dispatch(dispatch: Dispatch, pipeline: Pipeline) -> None:
    where, cell = f"{dispatch.place}: dispatch '{dispatch.label}'", pipeline.signature.explicit_imageblock
    imageblock_bytes = cell.size_bytes * math.prod(dispatch.imageblock) if cell and dispatch.imageblock else 0
    check_threadgroup(
        where, dispatch.threads, dispatch.threadgroup, pipeline, dispatch.arguments, imageblock_bytes
    )


def check_threadgroup(
    where: str,
    grid: Size,
    group: Size,
    pipeline: Pipeline,
    arguments: Sequence[Argument] = (),
    imageblock_bytes: int = 0,
) -> None:
    problem = (
        _size_problem(grid, group)
        or _declared_size_problem(group, pipeline)
        or _memory_problem(arguments, pipeline.program.static_threadgroup_bytes + imageblock_bytes)
    )
    if problem is not None:
        raise MetalLimitError(f"{where}: {problem}")


def check_stand_in(stand_in: StandIn) -> None:
    problem = _size_problem(stand_in.threads, stand_in.threadgroup)
    if stand_in.threadgroup_bytes > MAX_THREADGROUP_MEMORY_BYTES:
        problem = f"Metal's limit is {MAX_THREADGROUP_MEMORY_BYTES:,} bytes of threadgroup memory"
    if problem is not None:
        raise MetalLimitError(f"{stand_in.place}: stand-in '{stand_in.label}': {problem}")


def _declared_size_problem(group: Size, pipeline: Pipeline) -> str | None:
    signature = pipeline.signature
    location, required = signature.location, signature.required_threads_per_threadgroup
    if required not in (None, group):
        attribute = f"required_threads_per_threadgroup{required}"
        return f"its threadgroup is {_shown(group)}; {location} declares {attribute}"
    declared = signature.max_total_threads_per_threadgroup
    if declared is None or math.prod(group) <= declared:
        return None
    return f"{_thread_count(group)}; {location} declares max_total_threads_per_threadgroup({declared})"


def _thread_count(group: Size) -> str:
    return f"a threadgroup of {_shown(group)} has {math.prod(group):,} threads"


def _size_problem(grid: Size, group: Size) -> str | None:
    if 0 in group:
        return f"a threadgroup of {_shown(group)} has no threads; Metal needs every size to be at least 1"
    if 0 in grid:
        return f"a grid of {_shown(grid)} has no threads; Metal needs every size to be at least 1"
    if math.prod(group) > MAX_THREADS_PER_THREADGROUP:
        limit = f"{MAX_THREADS_PER_THREADGROUP:,} threads per threadgroup"
        return f"{_thread_count(group)}; Metal's limit is {limit}"
    if max(grid) > MAX_GRID_SIDE:
        return (
            f"a grid of {_shown(grid)} threads is too large; Metal's limit is {MAX_GRID_SIDE:,} a dimension"
        )
    threadgroups = math.prod(-(-side // step) for side, step in zip(grid, group, strict=True))
    if threadgroups > Limit.THREADGROUPS.most:
        return f"it has {threadgroups:,} threadgroups: more than {Limit.THREADGROUPS}"
    return None


def _memory_problem(arguments: Sequence[Argument], static_bytes: int) -> str | None:
    dynamic_bytes = sum(
        padded_threadgroup_bytes(argument.size_bytes)
        for argument in arguments
        if isinstance(argument, ThreadgroupArgument)
    )
    if static_bytes + dynamic_bytes <= MAX_THREADGROUP_MEMORY_BYTES:
        return None
    return (
        f"it needs {static_bytes + dynamic_bytes:,} bytes of threadgroup memory "
        f"({static_bytes:,} declared in the shader and {dynamic_bytes:,} bound); "
        f"Metal's limit is {MAX_THREADGROUP_MEMORY_BYTES:,}"
    )


def _shown(size: Size) -> str:
    return " x ".join(map(str, size))
