"""Fixed-function state. The defaults are Metal's."""

from scenarios.frozen import frozen
from scenarios.model import metal
from scenarios.model.formats import PixelFormat


@frozen
class Sampler:
    min_filter: metal.Filter = metal.Filter.NEAREST
    mag_filter: metal.Filter = metal.Filter.NEAREST
    mip_filter: metal.MipFilter = metal.MipFilter.NOT_MIPMAPPED
    s_address: metal.AddressMode = metal.AddressMode.CLAMP_TO_EDGE
    t_address: metal.AddressMode = metal.AddressMode.CLAMP_TO_EDGE
    r_address: metal.AddressMode = metal.AddressMode.CLAMP_TO_EDGE
    border_color: metal.BorderColor = metal.BorderColor.TRANSPARENT_BLACK
    compare: metal.CompareFunction = metal.CompareFunction.NEVER
    normalized_coordinates: bool = True
    max_anisotropy: int = 1
    lod_min_clamp: float = 0.0
    lod_max_clamp: float = 1000.0


@frozen
class Blend:
    source_rgb: metal.BlendFactor = metal.BlendFactor.ONE
    destination_rgb: metal.BlendFactor = metal.BlendFactor.ZERO
    rgb_operation: metal.BlendOperation = metal.BlendOperation.ADD
    source_alpha: metal.BlendFactor = metal.BlendFactor.ONE
    destination_alpha: metal.BlendFactor = metal.BlendFactor.ZERO
    alpha_operation: metal.BlendOperation = metal.BlendOperation.ADD

    @property
    def is_dual_source(self) -> bool:
        factors = self.source_rgb, self.destination_rgb, self.source_alpha, self.destination_alpha
        return max(factors) >= metal.BlendFactor.SOURCE1_COLOR


@frozen
class ColorState:
    blend: Blend | None = None
    write_mask: int = 0b1111  # red is the lowest bit


@frozen
class StencilState:
    compare: metal.CompareFunction = metal.CompareFunction.ALWAYS
    stencil_failure: metal.StencilOperation = metal.StencilOperation.KEEP
    depth_failure: metal.StencilOperation = metal.StencilOperation.KEEP
    depth_stencil_pass: metal.StencilOperation = metal.StencilOperation.KEEP
    read_mask: int = 0xFF
    write_mask: int = 0xFF


@frozen
class RenderState:
    colors: tuple[ColorState, ...] = (ColorState(),) * 8
    blend_color: tuple[float, float, float, float] = (0, 0, 0, 0)
    alpha_to_coverage: bool = False
    cull: metal.CullMode = metal.CullMode.NONE
    front_facing: metal.Winding = metal.Winding.CLOCKWISE
    depth_compare: metal.CompareFunction = metal.CompareFunction.ALWAYS
    depth_write: bool = False
    depth_clip: metal.DepthClipMode = metal.DepthClipMode.CLIP
    depth_bias: tuple[float, float, float] = (0, 0, 0)  # constant, slope scale, clamp
    front_stencil: StencilState = StencilState()
    back_stencil: StencilState = StencilState()
    stencil_reference: int = 0


@frozen
class VertexFormat:
    """`uchar4Normalized` is VertexFormat("u1", 4, True)."""

    dtype: str  # NumPy's: i1, u1, i2, u2, i4, u4, f2 or f4
    components: int
    is_normalized: bool = False
    packing: PixelFormat | None = None  # its four bytes are read as a texel of this format
