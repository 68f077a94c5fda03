"""A sky in high dynamic range: a low sun, a layer of cloud, and still water that mirrors them."""

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

_ZENITH, _HORIZON, _SUNLIGHT, _CLOUD, _WATER = np.array(
    [(0.03, 0.12, 0.45), (0.85, 0.72, 0.62), (1, 0.7, 0.4), (1.8, 1.6, 1.45), (0.005, 0.03, 0.05)], np.float32
)[:, :, None, None]
_SUN_X, _SUN_Y, _SUN_Z = 0.6, 0.28, -0.7494  # a unit vector
_CLOUD_REPEAT = 3  # in heights of the cloud layer


def paint_sky(x: _Floats, y: _Floats, z: _Floats, clouds: _Floats) -> _Floats:
    """RGBA in directions given as [row, column]. `clouds` is square noise about one half, which tiles."""
    length = np.sqrt(x * x + y * y + z * z)
    x, height, z = x / length, np.abs(y) / length, z / length
    from_sun = 1 - (x * _SUN_X + height * _SUN_Y + z * _SUN_Z)
    sunlight = 0.6 * np.exp(-12 * from_sun) + 2 * np.exp(-500 * from_sun) + 60 * np.exp(-8000 * from_sun)
    clear = _ZENITH + (_HORIZON - _ZENITH) * np.exp(-6 * height)

    reach = len(clouds) / _CLOUD_REPEAT / (height + 0.12)
    density = np.clip(5 * (_bilinear(clouds, x * reach, z * reach) - 0.52), 0, 1)
    cover = density * (2 - density) * np.minimum(8 * height, 1)
    sky = clear + (_CLOUD * (1 - 0.55 * density) - clear) * cover + _SUNLIGHT * sunlight * (1 - 0.5 * cover)

    mirrored = np.where(y < 0, 0.1 + 0.55 * (1 - height) ** 4, 1)
    radiance = _WATER + (sky - _WATER) * mirrored
    return np.stack([*radiance, np.ones_like(length)], axis=-1)


def _bilinear(image: _Floats, x: _Floats, y: _Floats) -> _Floats:
    left, top = np.floor(x), np.floor(y)
    side = len(image) + 1
    texels = np.pad(image, (0, 1), mode="wrap").reshape(-1)
    first = top.astype(np.int32) % len(image) * side + left.astype(np.int32) % len(image)
    across, down = x - left, y - top
    upper, lower = (texels[at] * (1 - across) + texels[at + 1] * across for at in (first, first + side))
    return np.asarray(upper * (1 - down) + lower * down)
