"""Turns a texture's values into an 8-bit picture."""

import io
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scenarios.model.formats import Encoding, PixelFormat
from sim.execute.textures.channels import srgb_bytes

_CURVE_POINTS = 4096
_BRIGHTEST_PERCENTILE = 99.5  # a few highlights would leave the rest black
_RANGE_STEP = 4  # of the pixels from which a range is taken
_BAND_ROWS = 32  # converted at a time, to stay in the host's cache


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
    top = _CURVE_POINTS - 1 if curve == "srgb" else 255
    table = srgb_bytes(np.arange(top + 1) / top)
    shades = np.empty(values.shape, np.uint8)
    with np.errstate(all="ignore"):
        for first in range(0, values.shape[1], _BAND_ROWS):
            rows = np.s_[:, first : first + _BAND_ROWS]
            band = np.subtract(values[rows], low, dtype=np.float32)
            band *= top / (high - low)
            band += 0.5
            np.fmin(np.fmax(band, 0, out=band), top, out=band)
            shades[rows] = table.take(band.astype(np.int32)) if curve == "srgb" else band
    return shades


def as_png(shades: NDArray[np.uint8]) -> bytes:
    bands = [Image.fromarray(channel) for channel in shades]
    if len(bands) == 2:
        bands.append(Image.new("L", bands[0].size))
    file = io.BytesIO()
    # After PNG's filters, runs alone compress about as well as a search for matches, and far faster.
    Image.merge("L" if len(bands) == 1 else "RGB", bands).save(
        file, "PNG", compress_level=1, compress_type=zlib.Z_RLE
    )
    return file.getvalue()
