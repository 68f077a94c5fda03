"""Decodes the image files of textures and of models."""

import warnings
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

# Pillow reads some others, such as EPS, by running a program.
_FORMATS = (
    *("PNG", "JPEG", "WEBP", "TGA", "BMP", "TIFF", "GIF", "DDS"),
    *("AVIF", "JPEG2000", "PPM", "PSD", "PCX", "QOI", "SGI"),
)


def decode_picture(file: IO[bytes]) -> NDArray[Any]:
    """[row, column, channel]: RGBA of 8 bits, or RGB for a grey of 16 bits or floats. Raises ValueError."""
    # Imported here, since most scenarios have no image file.
    from PIL import Image, UnidentifiedImageError

    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(file, formats=_FORMATS) as picture,
        ):
            if picture.mode != "F" and not picture.mode.startswith("I"):
                return np.asarray(picture.convert("RGBA"))
            grey = np.asarray(picture)
    except UnidentifiedImageError:
        raise ValueError(f"it is damaged, or not one of {', '.join(_FORMATS)}") from None
    except Image.DecompressionBombError:
        raise ValueError("it has more pixels than Pillow decodes; save it with numpy.save, as .npy") from None
    except (OSError, SyntaxError, EOFError, NotImplementedError) as error:
        raise ValueError(f"the image is damaged, or of an unknown variant ({error})") from None
    if grey.dtype.kind != "f" and not 0 <= grey.min() <= grey.max() <= 0xFFFF:
        raise ValueError("its values do not fit 16 bits; save it with numpy.save, as .npy")
    return np.stack([grey.astype("<f4" if grey.dtype.kind == "f" else "<u2")] * 3, axis=-1)
