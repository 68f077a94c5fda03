"""What a formula can name: the properties of cameras, and of one draw's node, mesh and material."""

import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scenarios.errors import UnknownNameError
from scenarios.frozen import frozen
from scenarios.scenes.attributes import ATTRIBUTE_NAMES, POSED_NAMES, Attributes
from scenarios.scenes.cameras import Camera
from scenarios.scenes.formulas import Stack
from scenarios.scenes.model import TEXTURE_SLOTS, Geometry, Material, MorphTarget, Placement
from scenarios.scenes.transforms import normal_matrix

DRAW_SUBJECTS = ("node", "instance", "mesh", "material")

_Properties = dict[str, Callable[[Any], ArrayLike]]


def _slot_properties(slot: str) -> _Properties:
    def transform(material: Material) -> ArrayLike:
        use = material.textures.get(slot)
        return np.eye(3) if use is None or use.transform is None else use.transform

    return {
        f"has_{slot}_texture": lambda material: slot in material.textures,
        f"{slot}_texcoord": lambda material: getattr(material.textures.get(slot), "texcoord", 0),
        f"{slot}_transform": transform,
    }


def _has(attribute: str) -> Callable[[Geometry], bool]:
    return lambda geometry: attribute in geometry.attributes


def _joint_matrices(geometry: Geometry) -> Stack:
    """A mesh with no skin has one joint, which does not move it."""
    return np.eye(4)[None] if geometry.skin is None else geometry.skin.matrices


def _targets(geometry: Geometry) -> tuple[MorphTarget, ...]:
    return () if geometry.morph is None else geometry.morph.targets


_TARGET = re.compile(rf"target(\d{{1,9}})_(weight|{'|'.join(POSED_NAMES)})")
_OTHER_MESH_NAMES = (
    *ATTRIBUTE_NAMES,
    "joint_matrix",
    *(f"target0_{name}" for name in ("weight", *POSED_NAMES)),
)
_CAMERA: _Properties = {
    **{field.name: attrgetter(field.name) for field in fields(Camera)},
    "view_projection": lambda camera: camera.projection @ camera.view,
}
_MODELS: _Properties = {
    "model": lambda models: models,
    "normal_matrix": normal_matrix,
    "position": lambda models: models[:, :3, 3],
    "handedness": lambda models: np.where(np.linalg.det(models) < 0, -1, 1),
}
_MESH: _Properties = {
    **{f"has_{name}": _has(name) for name in ("normal", "tangent", "texcoord", "texcoord1", "color")},
    "has_skin": lambda geometry: geometry.skin is not None,
    "joint_count": lambda geometry: len(_joint_matrices(geometry)),
    "target_count": lambda geometry: len(_targets(geometry)),
    "is_surface": attrgetter("is_surface"),
    "vertex_count": attrgetter("vertex_count"),
}
_MATERIAL_FIELDS = (
    *("base_color", "metallic", "roughness", "emissive", "specular", "shininess"),
    *("normal_scale", "occlusion_strength", "alpha_cutoff", "double_sided", "unlit"),
)
_MATERIAL: _Properties = {
    **{name: attrgetter(name) for name in _MATERIAL_FIELDS},
    "is_masked": lambda material: material.alpha_mode == "mask",
    "is_blended": lambda material: material.alpha_mode == "blend",
    "has_textures": lambda material: bool(material.textures),
    "has_transforms": lambda material: any(use.transform is not None for use in material.textures.values()),
    "uses_texcoord1": lambda material: any(use.texcoord for use in material.textures.values()),
    **{name: get for slot in TEXTURE_SLOTS for name, get in _slot_properties(slot).items()},
}
# These name resources, and so are not numbers for a formula.
MATERIAL_RESOURCES = {
    f"{slot}_{kind}": (slot, kind) for slot in TEXTURE_SLOTS for kind in ("texture", "sampler")
}


@frozen
class Drawn:
    """What one draw shows."""

    scene: str
    placement: Placement
    attributes: Attributes


class Subjects:
    """They note whether a formula has asked for a value of each vertex, joint or instance."""

    def __init__(self, cameras: Mapping[str, Camera], drawn: Drawn | None) -> None:
        self._cameras = cameras
        self._drawn = drawn
        self.varies_with: str | None = None

    def look_up(self, subject: str, name: str) -> Stack:
        if subject in self._cameras:
            return np.asarray(_property(_CAMERA, subject, name)(self._cameras[subject]))[None]
        if subject not in DRAW_SUBJECTS:
            raise UnknownNameError("camera", subject, [*self._cameras, *DRAW_SUBJECTS])
        if self._drawn is None:
            raise ValueError(f"{subject}.{name} has a value only in a draw that has a `scene`")
        placement = self._drawn.placement
        if subject == "material":
            if name in MATERIAL_RESOURCES:
                raise ValueError(f"material.{name} is bound as it is, not in a formula")
            return np.asarray(_property(_MATERIAL, subject, name, *MATERIAL_RESOURCES)(placement.material))[
                None
            ]
        if subject == "mesh":
            return self._of_mesh(self._drawn, name)
        if subject == "instance":
            self._vary_with("instance")
        return np.asarray(_property(_MODELS, subject, name)(placement.models))

    def _of_mesh(self, drawn: Drawn, name: str) -> Stack:
        geometry = drawn.placement.geometry
        if name in ATTRIBUTE_NAMES:
            self._vary_with("vertex")
            return drawn.attributes[name]
        if name == "joint_matrix":
            self._vary_with("joint")
            return _joint_matrices(geometry)
        if (match := _TARGET.fullmatch(name)) is None:
            return np.asarray(_property(_MESH, "mesh", name, *_OTHER_MESH_NAMES)(geometry))[None]
        # A target that a mesh lacks changes nothing.
        [target] = _targets(geometry)[int(match[1]) :][:1] or [MorphTarget({}, 0)]
        if match[2] == "weight":
            return np.array([target.weight], float)
        self._vary_with("vertex")
        return target.offsets.get(match[2], np.zeros((geometry.vertex_count, 3), np.float32))

    def _vary_with(self, kind: str) -> None:
        if self.varies_with not in (None, kind):
            first, second = sorted((self.varies_with, kind), reverse=True)
            raise ValueError(f"one buffer cannot hold values both for each {first} and for each {second}")
        self.varies_with = kind


def _property(properties: _Properties, subject: str, name: str, *others: str) -> Callable[[Any], ArrayLike]:
    if name not in properties:
        raise UnknownNameError(f"property of {subject}", name, [*others, *properties])
    return properties[name]
