"""Textures, as execution gets them."""

from typing import Any, Protocol

from numpy.typing import NDArray

from scenarios.frozen import frozen
from scenarios.model.formats import PixelFormat
from scenarios.model.metal import StorageMode, TextureSwizzle, TextureType, TextureUsage

ONE_ROW_TYPES = (TextureType.TYPE_1D, TextureType.TYPE_1D_ARRAY, TextureType.TEXTURE_BUFFER)


class Image(Protocol):
    """A recipe for a texture's first level."""

    @property
    def mipmaps(self) -> tuple[NDArray[Any], ...]:
        """The further levels, in the same form. With none, they are filtered down from the first."""

    def make(self) -> NDArray[Any]:
        """[slice or depth, row, column, channel], with one to four channels in RGBA order.

        Floats are values as a shader reads them. For a normalised format, uint8 and uint16 are fractions of
        their range as an image file stores them, so they are already encoded if the format is sRGB.
        """


@frozen
class Texture:
    name: str
    type: TextureType
    format: PixelFormat
    size: tuple[int, int, int]
    slices: int  # array layers, times six for a cube
    levels: int
    samples: int
    storage: StorageMode
    usage: TextureUsage  # as the scenario gives it, or else just what its commands need
    allow_gpu_optimized_contents: bool
    image: Image | None  # None: zeros
    is_output: bool
    needed_usage: TextureUsage = TextureUsage.UNKNOWN  # by its commands


@frozen
class TextureView:
    """What is bound or attached: a whole texture, or a part of it in a format of the same size."""

    texture: int  # position in `Workload.textures`
    type: TextureType
    format: PixelFormat
    first_level: int
    levels: int
    first_slice: int
    slices: int
    swizzle: tuple[TextureSwizzle, ...] = ()
