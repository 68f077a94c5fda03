"""The size of a pass's tiles, by the rule of Mesa's driver for Apple GPUs."""

from sim.errors import MetalLimitError
from sim.workload.passes import RenderPass

_SIZES = ((32, 32), (32, 16), (16, 16))
_SAMPLE_UNIT_BYTES = 8


def pixel_bytes(render_pass: RenderPass) -> int:
    """Of tile memory. Depth and stencil have storage of their own."""
    sample_bytes = sum(color.view.format.tile_bytes for color in render_pass.colors if color)
    return (sample_bytes + -sample_bytes % _SAMPLE_UNIT_BYTES) * render_pass.samples


def tile_size(render_pass: RenderPass, tile_memory_bytes: int) -> tuple[int, int]:
    """The largest tile that needs less than half of a core's tile memory, or else the smallest."""
    each_bytes = pixel_bytes(render_pass)
    for width, height in _SIZES[1:] if render_pass.samples == 4 else _SIZES:
        if 2 * width * height * each_bytes < tile_memory_bytes:
            return width, height
    width, height = _SIZES[-1]
    if width * height * each_bytes > tile_memory_bytes:
        raise MetalLimitError(
            f"{render_pass.place}: the attachments of '{render_pass.label}' take {each_bytes} bytes a pixel, "
            f"so a {width}x{height} tile needs {width * height * each_bytes:,} bytes of tile memory, "
            f"and a core has {tile_memory_bytes:,}"
        )
    return width, height
