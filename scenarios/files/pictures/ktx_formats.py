"""The formats in which a KTX 2 file may store texels, by Vulkan's numbers, and how each is decoded."""

from typing import Any

from numpy.typing import NDArray

from scenarios.files.pictures.texels import decode_numbers, decode_texels
from scenarios.frozen import frozen
from scenarios.model.formats import FORMATS, PixelFormat

_ASTC = [name.removesuffix("_ldr") for name in FORMATS if name.endswith("_ldr")]  # in Vulkan's order
_FIRST_ASTC, _FIRST_HDR_ASTC = 157, 1000066000
# The number of each run's first format, and the steps from there. Metal has no formats of three channels.
_PLAIN_RUNS = (
    (
        {"r": 9, "rg": 16, "rgb": 23, "rgba": 37},
        {"8Unorm": 0, "8Snorm": 1, "8Uint": 4, "8Sint": 5, "8Unorm_srgb": 6},
    ),
    (
        {"r": 70, "rg": 77, "rgb": 84, "rgba": 91},
        {"16Unorm": 0, "16Snorm": 1, "16Uint": 4, "16Sint": 5, "16Float": 6},
    ),
    ({"r": 98, "rg": 101, "rgb": 104, "rgba": 107}, {"32Uint": 0, "32Sint": 1, "32Float": 2}),
)
_PACKED = {
    2: "abgr4Unorm",
    4: "b5g6r5Unorm",
    6: "a1bgr5Unorm",
    8: "bgr5A1Unorm",
    44: "bgra8Unorm",
    50: "bgra8Unorm_srgb",
    58: "bgr10a2Unorm",
    64: "rgb10a2Unorm",
    68: "rgb10a2Uint",
    122: "rg11b10Float",
    123: "rgb9e5Float",
}
# Each is followed by its sRGB form.
_COLOR_BLOCKS = {
    131: "bc1_rgba",
    133: "bc1_rgba",
    135: "bc2_rgba",
    137: "bc3_rgba",
    145: "bc7_rgbaUnorm",
    147: "etc2_rgb8",
    149: "etc2_rgb8a1",
    151: "eac_rgba8",
}
_OPAQUE_BC1 = (131, 132)
# The decoders would keep only 8 unsigned bits of these.
_NOT_READ = {
    **dict.fromkeys((140, 142), "signed BC4 or BC5"),
    **dict.fromkeys((143, 144), "BC6H"),
    **dict.fromkeys(range(153, 157), "EAC with 11 bits"),
    **dict.fromkeys(range(1000054000, 1000054008), "PVRTC"),
}


@frozen
class Stored:
    """As `format` lays them out, in blocks or packed into a word."""

    format: PixelFormat
    channels: int

    def slice_bytes(self, width: int, height: int) -> int:
        blocks = -(-width // self.format.block_width) * -(-height // self.format.block_height)
        return blocks * self.format.block_bytes

    def decode(self, data: bytes, width: int, height: int) -> NDArray[Any]:
        """[row, column, channel]. Raises ValueError."""
        return decode_texels(data, self.format, width, height)[..., : self.channels]


class _Plain(Stored):
    """A number for each channel."""

    def slice_bytes(self, width: int, height: int) -> int:
        return width * height * self.channels * self.format.bits[0] // 8

    def decode(self, data: bytes, width: int, height: int) -> NDArray[Any]:
        return decode_numbers(data, self.format.encoding, self.format.bits[0]).reshape(height, width, -1)


def _stored_formats() -> dict[int, Stored]:
    names = {
        **_PACKED,
        **_COLOR_BLOCKS,
        **{number + 1: f"{name}_srgb" for number, name in _COLOR_BLOCKS.items()},
        139: "bc4_rUnorm",
        141: "bc5_rgUnorm",
        **dict(enumerate((f"{name}_{end}" for name in _ASTC for end in ("ldr", "srgb")), _FIRST_ASTC)),
        **dict(enumerate((f"{name}_hdr" for name in _ASTC), _FIRST_HDR_ASTC)),
    }
    stored = {
        number: Stored(FORMATS[name], 3 if number in _OPAQUE_BC1 else FORMATS[name].channels)
        for number, name in names.items()
    }
    for firsts, steps in _PLAIN_RUNS:
        for order, first in firsts.items():
            for kind, step in steps.items():
                stored[first + step] = _Plain(
                    FORMATS[("rgba" if order == "rgb" else order) + kind], len(order)
                )
    return stored


_STORED = _stored_formats()


def stored_format(vk_format: int) -> Stored:
    """Raises ValueError."""
    if vk_format not in _STORED:
        name = _NOT_READ.get(vk_format, f"Vulkan's format {vk_format}")
        raise ValueError(f"KTX2 that holds {name} is not read. Give the image that it was made from")
    return _STORED[vk_format]
