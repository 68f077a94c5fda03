"""A scenario with its parameters applied and its repeats written out. It knows nothing of its shaders' types.

A `place` is where something was written, as "file:line", for the messages of later checks.
"""

import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.frozen import frozen
from scenarios.model import metal
from scenarios.model.formats import PixelFormat
from scenarios.model.metal import Size
from scenarios.model.state import RenderState, Sampler, VertexFormat
from scenarios.model.structures import Structure

Number = bool | int | float
Value = Number | str
Color = tuple[float, float, float, float]
Constants = Mapping[str, Number | tuple[Number, ...]]


class Pattern(Enum):
    RANDOM = "random"
    INDEX = "index"


@frozen
class Uniform:
    low: Number
    high: Number  # not included


# Only a buffer's `fill` may hold a Pattern or a Uniform.
Literal = Number | Pattern | Uniform | tuple["Literal", ...] | Mapping[str, "Literal"]


@frozen
class Fill:
    element: Literal


@frozen
class Values:
    elements: tuple[Literal, ...]


@dataclass(frozen=True, eq=False)
class Data:
    """The contents of a file or of a user's array."""

    array: NDArray[Any]  # contiguous, little-endian and read-only
    is_raw: bool = False  # bytes, to be taken as the buffer's type with no conversion

    @functools.cached_property
    def digest(self) -> str:
        whole = hashlib.sha256(f"{self.array.dtype} {self.array.shape} {self.is_raw}".encode())
        whole.update(self.array.reshape(-1).view(np.uint8).data)
        return whole.hexdigest()


@frozen
class Allocation:
    storage: metal.StorageMode = metal.StorageMode.PRIVATE
    heap: str | None = None
    is_tracked: bool = True


@frozen
class Buffer:
    name: str
    type_name: str | None  # None: that of its data
    count: int | None  # None: as many as its values or data hold
    contents: Fill | Values | Data | Structure
    is_output: bool
    place: str
    allocation: Allocation = Allocation()


@frozen
class Painting:
    """A generated image."""

    pattern: str  # solid, random, mosaic, gradient, checker, noise or sky
    colors: tuple[Color, ...] = ()
    cells: int = 8


@frozen
class Texture:
    name: str
    type: metal.TextureType
    format: PixelFormat
    size: Size
    slices: int  # array layers, times six for a cube
    levels: int
    samples: int
    usage: metal.TextureUsage | None  # None: what its commands need
    allow_gpu_optimized_contents: bool
    contents: Painting | Data | None  # data is [slice or depth, row, column, channel]
    is_output: bool
    allocation: Allocation
    place: str
    mipmap_contents: tuple[Data, ...] = ()  # of the levels after the first; none if they are filtered from it


@frozen
class TextureSlice:
    """A whole texture, or a view of it."""

    texture: str
    type: metal.TextureType
    format: PixelFormat
    first_level: int
    levels: int
    first_slice: int
    slices: int
    swizzle: tuple[metal.TextureSwizzle, ...] = ()  # what red, green, blue and alpha read as


@frozen
class BufferSlice:
    buffer: str
    offset_bytes: int = 0


@frozen
class InlineData:
    value: Literal


@frozen
class ThreadgroupMemory:
    size_bytes: int
    offset_bytes: int | None = None  # in a render pass's


@frozen
class Members:
    """A list or a mapping that names resources: an array of them, a struct of them, or an argument buffer."""

    items: tuple[tuple[str, "Target"], ...]  # by what each adds to the parameter's name: "[2]" or ".albedo"


Target = BufferSlice | InlineData | ThreadgroupMemory | TextureSlice | Sampler | Members


@frozen
class Binding:
    parameter: str
    target: Target
    place: str


@frozen
class Dispatch:
    label: str
    function: str
    constants: Constants
    threads: Size
    threadgroup: Size
    bindings: tuple[Binding, ...]
    place: str
    imageblock: Size | None = None
    indirect: BufferSlice | None = None  # it holds the number of threadgroups, and `threads` is a placeholder


@frozen
class MemoryBarrier:
    """Later dispatches of the encoder wait for all earlier ones."""


@frozen
class FenceUse:
    fence: str
    is_update: bool
    at_vertex_stage: bool  # of a render pass: the wait is before that stage, or the update after it
    place: str


@frozen
class ComputeEncoder:
    label: str
    is_concurrent: bool
    commands: tuple["Dispatch | MemoryBarrier | Execute", ...]
    fences: tuple[FenceUse, ...]
    place: str


@frozen
class Attribute:
    """One of a vertex descriptor's. What is None follows from the buffer's type and the shader's."""

    key: int | str  # its index, or the name of the shader's field
    buffer: str  # a key of the draw's bindings, or else a buffer's name
    format: VertexFormat | None
    offset_bytes: int
    stride_bytes: int | None
    step: metal.StepFunction
    step_rate: int
    place: str


@frozen
class RenderPipeline:
    label: str
    vertex: str  # or the mesh function
    fragment: str | None
    constants: Constants
    attributes: tuple[Attribute, ...]
    state: RenderState
    formats: Mapping[str, PixelFormat]  # those declared, by "color[n]", "depth" and "stencil"
    samples: int | None
    place: str
    is_mesh: bool = False
    object: str | None = None
    payload_bytes: int | None = None


@frozen
class Indices:
    source: BufferSlice
    index_bytes: int | None  # None: those of the buffer's type
    count: int | None  # None: to the buffer's end


