"""What an entry function asks to be given, and how its types lie in memory."""

import math
from enum import IntEnum, StrEnum, auto

from scenarios.frozen import frozen
from scenarios.model.metal import TextureType
from sim.compiler.source import Location

SIGNIFICAND_BITS = {"float": 24, "half": 11, "bfloat": 8}
_LARGEST_FLOATS = {"float": (2 - 2**-23) * 2.0**127, "half": 65504.0, "bfloat": (2 - 2**-7) * 2.0**127}


def overflows(number: float, scalar: str) -> bool:
    """Whether a finite number would round to infinity in one of the floating-point types."""
    largest = _LARGEST_FLOATS[scalar]
    half_step = 2.0 ** (math.frexp(largest)[1] - SIGNIFICAND_BITS[scalar] - 1)
    return math.isfinite(number) and abs(number) >= largest + half_step


@frozen
class ScalarLayout:
    name: str  # Metal's: bool, char, uchar, short, ushort, int, uint, long, ulong, half, bfloat, float
    size_bytes: int


@frozen
class ArrayLayout:
    """An array, a vector (whose size may include padding) or a matrix (an array of columns)."""

    name: str
    size_bytes: int
    element: "Layout"
    count: int


@frozen
class Field:
    name: str
    offset_bytes: int
    layout: "Layout"


@frozen
class StructLayout:
    name: str
    size_bytes: int
    fields: tuple[Field, ...]


@frozen
class OpaqueLayout:
    """A type that a scenario cannot write as a literal: `void`, a pointer, a bit field."""

    name: str
    size_bytes: int
    pointee: "Pointee | None" = None  # of a `device` or `constant` pointer


# An atomic has the layout of its value, and an enum that of its underlying type.
Layout = ScalarLayout | ArrayLayout | StructLayout | OpaqueLayout


class AddressSpace(StrEnum):
    DEVICE = "device"
    CONSTANT = "constant"
    THREADGROUP = "threadgroup"
    THREAD = "thread"
    TEXTURE = "texture"
    SAMPLER = "sampler"  # its argument is the address of the eight bytes of `samplers.py`


@frozen
class Pointee:
    layout: Layout
    space: AddressSpace
    is_const: bool


@frozen
class TextureKind:
    type: TextureType
    shader_type: str  # "float" (also for half), "int" or "uint"
    is_depth: bool
    access: str  # "sample", "read", "write" or "read_write"
    is_wide: bool = False  # of `ulong`

    @property
    def atomic_format(self) -> str:
        """The one pixel format in which an integer texture has atomics."""
        return "rg32Uint" if self.is_wide else "r32Sint" if self.shader_type == "int" else "r32Uint"


class Meaning(StrEnum):
    """Metal's attribute for an input or output of a vertex or fragment function."""

    ATTRIBUTE = "attribute"
    VERTEX_ID = "vertex_id"
    INSTANCE_ID = "instance_id"
    BASE_VERTEX = "base_vertex"
    BASE_INSTANCE = "base_instance"
    POSITION = "position"
    POINT_SIZE = "point_size"
    CLIP_DISTANCE = "clip_distance"
    VARYING = "user"  # also a field with no attribute
    INTERPOLANT = "interpolant"  # more of the varying of its name; `index` is an InterpolantPart
    FRONT_FACING = "front_facing"
    POINT_COORD = "point_coord"
    PRIMITIVE_ID = "primitive_id"
    BARYCENTRIC_COORD = "barycentric_coord"
    SAMPLE_ID = "sample_id"
    SAMPLE_MASK = "sample_mask"
    IS_HELPER = "is_helper"  # for `simd_is_helper_thread()`
    SAMPLE_COUNT = "sample_count"  # for `get_num_samples()`
    RENDER_TARGET_ARRAY_INDEX = "render_target_array_index"
    VIEWPORT_ARRAY_INDEX = "viewport_array_index"
    COLOR = "color"
    SECOND_SOURCE = "index(1)"  # of a colour, for dual-source blending
    DEPTH = "depth"
    STENCIL = "stencil"
    IMAGEBLOCK_DATA = "imageblock_data"  # raw words of the explicit imageblock; `index` is the first
    PIXEL_POSITION_IN_TILE = "pixel_position_in_tile"
    PIXELS_PER_TILE = "pixels_per_tile"
    TILE_INDEX = "tile_index"
    PRIMITIVE_CULLED = "primitive_culled"


