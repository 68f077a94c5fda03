"""A format as the tables that the kernels read, and as the NumPy type that users get."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.model.formats import Encoding, PixelFormat
from sim.execute.kernels.state import FLOAT_ONE_BITS
from sim.execute.kernels.texturing.state import CHANNEL, ROW, SRGB_DROPPED_BITS, SRGB_LEAST_BITS, Channel
from sim.trace import Table


def one_bits(pixel_format: PixelFormat) -> int:
    return FLOAT_ONE_BITS if pixel_format.shader_type == "float" else 1


def channel_table(pixel_format: PixelFormat) -> Table:
    rows = []
    for index, (bits, shift) in enumerate(zip(pixel_format.bits, pixel_format.shifts, strict=True)):
        is_alpha = index == 3
        kind = _kind(pixel_format.encoding, bits, is_alpha)
        scale = 1 / max(2 ** (bits - (kind is Channel.SNORM)) - 1, 1)
        place, default = (shift // 32 * ROW, shift % 32), one_bits(pixel_format) * is_alpha
        rows.append((kind, bits, *place, default, scale, scale - float(np.float32(scale))))
    return np.array(rows, CHANNEL)


def _kind(encoding: Encoding, bits: int, is_alpha: bool) -> Channel:
    if bits in (0, 32):
        return Channel.WORD if bits else Channel.MISSING
    if encoding is Encoding.FLOAT:
        return Channel.HALF if bits == 16 else Channel.SMALL_FLOAT
    return Channel.UNORM if encoding is Encoding.SRGB and is_alpha else Channel[encoding.name]


def value_type(pixel_format: PixelFormat) -> np.dtype[Any]:
    """Of what a shader reads."""
    return np.dtype({"float": np.float32, "int": np.int32, "uint": np.uint32}[pixel_format.shader_type])


def channel_type(pixel_format: PixelFormat) -> np.dtype[Any] | None:
    """Of each stored channel. A packed format has none."""
    widths = set(pixel_format.bits) - {0}
    if widths not in ({8}, {16}, {32}):
        return None
    letter = {Encoding.FLOAT: "f", Encoding.SNORM: "i", Encoding.SINT: "i"}.get(pixel_format.encoding, "u")
    return np.dtype(f"{letter}{max(widths) // 8}")


def places(pixel_format: PixelFormat) -> dict[int, int]:
    """Of each channel among those that are stored, in a format that is not packed."""
    fields = enumerate(zip(pixel_format.shifts, pixel_format.bits, strict=True))
    return {channel: shift // bits for channel, (shift, bits) in fields if bits}


def copy_fractions(image: NDArray[Any], pixel_format: PixelFormat, texels: NDArray[Any]) -> None:
    """Between unsigned fractions of one type. The image's missing channels are black and opaque."""
    order, given = places(pixel_format), image.shape[-1]
    if order == {channel: channel for channel in range(given)} and given == texels.shape[-1]:
        texels[:] = image
        return
    for channel, place in order.items():
        texels[..., place] = (
            image[..., channel] if channel < given else np.iinfo(texels.dtype).max * (channel == 3)
        )


def srgb_to_linear() -> NDArray[np.float32]:
    encoded = np.arange(256) / 255
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4).astype(
        np.float32
    )


def linear_to_srgb() -> NDArray[np.uint8]:
    step = 1 << SRGB_DROPPED_BITS
    middles = np.arange(SRGB_LEAST_BITS + step // 2, FLOAT_ONE_BITS + 4 * step, step, dtype=np.uint32)
    return srgb_bytes(np.minimum(middles.view(np.float32), 1))


def srgb_bytes(linear: NDArray[np.floating[Any]]) -> NDArray[np.uint8]:
    encoded = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * encoded), np.uint8)
