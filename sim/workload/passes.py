"""Render, blit and stand-in encoders, checked and ready to execute."""

from collections.abc import Mapping

from hwmodels.operations import OperationClass
from scenarios.frozen import frozen
from scenarios.model import metal
from scenarios.model.metal import Size
from scenarios.model.state import RenderState, VertexFormat
from sim.workload.arguments import Argument, BufferArgument, BytesArgument, Execution
from sim.workload.textures import TextureView


@frozen
class VertexAttribute:
    index: int  # the shader's `[[attribute(n)]]`
    format: VertexFormat
    source: BufferArgument | BytesArgument  # a buffer's offset includes the attribute's own
    stride_bytes: int
    step: metal.StepFunction = metal.StepFunction.PER_VERTEX
    step_rate: int = 1
    # Of a template: the index of the vertex buffer that a command may set, and the attribute's offset in it.
    slot: tuple[int, int] | None = None


@frozen
class Indices:
    source: BufferArgument | BytesArgument  # only the tessellator makes bytes
    index_bytes: int  # 2 or 4; in a strip, the largest value restarts it
    base_vertex: int = 0


@frozen
class ObjectStage:
    pipeline: int
    arguments: tuple[Argument, ...]
    threadgroup: Size
    payload_bytes: int


@frozen
class MeshGrid:
    threads: Size  # of the object stage, if there is one
    threadgroup: Size
    objects: ObjectStage | None


@frozen
class Tessellation:
    factors: BufferArgument
    record_bytes: int  # of one patch's factors
    is_per_patch: bool
    control_points: int
    partition: metal.PartitionMode
    max_factor: int
    winding: metal.Winding


@frozen
class Draw:
    """A draw of meshes has its mesh function as `vertex`. A tile dispatch has its function as `fragment`."""

    label: str
    pipeline_label: str  # of the scenario's render pipeline
    vertex: int | None  # position in `Workload.pipelines`
    fragment: int | None
    vertex_arguments: tuple[Argument, ...]
    fragment_arguments: tuple[Argument, ...]
    attributes: tuple[VertexAttribute, ...]  # one for each that the vertex function takes
    state: RenderState
    primitive: metal.PrimitiveType
    first_vertex: int  # 0 when indexed
    count: int  # of vertices, or of indices
    indices: Indices | None
    first_instance: int
    instances: int
    viewport: tuple[float, float, float, float, float, float]  # x, y, width, height, near, far
    scissor: tuple[int, int, int, int]  # x, y, width, height; within the pass
    place: str
    indirect: BufferArgument | None = None  # it holds the counts, which are not known until the draw runs
    tessellation: Tessellation | None = None  # `first_vertex` and `count` are then of patches
    mesh: MeshGrid | None = None
    threads_per_tile: Size | None = None  # None: one for each pixel
    execution: Execution | None = None
    is_encoded: bool = False  # a template, or a command of an indirect command buffer

    @property
    def is_tile_dispatch(self) -> bool:
        return self.vertex is None

    @property
    def geometry_functions(self) -> list[tuple[int, tuple[Argument, ...]]]:
        """Each of those that run in the vertex stage, with its arguments."""
        objects = self.mesh.objects if self.mesh else None
        functions = [(objects.pipeline, objects.arguments)] if objects else []
        return functions if self.vertex is None else [*functions, (self.vertex, self.vertex_arguments)]

    @property
    def fixed_function_inputs(self) -> list[Argument]:
        """What is read for the draw, other than by its shaders."""
        indices = self.indices.source if self.indices else None
        factors = self.tessellation.factors if self.tessellation else None
        return [*(attribute.source for attribute in self.attributes), indices, self.indirect, factors]


@frozen
class Attachment:
    view: TextureView  # one level, and a slice or a 3d texture's plane for each layer
    load: metal.LoadAction
    store: metal.StoreAction
    clear: tuple[float, float, float, float]  # depth and stencil use the first
    resolve: TextureView | None = None
    resolve_filter: metal.ResolveFilter = metal.ResolveFilter.SAMPLE0


@frozen
class TileMemory:
    """What a tile holds beside the attachments."""

    imageblock_bytes: int = 0  # of the explicit one, for each sample
    shared_bytes: int = 0  # of threadgroup memory that is bound, and lasts as long as the tile
    static_bytes: int = 0  # the most that a function declares
    offsets: tuple[tuple[int, int], ...] = ()  # by `[[threadgroup(n)]]`, for bindings that give none


@frozen
class RenderPass:
    label: str
    width: int
    height: int
    samples: int
    colors: tuple[Attachment | None, ...]
    depth: Attachment | None
    stencil: Attachment | None  # it may share its texture with `depth`
    draws: tuple[Draw, ...]  # there may be none
    place: str
    tile_size: tuple[int, int] | None = None  # None leaves it to the chip
    tile_memory: TileMemory = TileMemory()
    layers: int = 1


@frozen
class BufferRange:
    start: BufferArgument
    row_bytes: int = 0  # for a copy to or from a texture
    image_bytes: int = 0


@frozen
class TextureRegion:
    view: TextureView  # a copy covers all its levels and slices; with several levels, the whole of each
    origin: Size


@frozen
class Copy:
    label: str
    source: BufferRange | TextureRegion
    destination: BufferRange | TextureRegion
    size: Size  # texels, or (bytes, 1, 1) between buffers
    place: str


@frozen
class Fill:
    label: str
    destination: BufferArgument
    size_bytes: int
    value: int  # of each byte
    place: str


@frozen
class GenerateMipmaps:
    label: str
    view: TextureView
    place: str


@frozen
class OptimizeForGpuAccess:
    label: str
    texture: int
    place: str


Blit = Copy | Fill | GenerateMipmaps | OptimizeForGpuAccess


@frozen
class BlitPass:
    label: str
    commands: tuple[Blit, ...]


@frozen
class StandInAccess:
    """The grid is stretched over the resource: a thread reads or writes at its own place in it."""

    resource: BufferArgument | TextureView
    is_write: bool
    per_thread: float  # samples or writes of a texture; bytes of a buffer


@frozen
class StandIn:
    """A pass whose shaders the user does not have. It costs what it declares, and changes no contents."""

    label: str
    threads: Size
    threadgroup: Size
    operations: Mapping[OperationClass, float]  # for each thread
    registers: int
    threadgroup_bytes: int
    accesses: tuple[StandInAccess, ...]
    place: str
