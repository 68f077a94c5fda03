"""What execution leaves for replay: plain arrays that only the execution profile has shaped.

A *stage* is a dispatch, a blit, or the vertex or fragment half of a render pass. It is made of *workgroups*:
threadgroups, chunks, batches of vertices or tiles. A workgroup's run is cut into *stretches*, each of one
*command* (draw). A stretch names its *path* (how often each block ran, stored once for all that share it) and
its address *streams*. A stream is a base, a step and a count of accesses with one *pattern* of lanes, through
one *port*: a command's *site* (an operation that accesses memory) and the region that it reached.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios.frozen import frozen
from sim.compiler.opcodes import Opcode
from sim.compiler.program import Program
from sim.memo import while_alive
from sim.trace_detail import TraceDetail
from sim.workload.passes import Draw
from sim.workload.schedule import Schedule

Table = NDArray[Any]

SEGMENT_BYTES = 64
SECTOR_BYTES = 32
RUN_LENGTH_BITS = 16  # a run is its offset from the pattern's base, shifted up by this, plus its length


class Access(IntEnum):
    """The low two bits are the kind of request that the caches see."""

    LOAD = 0
    STORE = 1
    ATOMIC = 2
    TEXTURE = 3  # through the texture cache
    FETCH = 4  # a read by fixed-function hardware
    EMIT = 5  # a write by fixed-function hardware, the pixel back end included


FIXED_FUNCTION = -1  # the site of an access that no shader made


def record(**fields: str) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


class Tally(IntEnum):
    """A stretch's work that cannot be had from its path. Each is a column of `STRETCH`, in lower case."""

    # The recorder keeps these.
    LOAD_SEGMENTS = 0
    STORE_SEGMENTS = auto()
    ATOMIC_SECTORS = auto()
    OTHER_SEGMENTS = auto()
    LOADED_BYTES = auto()
    STORED_BYTES = auto()
    EMITTED_BYTES = auto()
    ATOMIC_LANES = auto()
    TILE_PASSES = auto()
    TILE_LOST_PASSES = auto()  # of those, the ones that conflicts added
    TILE_CONFLICTS = auto()  # the same, atomics' included
    TILE_ATOMIC_PASSES = auto()
    BARRIERS = auto()
    SIMDGROUPS = auto()  # started
    # Bilinear passes of one quad, by the size of a texel.
    TEXTURE_PASSES = auto()
    TEXTURE_PASSES_64 = auto()
    TEXTURE_PASSES_128 = auto()
    # Unfiltered quads, attachments' included. Texels of 64 and 128 bits count twice and four times.
    TEXTURE_READ_QUADS = auto()
    TEXTURE_WRITE_QUADS = auto()
    TEXTURE_SCATTERED_CELLS = auto()  # of 64 bytes, that shaders read beyond a quad's worth for each quad
    # The tiler, in a vertex stage.
    PRIMITIVES_ASSEMBLED = auto()
    PRIMITIVES_BINNED = auto()  # those that outlived culling
    TILE_ENTRIES = auto()  # pairs of a primitive and a tile
    TILE_LIST_APPENDS = auto()  # pairs of a batch and a tile
    # The rasteriser and the blender, in a fragment stage.
    PRIMITIVES_RASTERIZED = auto()
    PARAMETER_JUMPS = auto()  # from one primitive to another that was not stored next to it
    BATCHES_FETCHED = auto()  # of those that its primitives came in
    QUADS_RASTERIZED = auto()  # before the depth test
    QUADS_BLENDED = auto()  # for each attachment whose old value is read for blending or a write mask
    ORDERED_TURNS = auto()  # added to the tile's longest line of SIMD groups that wait for each other


