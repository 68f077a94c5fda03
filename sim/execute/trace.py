"""What execution leaves for replay: plain arrays that no chip has shaped.

A threadgroup's run is cut into *stretches* of a few thousand instructions. A stretch names its *path* (how
often each block ran, stored once however many stretches share it) and its address *streams*. A stream is one
instruction's accesses with one *pattern* of lanes, as a base, a step and a count. A *site* is an operation
that accesses memory.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sim.compiler.opcodes import Opcode
from sim.compiler.program import Program

Table = NDArray[Any]
Size = tuple[int, int, int]

SEGMENT_BYTES = 64
SECTOR_BYTES = 32
BLOCK_BYTES = 128  # the grain of irregular movement
RUN_LENGTH_BITS = 16  # a run is its offset from the pattern's base, shifted up by this, plus its length


class Access(IntEnum):
    LOAD = 0
    STORE = 1
    ATOMIC = 2


class Movement(IntEnum):
    """How an unexecuted threadgroup's addresses follow from those of the executed one that stands for it."""

    SLIDES = 0  # by so many bytes for each threadgroup along each axis
    DRIFTS = 1  # the same on average, in whole blocks
    SCATTERS = 2  # anywhere in the range, except for blocks that many threadgroups use


def record(**fields: str) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


# What depends on a stretch's addresses, and so cannot be had from its path.
TALLIES = (
    "load_segments",
    "store_segments",
    "loaded_bytes",
    "stored_bytes",
    "atomic_sectors",
    "atomic_lanes",
    "tile_passes",
    "tile_conflicts",
    "tile_atomic_passes",
    "barriers",
)
STRETCH = record(first_stream="i8", end_stream="i8", path="i4", **dict.fromkeys(TALLIES, "i4"))
# Streams of one round ran side by side in different SIMD groups. `base` is relative to the region.
STREAM = record(
    base="i8", step="i8", pattern="i4", count="i4", site="i4", region="i2", access="i1", round="u1"
)
PATTERN = record(first_run="i8", span_bytes="i8", run_count="i2", bytes="i2")
SPAN = record(first="i8", end="i8")
# `critical_visits` are those of the SIMD group that the others waited for.
PATH_ENTRY = record(block="i4", visits="i4", active_lanes="i4", critical_visits="i4")
# Addresses wrap within [low, high), the range in which the sample saw them.
EXTRAPOLATION = record(movement="i8", dx="f8", dy="f8", dz="f8", low="i8", high="i8", first_block="i8")


class Recording(NamedTuple):
    """The executed threadgroups of one dispatch."""

    threadgroups: Table  # SPAN of stretches
    stretches: Table
    streams: Table
    patterns: Table
    runs: NDArray[np.int64]
    paths: Table  # SPAN of path entries
    path_entries: Table


class Sample(NamedTuple):
    """The grid is cut into cells, and one executed threadgroup stands for each."""

    x_cells: NDArray[np.int32]  # the cell's position along x, for each threadgroup position along x
    y_cells: NDArray[np.int32]
    z_cells: NDArray[np.int32]
    templates: NDArray[np.int32]  # [z, y, x] of the cell -> executed threadgroup
    positions: NDArray[np.int64]  # executed threadgroup -> its x, y and z in the grid
    extrapolations: Table  # [site, region]
    is_popular: NDArray[np.bool_]  # for each block of a range that scatters, from its `first_block` on


_Arrays = TypeVar("_Arrays", Recording, Sample)


@dataclass(frozen=True)
class DispatchTrace:
    """Addresses are relative to their regions, so dispatches that differ only in bindings share one."""

    pipeline: int
    threads: Size
    threadgroup: Size
    tile_bytes: int
    recording: Recording
    sample: Sample
    weights: NDArray[np.int64]  # how many threadgroups each executed one stands for
    site_passes: NDArray[np.float64]  # mean segments, sectors or bank passes of one access, for each site
    hottest_atomic_share: float  # of the device atomics, those on the most used address

    @property
    def grid(self) -> Size:
        return len(self.sample.x_cells), len(self.sample.y_cells), len(self.sample.z_cells)


@dataclass(frozen=True)
class Command:
    label: str
    dispatch: int  # position in `Trace.dispatches`
    addresses: tuple[int, ...]  # where each of the program's regions starts in the GPU's address space
    after_barrier: bool
    executed_threads: int  # none, if an earlier dispatch had already given the same trace


@dataclass(frozen=True)
class EncoderTrace:
    label: str
    commands: tuple[Command, ...]
    reads: frozenset[int]  # buffers
    writes: frozenset[int]


@dataclass(frozen=True)
class CommandBufferTrace:
    label: str
    frame: int
    encoders: tuple[EncoderTrace, ...]


@dataclass(frozen=True)
class PipelineTrace:
    label: str
    function: str
    stage: str
    max_total_threads_per_threadgroup: int | None
    program: Program


@dataclass(frozen=True)
class Resource:
    name: str
    format: str
    size_bytes: int


@dataclass(frozen=True)
class Trace:
    resources: tuple[Resource, ...]
    pipelines: tuple[PipelineTrace, ...]
    dispatches: tuple[DispatchTrace, ...]
    command_buffers: tuple[CommandBufferTrace, ...]
    warm_caches: bool
    is_exact: bool

    @property
    def commands(self) -> list[Command]:
        encoders = (encoder for buffer in self.command_buffers for encoder in buffer.encoders)
        return [command for encoder in encoders for command in encoder.commands]


@dataclass(frozen=True)
class Execution:
    trace: Trace
    outputs: dict[str, NDArray[Any]]


def read_only(arrays: _Arrays) -> _Arrays:
    """Numba compiles a kernel again for read-only arrays, which is what Ray hands out. So all are made so."""
    views: list[Any] = [array.view() for array in arrays]
    for view in views:
        view.flags.writeable = False
    return type(arrays)(*views)


ACCESS_OF: Mapping[Opcode, Access] = {
    Opcode.LOAD: Access.LOAD,
    Opcode.STORE: Access.STORE,
    Opcode.ATOMIC: Access.ATOMIC,
}


def sites_of(program: Program) -> list[int]:
    """For each site, its position in `program.operations`."""
    return [
        position for position, operation in enumerate(program.operations) if operation.opcode in ACCESS_OF
    ]
