"""Metal's limits on Apple7 to Apple9, from Apple's Metal Feature Set Tables, and one limit of our own."""

import math

from sim.errors import MetalLimitError
from sim.workload.arguments import ThreadgroupArgument
from sim.workload.model import Dispatch, Pipeline, Size

MAX_THREADS_PER_THREADGROUP = 1024
MAX_THREADGROUP_MEMORY_BYTES = 32 * 1024
THREADGROUP_MEMORY_UNIT_BYTES = 16
MAX_INLINE_BYTES = 4096
MAX_ARGUMENT_SLOTS = 31  # for buffers, and as many again for threadgroup memory
MAX_GRID_SIDE = 2**32 - 1  # a thread's position is a uint
# A device's maxBufferLength depends on its memory. This is about what a machine with 32 GB allows.
MAX_BUFFER_BYTES = 16 * 2**30
MAX_SIMULATED_THREADGROUPS = 2**26


def check_buffer_size(name: str, size_bytes: int, place: str) -> None:
    if size_bytes == 0:
        raise MetalLimitError(f"{place}: buffer '{name}' is empty; Metal makes no buffer of length 0")
    if size_bytes > MAX_BUFFER_BYTES:
        raise MetalLimitError(
            f"{place}: buffer '{name}' has {size_bytes:,} bytes; "
            f"the limit (maxBufferLength) is {MAX_BUFFER_BYTES // 2**30} GiB"
        )


def check_inline_size(name: str, size_bytes: int, place: str) -> None:
    if size_bytes > MAX_INLINE_BYTES:
        raise MetalLimitError(
            f"{place}: the literal for '{name}' has {size_bytes:,} bytes; Metal's limit for inline data "
            f"(setBytes) is {MAX_INLINE_BYTES:,}. Put it in a buffer, with `values`"
        )


def check_argument_slots(pipeline: Pipeline, place: str) -> None:
    for parameter in pipeline.signature.parameters:
        if parameter.index >= MAX_ARGUMENT_SLOTS:
            raise MetalLimitError(
                f"{place}: parameter '{parameter.name}' of {pipeline.signature.name} ({parameter.location}) "
                f"has index {parameter.index}; Metal has {MAX_ARGUMENT_SLOTS} buffer slots, from 0"
            )


def check_dispatch(dispatch: Dispatch, pipeline: Pipeline) -> None:
    problem = _size_problem(dispatch, pipeline) or _memory_problem(
        dispatch, pipeline.program.static_threadgroup_bytes
    )
    if problem is not None:
        raise MetalLimitError(f"{dispatch.place}: dispatch '{dispatch.label}': {problem}")


def _size_problem(dispatch: Dispatch, pipeline: Pipeline) -> str | None:
    grid, group = dispatch.threads, dispatch.threadgroup
    if 0 in group:
        return f"a threadgroup of {_shown(group)} has no threads; Metal needs every size to be at least 1"
    if 0 in grid:
        return f"a grid of {_shown(grid)} has no threads; Metal needs every size to be at least 1"
    threads = math.prod(group)
    too_many = f"a threadgroup of {_shown(group)} has {threads:,} threads"
    if threads > MAX_THREADS_PER_THREADGROUP:
        return f"{too_many}; Metal's limit is {MAX_THREADS_PER_THREADGROUP:,} threads per threadgroup"
    signature = pipeline.signature
    if (declared := signature.max_total_threads_per_threadgroup) is not None and threads > declared:
        return f"{too_many}; {signature.location} declares max_total_threads_per_threadgroup({declared})"
    if max(grid) > MAX_GRID_SIDE:
        return (
            f"a grid of {_shown(grid)} threads is too large; Metal's limit is {MAX_GRID_SIDE:,} a dimension"
        )
    threadgroups = math.prod(-(-side // step) for side, step in zip(grid, group, strict=True))
    if threadgroups > MAX_SIMULATED_THREADGROUPS:
        return (
            f"it has {threadgroups:,} threadgroups; tilesim simulates at most {MAX_SIMULATED_THREADGROUPS:,}"
        )
    return None


def _memory_problem(dispatch: Dispatch, static_bytes: int) -> str | None:
    dynamic_bytes = sum(
        argument.size_bytes + -argument.size_bytes % THREADGROUP_MEMORY_UNIT_BYTES
        for argument in dispatch.arguments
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
