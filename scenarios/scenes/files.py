"""The files that a model names. Only this machine's ordinary files are ever opened."""

import functools
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scenarios.errors import ScenarioError

# Pillow reads some other formats by running a program.
_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "TGA", "BMP", "TIFF")


def read_file(path: Path) -> bytes:
    """Raises ValueError."""
    try:
        if path.exists() and not path.is_file():
            raise ValueError(f"{path} is not a file")
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from None


@dataclass(frozen=True, eq=False)
class Image:
    """It is read only if a draw binds it."""

    name: str
    model: Path
    read: Callable[[], bytes]

    @functools.cached_property
    def pixels(self) -> NDArray[np.uint8]:
        """[row, column, RGBA]"""
        import PIL.Image

        try:
            with PIL.Image.open(io.BytesIO(self.read()), formats=_IMAGE_FORMATS) as image:
                if image.mode == "I;16":  # `convert` would clip it
                    grey = PIL.Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
                    return np.asarray(grey.convert("RGBA"))
                return np.asarray(image.convert("RGBA"))
        except PIL.UnidentifiedImageError:
            cause = f"it is damaged, or not one of {', '.join(_IMAGE_FORMATS)}"
        except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError) as error:
            cause = str(error)
        raise ScenarioError(f"image '{self.name}' cannot be used: {cause}", str(self.model))
