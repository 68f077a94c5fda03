"""Metal's size, and its enumerations, by its names in upper snake case. Kernels read them as integers."""

from enum import IntEnum, IntFlag

Size = tuple[int, int, int]


class TextureType(IntEnum):
    TYPE_1D = 0
    TYPE_1D_ARRAY = 1
    TYPE_2D = 2
    TYPE_2D_ARRAY = 3
    TYPE_2D_MULTISAMPLE = 4
    CUBE = 5
    CUBE_ARRAY = 6
    TYPE_3D = 7
    TYPE_2D_MULTISAMPLE_ARRAY = 8
    TEXTURE_BUFFER = 9


class TextureSwizzle(IntEnum):
    ZERO = 0
    ONE = 1
    RED = 2
    GREEN = 3
    BLUE = 4
    ALPHA = 5


class StorageMode(IntEnum):
    PRIVATE = 0
    SHARED = 1
    MEMORYLESS = 2


class CompareFunction(IntEnum):
    """The value has a bit for each outcome that passes: less, equal, greater."""

    NEVER = 0
    LESS = 1
    EQUAL = 2
    LESS_EQUAL = 3
    GREATER = 4
    NOT_EQUAL = 5
    GREATER_EQUAL = 6
    ALWAYS = 7


class Filter(IntEnum):
    NEAREST = 0
    LINEAR = 1


class MipFilter(IntEnum):
    NOT_MIPMAPPED = 0
    NEAREST = 1
    LINEAR = 2


class AddressMode(IntEnum):
    CLAMP_TO_EDGE = 0
    MIRROR_CLAMP_TO_EDGE = 1
    REPEAT = 2
    MIRROR_REPEAT = 3
    CLAMP_TO_ZERO = 4
    CLAMP_TO_BORDER_COLOR = 5


class BorderColor(IntEnum):
    TRANSPARENT_BLACK = 0
    OPAQUE_BLACK = 1
    OPAQUE_WHITE = 2


class PrimitiveType(IntEnum):
    POINT = 0
    LINE = 1
    LINE_STRIP = 2
    TRIANGLE = 3
    TRIANGLE_STRIP = 4


class CullMode(IntEnum):
    NONE = 0
    FRONT = 1
    BACK = 2


class Winding(IntEnum):
    CLOCKWISE = 0
    COUNTER_CLOCKWISE = 1


class PartitionMode(IntEnum):
    POW2 = 0
    INTEGER = 1
    FRACTIONAL_ODD = 2
    FRACTIONAL_EVEN = 3


class DepthClipMode(IntEnum):
    CLIP = 0
    CLAMP = 1


class StepFunction(IntEnum):
    CONSTANT = 0
    PER_VERTEX = 1
    PER_INSTANCE = 2


class BlendFactor(IntEnum):
    ZERO = 0
    ONE = 1
    SOURCE_COLOR = 2
    ONE_MINUS_SOURCE_COLOR = 3
    SOURCE_ALPHA = 4
    ONE_MINUS_SOURCE_ALPHA = 5
    DESTINATION_COLOR = 6
    ONE_MINUS_DESTINATION_COLOR = 7
    DESTINATION_ALPHA = 8
    ONE_MINUS_DESTINATION_ALPHA = 9
    SOURCE_ALPHA_SATURATED = 10
    BLEND_COLOR = 11
    ONE_MINUS_BLEND_COLOR = 12
    BLEND_ALPHA = 13
    ONE_MINUS_BLEND_ALPHA = 14
    SOURCE1_COLOR = 15
    ONE_MINUS_SOURCE1_COLOR = 16
    SOURCE1_ALPHA = 17
    ONE_MINUS_SOURCE1_ALPHA = 18


class BlendOperation(IntEnum):
    ADD = 0
    SUBTRACT = 1
    REVERSE_SUBTRACT = 2
    MIN = 3
    MAX = 4


class StencilOperation(IntEnum):
    KEEP = 0
    ZERO = 1
    REPLACE = 2
    INCREMENT_CLAMP = 3
    DECREMENT_CLAMP = 4
    INVERT = 5
    INCREMENT_WRAP = 6
    DECREMENT_WRAP = 7


class LoadAction(IntEnum):
    DONT_CARE = 0
    LOAD = 1
    CLEAR = 2


class StoreAction(IntEnum):
    DONT_CARE = 0
    STORE = 1
    MULTISAMPLE_RESOLVE = 2
    STORE_AND_MULTISAMPLE_RESOLVE = 3


class ResolveFilter(IntEnum):
    """For depth and stencil. Colour is averaged."""

    SAMPLE0 = 0
    MIN = 1
    MAX = 2
    DEPTH_RESOLVED_SAMPLE = 3


class TextureUsage(IntFlag):
    UNKNOWN = 0
    SHADER_READ = 1
    SHADER_WRITE = 2
    RENDER_TARGET = 4
    PIXEL_FORMAT_VIEW = 16
    SHADER_ATOMIC = 32