class Statistic(IntEnum):
    """Counted for each command, for the counters alone."""

    KERNEL_INVOCATIONS = 0
    TILE_INVOCATIONS = auto()
    OBJECT_INVOCATIONS = auto()
    OBJECT_THREADGROUPS = auto()
    MESH_INVOCATIONS = auto()
    MESH_THREADGROUPS = auto()
    CULLED_BY_MESH = auto()  # primitives, which are never assembled
    ORDERED_WAITS = auto()  # SIMD groups behind another in a raster order group
    VERTICES = auto()
    VS_INVOCATIONS = auto()
    PRIMITIVES = auto()
    PRIMITIVES_CLIPPED = auto()  # cut by the clipper
    NEW_TRIANGLES = auto()  # that it made of them
    NEW_VERTICES = auto()
    CLIPPED_BACK_FACE = auto()  # of those pieces
    CLIPPED_ZERO_AREA = auto()
    CULLED_BACK_FACE = auto()
    CULLED_OFF_SCREEN = auto()
    CULLED_ZERO_AREA = auto()  # or covering no sample
    PRIMITIVES_RENDERED = auto()
    PARAMETER_BYTES = auto()  # written
    PARAMETER_BLOCK_BYTES = auto()  # the same, less the tiles' lists
    PARTIAL_RENDERS = auto()
    TILES = auto()
    PIXELS_RASTERIZED = auto()  # before the depth test
    EARLY_DEPTH_FAILS = auto()
    SHADED_PIXELS_HIDDEN = auto()  # in which an opaque draw hides what a non-opaque one has shaded
    FS_INVOCATIONS = auto()  # lanes, helpers included
    FS_HELPER_INVOCATIONS = auto()
    PIXELS_STORED = auto()  # by store actions, for each colour attachment
    LOSSLESS_PIXELS_STORED = auto()
    PIXELS_RESOLVED = auto()
    PIXELS_RESOLVED_2X = auto()
    ATTACHMENT_BYTES_LOADED = auto()  # after compression; depth and stencil included
    ATTACHMENT_BYTES_STORED = auto()
    DEPTH_BYTES_LOADED = auto()  # stencil included
    DEPTH_BYTES_STORED = auto()
    # Quads of a shader that have an active lane.
    QUADS_SAMPLING = auto()
    QUADS_WRITING = auto()
    # For each lane.
    TEXTURE_SAMPLES = auto()
    TEXTURE_GATHERS = auto()
    TEXTURE_READS = auto()
    TEXTURE_WRITES = auto()
    ANISOTROPIC_SAMPLES = auto()
    ANISOTROPIC_TAPS = auto()
    MIP_LINEAR_SAMPLES = auto()
    MIP_NEAREST_SAMPLES = auto()
    GRADIENT_SAMPLES = auto()
    LOSSLESS_SAMPLES = auto()
    BLOCK_COMPRESSED_SAMPLES = auto()
    # Samples, gathers and reads, in the order of `TextureType`.
    ACCESSES_1D = auto()
    ACCESSES_1D_ARRAY = auto()
    ACCESSES_2D = auto()
    ACCESSES_2D_ARRAY = auto()
    ACCESSES_2D_MULTISAMPLE = auto()
    ACCESSES_CUBE = auto()
    ACCESSES_CUBE_ARRAY = auto()
    ACCESSES_3D = auto()
    ACCESSES_2D_MULTISAMPLE_ARRAY = auto()
    ACCESSES_TEXTURE_BUFFER = auto()
    # After and before lossless compression.
    TEXTURE_READ_BYTES = auto()
    TEXTURE_READ_PLAIN_BYTES = auto()
    TEXTURE_WRITTEN_BYTES = auto()
    TEXTURE_WRITTEN_PLAIN_BYTES = auto()
    LOSSLESS_READ_BYTES = auto()


