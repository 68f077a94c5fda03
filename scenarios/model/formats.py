"""Pixel formats, by the names that Swift gives them."""

from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum
from itertools import accumulate

from scenarios.frozen import frozen


class Encoding(IntEnum):
    """What a channel's bits mean."""

    UNORM = 0
    SRGB = 1  # alpha is UNORM
    SNORM = 2
    FLOAT = 3  # of 32 or 16 bits, or of 11 or 10 with no sign
    SHARED_EXPONENT = 4
    UINT = 5
    SINT = 6


@frozen
class PixelFormat:
    """Blocks are never encoded: the last four fields describe a compressed format's decoded texels."""

    name: str  # as Swift spells it: rgba8Unorm, bgra8Unorm_srgb, depth32Float_stencil8, astc_4x4_ldr
    channels: int
    shader_type: str  # "float", "int" or "uint"
    block_bytes: int  # of one texel, unless the format is block-compressed
    block_width: int = 1
    block_height: int = 1
    has_depth: bool = False
    has_stencil: bool = False
    is_renderable: bool = True
    is_writable: bool = True
    is_filterable: bool = True
    tile_bytes: int = 0  # of tile memory, for one sample of a colour attachment
    encoding: Encoding = Encoding.UNORM
    bits: tuple[int, ...] = (0, 0, 0, 0)  # of red, green, blue and alpha; depth or stencil is red
    shifts: tuple[int, ...] = (0, 0, 0, 0)  # where each starts in a texel
    texel_bytes: int = 0  # of a texel as the simulator holds it

    @property
    def is_block_compressed(self) -> bool:
        return self.block_width > 1

    @property
    def is_srgb(self) -> bool:
        return self.encoding is Encoding.SRGB

    @property
    def is_color(self) -> bool:
        return not (self.has_depth or self.has_stencil)


_SUFFIXES = {
    Encoding.UNORM: "Unorm",
    Encoding.SRGB: "Unorm_srgb",
    Encoding.SNORM: "Snorm",
    Encoding.FLOAT: "Float",
    Encoding.UINT: "Uint",
    Encoding.SINT: "Sint",
}
_ASTC_FOOTPRINTS = "4x4 5x4 5x5 6x5 6x6 8x5 8x6 8x8 10x5 10x6 10x8 10x10 12x10 12x12"


def _color(name: str, encoding: Encoding, order: str, *widths: int) -> PixelFormat:
    """`order` names the channels from the lowest bits up."""
    bits = dict(zip(order, widths, strict=True))
    shifts = dict(zip(order, accumulate(widths, initial=0), strict=False))
    size_bytes = sum(widths) // 8
    shader_type = {Encoding.UINT: "uint", Encoding.SINT: "int"}.get(encoding, "float")
    return PixelFormat(
        name,
        channels=sum(channel in "rgba" for channel in order),
        shader_type=shader_type,
        block_bytes=size_bytes,
        is_filterable=shader_type == "float",
        tile_bytes=size_bytes,
        encoding=encoding,
        bits=tuple(bits.get(channel, 0) for channel in "rgba"),
        shifts=tuple(shifts.get(channel, 0) for channel in "rgba"),
        texel_bytes=size_bytes,
    )


def _ordinary(order: str, width: int, encoding: Encoding) -> PixelFormat:
    return _color(f"{order}{width}{_SUFFIXES[encoding]}", encoding, order, *[width] * len(order))


def _color_formats() -> Iterator[PixelFormat]:
    integers = (Encoding.UINT, Encoding.SINT)
    for width, encodings in {
        8: (Encoding.UNORM, Encoding.SRGB, Encoding.SNORM, *integers),
        16: (Encoding.UNORM, Encoding.SNORM, Encoding.FLOAT, *integers),
        32: (Encoding.FLOAT, *integers),
    }.items():
        yield from (_ordinary(order, width, each) for order in ("r", "rg", "rgba") for each in encodings)
    yield _ordinary("bgra", 8, Encoding.UNORM)
    yield _ordinary("bgra", 8, Encoding.SRGB)
    yield replace(_ordinary("a", 8, Encoding.UNORM), is_renderable=False, is_writable=False, tile_bytes=0)
    yield _color("rgb10a2Unorm", Encoding.UNORM, "rgba", 10, 10, 10, 2)
    yield _color("rgb10a2Uint", Encoding.UINT, "rgba", 10, 10, 10, 2)
    yield _color("bgr10a2Unorm", Encoding.UNORM, "bgra", 10, 10, 10, 2)
    yield _color("rg11b10Float", Encoding.FLOAT, "rgb", 11, 11, 10)
    yield _color("rgb9e5Float", Encoding.SHARED_EXPONENT, "rgbe", 9, 9, 9, 5)
    for packed in (
        _color("b5g6r5Unorm", Encoding.UNORM, "bgr", 5, 6, 5),
        _color("a1bgr5Unorm", Encoding.UNORM, "abgr", 1, 5, 5, 5),
        _color("abgr4Unorm", Encoding.UNORM, "abgr", 4, 4, 4, 4),
        _color("bgr5A1Unorm", Encoding.UNORM, "bgra", 5, 5, 5, 1),
    ):
        yield replace(packed, is_writable=False)


