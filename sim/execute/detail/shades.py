"""Turns a texture's values into an 8-bit picture."""

import io
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.model.formats import Encoding, PixelFormat
from sim.execute.textures.channels import srgb_bytes
from sim.jit import entry_kernel

_SRGB_CURVE, _LINEAR_CURVE = srgb_bytes(np.arange(4096) / 4095), np.arange(256, dtype=np.uint8)
_BRIGHTEST_PERCENTILE = 99.5  # a few highlights would leave the rest black
_RANGE_STEP = 4  # of the pixels from which a range is taken


def range_of(values: NDArray[Any], pixel_format: PixelFormat) -> tuple[float, float, str]:
    """The values that are black and white, and the curve between them. `values` is [channel, row, column]."""
    encoding = pixel_format.encoding
    if pixel_format.is_color and encoding in (Encoding.UNORM, Encoding.SRGB, Encoding.SNORM):
        low = -1.0 if encoding is Encoding.SNORM else 0.0
        return low, 1.0, "srgb" if pixel_format.is_srgb else "linear"
    is_real_color = pixel_format.is_color and values.dtype.kind == "f"
    seen = values[:, ::_RANGE_STEP, ::_RANGE_STEP] if is_real_color else values
    seen = seen[np.isfinite(seen)]
    least, most = (float(seen.min()), float(seen.max())) if seen.size else (0.0, 1.0)
    if pixel_format.has_depth:
        return (least, most, "linear") if least < most else (0.0, 1.0, "linear")
    if is_real_color and most > 1:
        most = float(np.percentile(seen, _BRIGHTEST_PERCENTILE, method="higher"))
    is_light = is_real_color and len(values) == 3 and least >= 0
    return min(least, 0.0), max(most, 1.0), "srgb" if is_light else "linear"


def shade(values: NDArray[Any], low: float, high: float, curve: str) -> NDArray[np.uint8]:
    """[channel, row, column]. NaN is black."""
    table = _SRGB_CURVE if curve == "srgb" else _LINEAR_CURVE
    shades, scale = np.empty(values.shape, np.uint8), (len(table) - 1) / (high - low)
    with np.errstate(all="ignore"):
        for channel, into in zip(values, shades, strict=True):
            reals = np.ascontiguousarray(channel, np.float32)
            _look_up_shades(reals, np.float32(low), np.float32(scale), table, into)
    return shades


@entry_kernel()
def _look_up_shades(values: Any, low: np.float32, scale: np.float32, table: Any, shades: Any) -> None:
    top, points = np.float32(len(table) - 1), np.empty(values.shape[1], np.uint32)
    for row in range(len(values)):
        # The first loop has the host's vectors to itself.
        for column in range(len(points)):
            point = (values[row, column] - low) * scale + np.float32(0.5)
            points[column] = np.int32(min(point, top) if point > 0 else np.float32(0))
        for column in range(len(points)):
            shades[row, column] = table[points[column]]


def as_png(shades: NDArray[np.uint8]) -> bytes:
    from PIL import Image  # which work without pictures need not wait for

    bands = [Image.fromarray(channel) for channel in shades]
    if len(bands) == 2:
        bands.append(Image.new("L", bands[0].size))
    file = io.BytesIO()
    # After PNG's filters, runs alone compress about as well as a search for matches, and far faster.
    Image.merge("L" if len(bands) == 1 else "RGB", bands).save(
        file, "PNG", compress_level=1, compress_type=zlib.Z_RLE
    )
    return file.getvalue()