STRETCH = record(
    **{tally.name.lower(): "i4" for tally in Tally},
    command="i4",
    path="i4",
    first_stream="i8",
    end_stream="i8",
)
# Streams of one round ran side by side in different SIMD groups. `base` is relative to the region. While a
# stage is being recorded, `port` holds the site.
STREAM = record(
    base="i8", step="i8", pattern="i4", count="i4", port="i4", region="i2", access="i1", round="u1"
)
PORT = record(command="i8", site="i8", region="i8")
PATTERN = record(first_run="i8", span_bytes="i8", run_count="i4", bytes="i4")
SPAN = record(first="i8", end="i8")
# `critical_visits` are those of the SIMD group that the others waited for.
PATH_ENTRY = record(block="i4", visits="i4", active_lanes="i4", critical_visits="i4")


class Recording(NamedTuple):
    """The executed workgroups of one stage."""

    workgroups: Table  # SPAN of stretches
    stretches: Table
    streams: Table
    patterns: Table
    runs: NDArray[np.int64]
    paths: Table  # SPAN of path entries
    path_entries: Table


class Sample(NamedTuple):
    """Which executed workgroup, or *template*, does the same as each of a stage's.

    The first templates each stand for a lattice of threadgroups, whose addresses are the template's moved by
    fixed steps. The others stand for themselves alone.
    """

    templates: NDArray[np.int32]  # for each workgroup, in the order of launch
    shape: NDArray[np.int64]  # the stage's workgroups as a box, outermost axis first
    # [template, axis]: its own place in that box, the last that it stands for, and the steps between them.
    firsts: NDArray[np.int64]
    lasts: NDArray[np.int64]
    periods: NDArray[np.int64]
    slopes_bytes: NDArray[np.int64]  # [template, axis, port]: from one threadgroup to the next

    @classmethod
    def whole(cls, workgroups: int) -> "Sample":
        none = np.zeros((0, 1), np.int64)
        everyone, slopes = np.arange(workgroups, dtype=np.int32), np.zeros((0, 1, 0), np.int64)
        return cls(everyone, np.array([workgroups], np.int64), none, none, none, slopes)


class StageKind(StrEnum):
    COMPUTE = "compute"
    VERTEX = "vertex"
    FRAGMENT = "fragment"
    BLIT = "blit"