def _depth_and_stencil_formats() -> Iterator[PixelFormat]:
    def plane(name: str, width: int, encoding: Encoding) -> PixelFormat:
        is_stencil = encoding is Encoding.UINT
        plain = _color(name, encoding, "r", width)
        return replace(
            plain, has_depth=not is_stencil, has_stencil=is_stencil, is_writable=False, tile_bytes=0
        )

    depth, stencil = plane("depth32Float", 32, Encoding.FLOAT), plane("stencil8", 8, Encoding.UINT)
    yield from (plane("depth16Unorm", 16, Encoding.UNORM), depth, stencil)
    # Apple's GPU keeps the two in planes of their own. The second format views the first one's stencil.
    yield replace(depth, name="depth32Float_stencil8", has_stencil=True, block_bytes=5)
    yield replace(stencil, name="x32_stencil8", block_bytes=5)


def _block_formats() -> Iterator[PixelFormat]:
    def block(
        name: str, decoded: PixelFormat, size_bytes: int, width: int = 4, height: int = 4
    ) -> PixelFormat:
        footprint = replace(decoded, block_bytes=size_bytes, block_width=width, block_height=height)
        return replace(footprint, name=name, is_renderable=False, is_writable=False, tile_bytes=0)

    def opaque(decoded: PixelFormat) -> PixelFormat:
        return replace(decoded, channels=3, bits=(*decoded.bits[:3], 0))

    half = _ordinary("rgba", 16, Encoding.FLOAT)
    for encoding, suffix, astc_suffix in ((Encoding.UNORM, "", "ldr"), (Encoding.SRGB, "_srgb", "srgb")):
        rgba = _ordinary("rgba", 8, encoding)
        for name, size_bytes in {
            "bc1_rgba": 8,
            "bc2_rgba": 16,
            "bc3_rgba": 16,
            "bc7_rgbaUnorm": 16,
            "eac_rgba8": 16,
            "etc2_rgb8a1": 8,
        }.items():
            yield block(name + suffix, rgba, size_bytes)
        yield block("etc2_rgb8" + suffix, opaque(rgba), 8)
        for order, decoded in (("rgb", opaque(rgba)), ("rgba", rgba)):
            yield block(f"pvrtc_{order}_2bpp{suffix}", decoded, 8, width=8)
            yield block(f"pvrtc_{order}_4bpp{suffix}", decoded, 8)
        for footprint in _ASTC_FOOTPRINTS.split():
            yield block(f"astc_{footprint}_{astc_suffix}", rgba, 16, *map(int, footprint.split("x")))
    for footprint in _ASTC_FOOTPRINTS.split():
        yield block(f"astc_{footprint}_hdr", half, 16, *map(int, footprint.split("x")))
    yield from (block(name, opaque(half), 16) for name in ("bc6H_rgbFloat", "bc6H_rgbuFloat"))
    for encoding in (Encoding.UNORM, Encoding.SNORM):
        for number, order in ((4, "r"), (5, "rg")):
            suffix, size_bytes = _SUFFIXES[encoding], 8 * len(order)
            yield block(f"bc{number}_{order}{suffix}", _ordinary(order, 8, encoding), size_bytes)
            yield block(f"eac_{order}11{suffix}", _ordinary(order, 16, encoding), size_bytes)


FORMATS: dict[str, PixelFormat] = {
    each.name: each for each in (*_color_formats(), *_depth_and_stencil_formats(), *_block_formats())
}
