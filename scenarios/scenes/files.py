"""The files that a model names. Only this machine's ordinary files are ever opened."""

import functools
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scenarios.errors import ScenarioError
from scenarios.files.data_files import check_data_file
from scenarios.files.pictures import decode_picture


def read_file(path: Path) -> bytes:
    """Raises ValueError."""
    try:
        check_data_file(path)
        return path.read_bytes()
    except ValueError as error:
        raise ValueError(f"{path} cannot be used: {error}") from None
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
        try:
            pixels = decode_picture(io.BytesIO(self.read()))
        except ValueError as error:
            raise ScenarioError(f"image '{self.name}' cannot be used: {error}", str(self.model)) from None
        if pixels.dtype == np.uint8:
            return pixels
        grey = pixels >> 8 if pixels.dtype == np.uint16 else np.rint(np.nan_to_num(pixels).clip(0, 1) * 255)
        return np.pad(grey.astype(np.uint8), ((0, 0), (0, 0), (0, 1)), constant_values=255)
