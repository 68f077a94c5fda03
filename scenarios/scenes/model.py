"""A scene, whatever it came from: triangles, materials and where they stand.

The conventions are glTF's: right-handed with y up, anticlockwise front faces, and texture coordinates that
start at an image's top left. Matrices are indexed [row, column].
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from scenarios.model.metal import PrimitiveType
from scenarios.scenes.files import Image
from scenarios.scenes.transforms import Floats

ALPHA_MODES = ("opaque", "mask", "blend")  # in drawing order
TEXTURE_SLOTS = ("base_color", "metallic_roughness", "normal", "occlusion", "emissive", "specular")
SMOOTH_SAMPLER = {"filter": "linear", "mip_filter": "linear", "address": "repeat"}


@dataclass(frozen=True, eq=False)
class MorphTarget:
    offsets: Mapping[str, Floats]  # [vertex, axis], for any of position, normal and tangent
    weight: float


@dataclass(frozen=True, eq=False)
class Morph:
    base: "Geometry"
    targets: tuple[MorphTarget, ...]


@dataclass(frozen=True, eq=False)
class Skin:
    bind: "Geometry"  # morphed, but not skinned
    matrices: Floats  # [joint, 4, 4], from its space to that of the posed geometry


@dataclass(frozen=True, eq=False)
class Geometry:
    """In its pose."""

    name: str
    attributes: Mapping[str, Floats]  # [vertex, component]; always `position`
    indices: NDArray[np.uint32] | None
    primitive: PrimitiveType = PrimitiveType.TRIANGLE
    morph: Morph | None = None
    skin: Skin | None = None

    @property
    def vertex_count(self) -> int:
        return len(self.attributes["position"])

    @property
    def is_surface(self) -> bool:
        return self.primitive in (PrimitiveType.TRIANGLE, PrimitiveType.TRIANGLE_STRIP)

    @functools.cached_property
    def box_corners(self) -> Floats:
        positions = self.attributes["position"]
        extremes = np.stack([positions.min(axis=0), positions.max(axis=0)], axis=1)
        return np.stack(np.meshgrid(*extremes), axis=-1).reshape(8, 3)


@dataclass(frozen=True, eq=False)
class TextureUse:
    image: Image | str  # or the name of one of the scenario's textures
    sampler: Mapping[str, str] = field(default_factory=SMOOTH_SAMPLER.copy)  # a scenario's sampler keys
    texcoord: int = 0
    transform: Floats | None = None  # 3 x 3


@dataclass(frozen=True, eq=False)
class Material:
    name: str = "default"
    base_color: tuple[float, ...] = (1, 1, 1, 1)
    metallic: float = 0
    roughness: float = 0.5
    emissive: tuple[float, ...] = (0, 0, 0)
    specular: tuple[float, ...] = (1, 1, 1)
    shininess: float = 32
    normal_scale: float = 1
    occlusion_strength: float = 1
    alpha_mode: str = "opaque"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    unlit: bool = False
    textures: Mapping[str, TextureUse] = field(default_factory=dict)  # by slot


@dataclass(frozen=True, eq=False)
class Placement:
    name: str
    geometry: Geometry
    material: Material
    models: Floats  # [instance, 4, 4], from the geometry's space to the world's

    def world_corners(self) -> Floats:
        """[instance, corner, axis]"""
        turned = self.geometry.box_corners @ self.models[:, :3, :3].swapaxes(1, 2)
        return np.asarray(turned + self.models[:, None, :3, 3])


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """A camera but for its aspect ratio. It looks along its own -z."""

    name: str
    pose: Floats  # from its space to the world's
    fov_radians: float | None  # vertical; None if it is orthographic
    height: float  # of an orthographic camera's view
    near: float
    far: float  # may be infinite in perspective


@dataclass(frozen=True, eq=False)
class Scene:
    placements: tuple[Placement, ...]
    viewpoints: tuple[Viewpoint, ...] = ()
    warnings: tuple[str, ...] = ()

    def corners(self) -> Floats:
        """Of every mesh's box in the world, or the origin if it has none."""
        corners = [placement.world_corners().reshape(-1, 3) for placement in self.placements]
        return np.concatenate(corners or [np.zeros((1, 3))])
