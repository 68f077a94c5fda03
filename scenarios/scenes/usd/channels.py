"""USD takes each input from any channel of any image. Our materials, like glTF's, have fixed channels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.files.pictures import Picture
from scenarios.frozen import frozen
from scenarios.scenes.files import Image

_ALPHA = 3


@frozen
class Channel:
    image: Image
    index: int
    is_srgb: bool
    scale: float = 1
    bias: float = 0


def packed(channels: Sequence[Channel | None], is_color: bool) -> Image:
    """An image whose RGBA are these. None is a channel that a factor replaces, or that nothing reads."""
    images = list(dict.fromkeys(channel.image for channel in channels if channel))
    is_as_it_is = all(
        channel in (None, Channel(images[0], index, is_color and index != _ALPHA))
        for index, channel in enumerate(channels)
    )
    if is_as_it_is:
        return images[0]

    def load() -> Picture:
        from PIL import Image as Pillow

        height, width, _ = np.max([image.pixels.shape for image in images], axis=0)
        texels = np.full((height, width, 4), 255, np.uint8)
        for index, channel in enumerate(channels):
            if channel is not None:
                plane = _plane(channel, is_color and index != _ALPHA)
                texels[..., index] = Pillow.fromarray(plane).resize(
                    (width, height), Pillow.Resampling.BILINEAR
                )
        return Picture(texels[None])

    return Image(" + ".join(image.name for image in images), images[0].model, load)


def _plane(channel: Channel, as_srgb: bool) -> NDArray[np.uint8]:
    pixels = channel.image.pixels
    if channel.index >= pixels.shape[2]:
        return _encoded(np.full(pixels.shape[:2], channel.scale + channel.bias), as_srgb)
    stored = pixels[..., channel.index]
    if stored.dtype != np.uint8:
        return _encoded(stored * channel.scale + channel.bias, as_srgb)
    table = np.linspace(0, 1, 256)
    if channel.is_srgb:
        table = np.where(table <= 0.04045, table / 12.92, ((table + 0.055) / 1.055) ** 2.4)
    return np.asarray(_encoded(table * channel.scale + channel.bias, as_srgb)[stored])


def _encoded(values: NDArray[Any], as_srgb: bool) -> NDArray[np.uint8]:
    values = np.nan_to_num(values).clip(0, 1)
    if as_srgb:
        values = np.where(values <= 0.0031308, values * 12.92, 1.055 * values ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(values * 255), np.uint8)
