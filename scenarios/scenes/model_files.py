"""Which reader a model's file goes to."""

from pathlib import Path

import numpy as np

from scenarios.errors import ScenarioError
from scenarios.extras import import_extra
from scenarios.files.fields import LARGEST_FLOAT
from scenarios.scenes.far import with_small_vertices
from scenarios.scenes.gltf import load_gltf
from scenarios.scenes.model import Scene
from scenarios.scenes.suffixes import GLTF, NOT_READ, USD


def load_model(path: Path) -> Scene:
    """Its suffix is one of MODEL_SUFFIXES."""
    suffix = path.suffix.lower()
    try:
        if suffix in NOT_READ:
            raise ValueError(f"its format, {NOT_READ[suffix]}, is not read. Export it as glTF, USD or OBJ")
        with np.errstate(all="ignore"):
            scene = _read(path, suffix)
            if not (np.abs(scene.corners()) < LARGEST_FLOAT).all():
                raise ValueError("its transforms put a vertex beyond the range of a float")
    except ValueError as error:
        raise ScenarioError(str(error), str(path)) from None
    return with_small_vertices(scene)


def _read(path: Path, suffix: str) -> Scene:
    if suffix in GLTF:
        return load_gltf(path)
    if suffix in USD:
        import_extra("pxr", "USD")
        from scenarios.scenes.usd import load_usd

        return load_usd(path)
    from scenarios.scenes.obj import load_obj  # it loads Arrow's compute functions

    return load_obj(path)
