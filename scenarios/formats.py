"""Pixel formats."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PixelFormat:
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


FORMATS: dict[str, PixelFormat] = {}
