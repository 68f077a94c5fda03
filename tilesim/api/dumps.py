"""Writing a resource's final contents to a file. What can be checked is, before any work."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.errors import UnknownNameError
from scenarios.model.formats import Encoding
from scenarios.model.metal import StorageMode, TextureType
from sim.workload.model import Buffer, Workload
from sim.workload.textures import Texture
from tilesim.api.files import writing
from tilesim.errors import InputError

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
    resources: dict[str, Buffer | Texture] = {each.name: each for each in workload.buffers}
    resources.update((each.name, each) for each in workload.textures)
    for name, path in targets.items():
        if name not in resources:
            raise InputError(f"dump: {UnknownNameError('resource', name, resources)}")
        resource = resources[name]
        if resource.storage is StorageMode.MEMORYLESS:
            raise InputError(f"dump of {name}: a memoryless texture has no contents after its pass")
        if path is not None and path.suffix.lower() == ".png" and (reason := _why_no_picture(resource)):
            raise InputError(f"dump of {name}: {reason}; write it to a .npy file")


def save(path: Path, contents: NDArray[Any]) -> None:
    with writing(path) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, contents, allow_pickle=False)
        else:
            from PIL import Image

            Image.fromarray(_pixels(contents)).save(file, "PNG")


def _why_no_picture(resource: Buffer | Texture) -> str | None:
    if isinstance(resource, Texture):
        if resource.type is not TextureType.TYPE_2D:
            return "only a 2D texture of one sample makes a picture"
        has_shades = resource.format.encoding not in (Encoding.SNORM, Encoding.UINT, Encoding.SINT)
        return None if has_shades else f"the values of {resource.format.name} are not shades from 0 to 1"
    shape, dtype = resource.shape + resource.dtype.shape, resource.dtype.base
    if (len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)) and (dtype == np.uint8 or dtype.kind == "f"):
        return None
    return (
        "a picture is height x width x channels of 8-bit or floating-point values, "
        f"and this is {' x '.join(map(str, shape))} of {dtype}"
    )


def _pixels(contents: NDArray[Any]) -> NDArray[np.uint8]:
    white = np.iinfo(contents.dtype).max if contents.dtype.kind == "u" else 1
    pixels = np.rint(np.nan_to_num(contents.astype(np.float32) / white).clip(0, 1) * 255).astype(np.uint8)
    if pixels.shape[2:] == (2,):
        # Pillow would take two channels for grey and alpha, and these are red and green.
        pixels = np.pad(pixels, ((0, 0), (0, 0), (0, 1)))
    return np.asarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
