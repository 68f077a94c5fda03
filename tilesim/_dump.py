"""Writing a resource's final contents to a file. What can be checked is, before any work."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.results.folder import replacing
from sim.workload.model import Workload
from tilesim._errors import InputError, StoreError
from tilesim_yaml import from_python

Targets = Mapping[str, Path | None]  # None: only to be returned


def check_files(targets: Targets) -> None:
    files = {name: path for name, path in targets.items() if path is not None}
    for name, path in files.items():
        if path.suffix.lower() not in (".npy", ".png"):
            raise InputError(f"dump of {name}: {path} must end in .npy or .png")
        if not os.path.isdir(path.parent):  # noqa: PTH112
            raise InputError(f"dump of {name}: the folder {path.parent} does not exist")
        if os.path.isdir(path) or not os.access(path.parent, os.W_OK):  # noqa: PTH112
            raise InputError(f"dump of {name}: {path} cannot be written")
    if len({path.resolve() for path in files.values()}) < len(files):
        raise InputError("two dumps name the same file")


def check_resources(targets: Targets, workload: Workload) -> None:
    buffers = {buffer.name: buffer for buffer in workload.buffers}
    for name, path in targets.items():
        if name not in buffers:
            raise from_python(None, "dump").unknown("resource", name, buffers)
        if path is not None and path.suffix.lower() == ".png":
            dtype = buffers[name].dtype
            _check_picture(name, buffers[name].shape + dtype.shape, dtype.base)


def save(name: str, path: Path, contents: NDArray[Any]) -> None:
    try:
        with replacing(path) as file:
            if path.suffix.lower() == ".npy":
                np.save(file, contents, allow_pickle=False)
            else:
                from PIL import Image

                _check_picture(name, contents.shape, contents.dtype)
                Image.fromarray(_pixels(contents)).save(file, "PNG")
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror or error}") from None


def _check_picture(name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    has_rows_of_pixels = len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)
    if not has_rows_of_pixels or not (dtype == np.uint8 or dtype.kind == "f"):
        raise InputError(
            f"dump of {name}: a picture is height x width x channels of 8-bit or floating-point values, "
            f"and this is {' x '.join(map(str, shape))} of {dtype}; write it to a .npy file"
        )


def _pixels(contents: NDArray[Any]) -> NDArray[np.uint8]:
    if contents.dtype != np.uint8:
        contents = np.rint(np.nan_to_num(contents.astype(np.float32)).clip(0, 1) * 255).astype(np.uint8)
    if contents.shape[2:] == (2,):
        # Pillow would take two channels for grey and alpha, and these are red and green.
        return np.pad(contents, ((0, 0), (0, 0), (0, 1)))
    return contents[..., 0] if contents.shape[2:] == (1,) else contents