@frozen
class Slot:
    """One 32-bit word for each component: F32 for float and half, else an integer."""

    meaning: Meaning
    name: str  # varyings are matched by it: that of `[[user(name)]]`, or else the field's
    index: int  # of `[[attribute(n)]]` or `[[color(n)]]`
    scalar: str  # Metal's name for a component's type
    components: int
    first_word: int
    location: Location
    interpolation: str = "center_perspective"  # Metal's word; "flat" for integers
    order_group: int = 0
    offset_bytes: int = 0  # in a mesh's vertex or primitive, or in a cell of an implicit imageblock


class InterpolantPart(IntEnum):
    """What an `interpolant` holds after its value at the pixel's centre, which is a plain varying."""

    CENTROID = 1
    SLOPE_X = 2  # at the centre
    SLOPE_Y = 3
    NEARING = 4  # the slopes of 1 / w in x and y, over 1 / w


class StageMemory(IntEnum):
    """What our headers address for a function, and no command binds."""

    IMAGEBLOCK_SHAPE = 0  # constants: its width, height and samples
    EXPLICIT_IMAGEBLOCK = auto()
    IMPLICIT_IMAGEBLOCK = auto()
    WRITTEN_CELLS = auto()  # a flag for each cell of the implicit imageblock
    PIXEL_COLORS = auto()  # which of each pixel's samples are equal
    SLICE_WRITES = auto()  # a queue of blocks to be written to textures
    PAYLOAD = auto()
    MESH_GRID = auto()
    MESH = auto()


@frozen
class ImplicitImageblock:
    """A kernel's view of the colour attachments."""

    cell_bytes: int
    colors: tuple[Slot, ...]


@frozen
class Mesh:
    """Its vertices' slots are the signature's outputs."""

    layout: StructLayout  # of `vertices`, `primitives`, `count` and `indices`
    primitive_outputs: tuple[Slot, ...]

    @property
    def corners(self) -> int:
        """Of each primitive."""
        indices = self.layout.fields[-1].layout
        assert isinstance(indices, ArrayLayout)
        return indices.element.size_bytes


@frozen
class Parameter:
    """One that a command binds. Built-in inputs, such as the thread's position, are not among them."""

    name: str
    space: AddressSpace
    index: int  # its `[[buffer(n)]]` or `[[threadgroup(n)]]`, given or implied
    layout: Layout  # of what it points or refers to
    is_reference: bool
    is_const: bool
    location: Location
    # Element i of an array of textures or samplers is a parameter "name[i]".
    texture: TextureKind | None = None
    is_argument_buffer: bool = False  # it holds handles: pointers, textures or samplers
    held_at: tuple[int, int] | None = None  # of a handle: its buffer's position, and its offset in bytes
    order_group: int | None = None


class PatchInput(IntEnum):
    """What the tessellator hands to a post-tessellation vertex function, as its vertex attributes."""

    POSITION_IN_PATCH = 0
    PATCH_ID = 1
    CONTROL_POINTS = 2  # how many a patch has


@frozen
class Patch:
    is_quad: bool
    control_points: int | None  # None leaves it to the draw


@frozen
class Signature:
    name: str
    stage: str  # "kernel", "vertex", "fragment"...
    parameters: tuple[Parameter, ...]  # `__ts_argument(i)` is the address bound to parameters[i]
    location: Location
    max_total_threads_per_threadgroup: int | None = None  # from the attribute of that name
    inputs: tuple[Slot, ...] = ()
    outputs: tuple[Slot, ...] = ()
    early_fragment_tests: bool = False
    patch: Patch | None = None  # of a post-tessellation vertex function
    warnings: tuple[str, ...] = ()
    explicit_imageblock: Layout | None = None  # of one cell
    implicit_imageblock: ImplicitImageblock | None = None
    payload_bytes: int = 0
    mesh: Mesh | None = None
    max_total_threadgroups_per_mesh_grid: int | None = None
    required_threads_per_threadgroup: tuple[int, int, int] | None = None

    @property
    def all_outputs(self) -> tuple[Slot, ...]:
        """With those of a mesh's primitives."""
        return self.outputs + (self.mesh.primitive_outputs if self.mesh else ())

    @property
    def has_slots(self) -> bool:
        """Of tile functions, those that are fragment functions do."""
        return bool(self.inputs or self.outputs)