@frozen
class MeshGrid:
    threads: Size  # of the object function, if there is one
    object_threadgroup: Size | None
    mesh_threadgroup: Size


@frozen
class TileDispatch:
    label: str
    function: str
    constants: Constants
    threads_per_tile: Size | None  # None: one for each pixel
    bindings: tuple[Binding, ...]
    place: str


@frozen
class Tessellation:
    factors: BufferSlice
    is_per_patch: bool  # or else the first factors serve every patch
    control_points: int | None
    partition: metal.PartitionMode
    max_factor: int
    winding: metal.Winding


@frozen
class Draw:
    label: str
    pipeline: RenderPipeline
    primitive: metal.PrimitiveType
    elements: range | Indices
    base_vertex: int
    instances: range
    viewport: tuple[float, ...] | None
    scissor: tuple[int, ...] | None
    bindings: tuple[Binding, ...]
    vertex_bindings: tuple[Binding, ...]
    fragment_bindings: tuple[Binding, ...]
    place: str
    mesh: MeshGrid | None = None
    object_bindings: tuple[Binding, ...] = ()
    mesh_bindings: tuple[Binding, ...] = ()
    indirect: BufferSlice | None = None  # it holds the numbers of elements and instances
    tessellation: Tessellation | None = None  # the elements are then patches


@frozen
class Template:
    """What an encoded command starts from: a pipeline alone, or a whole command of the host's."""

    handle: int
    command: Draw | Dispatch
    is_host: bool = False


@frozen
class Execute:
    """Runs the commands of an indirect command buffer. They inherit its bindings, viewport and scissor."""

    buffer: BufferSlice
    commands: range
    indirect: BufferSlice | None  # it holds the first command and their number, in place of `commands`
    templates: tuple[Template, ...]
    reads: tuple[BufferSlice | TextureSlice, ...]  # what the commands' own pointers may reach
    writes: tuple[BufferSlice | TextureSlice, ...]
    place: str
    viewport: tuple[float, ...] | None = None
    scissor: tuple[int, ...] | None = None
    bindings: tuple[Binding, ...] = ()
    vertex_bindings: tuple[Binding, ...] = ()
    fragment_bindings: tuple[Binding, ...] = ()


@frozen
class Attachment:
    target: TextureSlice
    load: metal.LoadAction
    store: metal.StoreAction | None  # None: what suits the texture
    clear: Color
    resolve: TextureSlice | None
    resolve_filter: metal.ResolveFilter
    place: str


@frozen
class RenderEncoder:
    label: str
    colors: tuple[Attachment | None, ...]
    depth: Attachment | None
    stencil: Attachment | None
    draws: tuple[Draw | TileDispatch | Execute, ...]
    fences: tuple[FenceUse, ...]
    place: str
    tile_size: Size | None = None
    layers: int = 0  # Metal's renderTargetArrayLength: 0 if the pass is not layered


@frozen
class BlitEnd:
    """What a blit reads or writes."""

    resource: BufferSlice | TextureSlice
    origin: Size = (0, 0, 0)
    row_bytes: int | None = None
    image_bytes: int | None = None


@frozen
class Blit:
    label: str
    operation: str  # copy, fill, generate_mipmaps or optimize_for_gpu_access
    subject: BlitEnd
    destination: BlitEnd | None  # of a copy
    size: Size | None
    value: int  # of a fill
    place: str


@frozen
class BlitEncoder:
    label: str
    commands: tuple[Blit, ...]
    fences: tuple[FenceUse, ...]
    place: str


@frozen
class StandInAccess:
    resource: BufferSlice | TextureSlice
    is_write: bool
    per_thread: float
    place: str


@frozen
class StandIn:
    label: str
    threads: Size
    threadgroup: Size
    operations: Mapping[str, float]
    registers: int
    threadgroup_bytes: int
    accesses: tuple[StandInAccess, ...]
    fences: tuple[FenceUse, ...]
    place: str


Encoder = ComputeEncoder | RenderEncoder | BlitEncoder | StandIn


@frozen
class EventUse:
    event: str
    is_signal: bool
    value: int  # in the first frame
    place: str


@frozen
class HostWrite:
    source: Buffer | Texture  # the new contents, under the name of the resource that gets them
    offset_bytes: int = 0


@frozen
class HostTurn:
    """The host waits for all the work that it has committed, and then does this."""

    writes: tuple[HostWrite, ...] = ()
    flushes_caches: bool = False


@frozen
class CommandBuffer:
    label: str
    queue: str
    steps: tuple[Encoder | EventUse, ...]
    after_host: HostTurn | None = None  # only one that has an encoder follows the host

    @property
    def encoders(self) -> tuple[Encoder, ...]:
        return tuple(step for step in self.steps if not isinstance(step, EventUse))


@frozen
class Shaders:
    root: Path  # messages and results name shader files relative to it
    files: tuple[Path, ...]
    include_dirs: tuple[Path, ...]
    defines: Mapping[str, str]
    fast_math: bool


@frozen
class Scenario:
    name: str
    params: Mapping[str, Value]
    shaders: Shaders
    buffers: tuple[Buffer, ...]
    textures: tuple[Texture, ...]
    command_buffers: tuple[CommandBuffer, ...]
    frames: int
    frames_in_flight: int
    warm_caches: bool
    warnings: tuple[str, ...] = ()
    libraries: Mapping[str, Shaders] = field(default_factory=dict)  # further ones, by name