@dataclass(frozen=True, eq=False)
class StageTrace:
    """Addresses are relative to their regions, so dispatches that differ only in bindings share one."""

    kind: StageKind
    programs: tuple[Program | None, ...]  # for each command
    pipelines: tuple[int | None, ...]  # the same; a stand-in's program belongs to none
    simdgroups: int  # that a workgroup holds of a core
    tile_bytes: int
    recording: Recording
    ports: Table
    sample: Sample
    weights: NDArray[np.int64]  # how many workgroups each executed one stands for
    statistics: NDArray[np.int64]  # [command, Statistic]
    # For each command and site: the mean segments, sectors or bank passes of one access.
    site_passes: tuple[NDArray[np.float64], ...]
    site_fewest_passes: tuple[NDArray[np.float64], ...]  # that the same bytes could have taken
    hottest_atomic_share: float  # of the device atomics, those on the most used address
    tile_dispatches: tuple[int, ...] = ()  # commands for which a whole tile waits
    stack_bytes: int = 0  # the most that a thread reaches of its private arrays
    identity: Hashable = field(default_factory=object)  # equal for equal traces; it may outlive this one

    @property
    def size_bytes(self) -> int:
        return sum(array.nbytes for array in (*self.recording, *self.sample))

    @property
    def workgroups(self) -> int:
        return len(self.sample.templates)

    def stream_spans(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The first byte of each stream and the one past its last, in all that it stands for."""
        recording, sample, streams = self.recording, self.sample, self.recording.streams
        travel_bytes = streams["step"] * (streams["count"] - 1)
        lows = streams["base"] + np.minimum(travel_bytes, 0)
        highs = lows + np.abs(travel_bytes) + recording.patterns["span_bytes"][streams["pattern"]]
        for template, slopes_bytes in enumerate(sample.slopes_bytes):
            moves = slopes_bytes * (sample.lasts[template] - sample.firsts[template])[:, None]
            own = streams_of(recording, template)
            lows[own] += np.minimum(moves, 0).sum(axis=0)[streams["port"][own]]
            highs[own] += np.maximum(moves, 0).sum(axis=0)[streams["port"][own]]
        return lows, highs


@while_alive
def port_spans(trace: StageTrace) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each access and port, the first byte and the one past the last. If none is reached, low > high."""
    streams, shape = trace.recording.streams, (len(Access), len(trace.ports))
    (lows, highs), cells = trace.stream_spans(), streams["access"] * np.int64(shape[1]) + streams["port"]
    lowest, highest = np.full(shape, 2**62), np.full(shape, -(2**62))
    np.minimum.at(lowest.ravel(), cells, lows)
    np.maximum.at(highest.ravel(), cells, highs)
    return lowest, highest


@dataclass(frozen=True, eq=False)
class Stage:
    """One run of a trace."""

    trace: StageTrace
    addresses: NDArray[np.int64]  # for each port: where its region starts in the GPU's address space
    resources: NDArray[np.int64]  # for each port, or -1
    after_barrier: bool = False
    executed_fraction: float = 1  # none, if an earlier dispatch had already given the same trace

    def values(self) -> Hashable:
        places = self.addresses.tobytes(), self.resources.tobytes()
        return self.trace, places, self.after_barrier, self.executed_fraction


class Command(NamedTuple):
    label: str
    kind: str
    pipeline: str | None
    resources: frozenset[int]  # bound to it
    is_encoded: bool = False  # a draw from an indirect command buffer


@frozen
class EncoderTrace:
    """A render pass's stages each hold all its draws, and then a command for its load and store actions.

    Other encoders have one stage for each command.
    """

    label: str
    kind: str  # "compute", "render" or "blit"
    command_buffer: str
    commands: tuple[Command, ...]
    stages: tuple[Stage, ...]
    attachments: frozenset[int] = frozenset()
    pixels: int = 0  # of a render pass
    is_estimated: bool = False
    draws: tuple[Draw, ...] | None = None  # those that ran, if an indirect command buffer decided that


@frozen
class PipelineTrace:
    label: str
    function: str
    stage: str
    program: Program


@frozen
class Resource:
    name: str
    format: str
    size_bytes: int
    storage: str | None = None
    compression: str | None = None


@frozen
class Trace:
    resources: tuple[Resource, ...]
    pipelines: tuple[PipelineTrace, ...]
    schedule: Schedule
    encoders: tuple[EncoderTrace, ...]  # one for each submission
    warm_caches: bool
    is_exact: bool
    detail: TraceDetail | None = None
    warnings: tuple[str, ...] = ()

    @property
    def stages(self) -> list[Stage]:
        return [stage for number in self.schedule.order for stage in self.encoders[number].stages]


class Execution(NamedTuple):
    trace: Trace
    outputs: dict[str, NDArray[Any]]


def tallies_of(stretches: Table) -> NDArray[np.int32]:
    """[stretch, Tally], in place."""
    return stretches[:, None].view(np.int32)[:, : len(Tally)]


def streams_of(recording: Recording, workgroup: int) -> slice:
    first, end = recording.workgroups[workgroup]
    return slice(recording.stretches["first_stream"][first], recording.stretches["end_stream"][end - 1])


ACCESS_OF: Mapping[Opcode, Access] = {
    Opcode.LOAD: Access.LOAD,
    Opcode.STORE: Access.STORE,
    Opcode.ATOMIC: Access.ATOMIC,
    Opcode.TEXTURE_SAMPLE: Access.TEXTURE,
    Opcode.TEXTURE_READ: Access.TEXTURE,
    Opcode.TEXTURE_WRITE: Access.EMIT,
    Opcode.TEXTURE_ATOMIC: Access.ATOMIC,
}


@while_alive
def sites_of(program: Program) -> list[int]:
    """For each site, its position in `program.operations`."""
    return [
        position for position, operation in enumerate(program.operations) if operation.opcode in ACCESS_OF
    ]
