"""Vertex attributes. Those that a mesh lacks are derived, or are constant."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from scenarios.model.metal import PrimitiveType
from scenarios.scenes.model import Geometry
from scenarios.scenes.transforms import Floats, unit


class Attributes:
    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        self._known = dict(geometry.attributes)

    def __getitem__(self, name: str) -> Floats:
        if name not in self._known:
            self._known[name] = _DERIVED[name](self).astype(np.float32, copy=False)
        return self._known[name]

    @functools.cached_property
    def bind(self) -> "Attributes":
        """Before the skin moves them."""
        return self if self._geometry.skin is None else Attributes(self._geometry.skin.bind)

    @functools.cached_property
    def base(self) -> "Attributes":
        """Before the morph targets do, too."""
        return self.bind if self._geometry.morph is None else Attributes(self._geometry.morph.base)

    @functools.cached_property
    def triangles(self) -> NDArray[np.intp]:
        geometry = self._geometry
        order = np.arange(geometry.vertex_count) if geometry.indices is None else geometry.indices
        if not geometry.is_surface:
            return np.empty((0, 3), np.intp)
        if geometry.primitive is PrimitiveType.TRIANGLE:
            return order[: len(order) // 3 * 3].reshape(-1, 3).astype(np.intp)
        triangles = np.column_stack([order[:-2], order[1:-1], order[2:]]).astype(np.intp)
        triangles[1::2] = triangles[1::2, ::-1]
        return triangles

    def _edges(self, name: str) -> tuple[Floats, Floats]:
        first, second, third = self[name].astype(float)[self.triangles.T]
        return second - first, third - first

    def _summed_at_vertices(self, by_triangle: Floats) -> Floats:
        vertices, count = self.triangles.reshape(-1), self._geometry.vertex_count
        sums = [np.bincount(vertices, np.repeat(axis, 3), count) for axis in by_triangle.T]
        return np.column_stack(sums).astype(float)

    def _normals(self) -> Floats:
        """Larger faces count for more."""
        normals = unit(self._summed_at_vertices(np.cross(*self._edges("position"))))
        return np.where(normals.any(axis=1, keepdims=True), normals, [0, 0, 1])

    def _tangents(self) -> Floats:
        """Along u, with the sign that makes the bitangent point up the image, as normal maps expect."""
        (a, b), (uv_a, uv_b) = self._edges("position"), self._edges("texcoord")
        side = np.sign(uv_a[:, :1] * uv_b[:, 1:] - uv_b[:, :1] * uv_a[:, 1:])
        along_u = self._summed_at_vertices((a * uv_b[:, 1:] - b * uv_a[:, 1:]) * side)
        along_v = self._summed_at_vertices((b * uv_a[:, :1] - a * uv_b[:, :1]) * side)
        normals = unit(self["normal"].astype(float))
        tangents = unit(along_u - normals * np.vecdot(normals, along_u)[:, None])
        any_across = unit(np.cross(np.eye(3)[np.abs(normals).argmin(axis=1)], normals))
        tangents = np.where(tangents.any(axis=1, keepdims=True), tangents, any_across)
        signs = np.where(np.vecdot(np.cross(normals, tangents), along_v) > 0, -1, 1)
        return np.column_stack([tangents, signs])

    def _bitangents(self) -> Floats:
        return np.asarray(np.cross(self["normal"], self["tangent"][:, :3]) * self["tangent"][:, 3:])

    def _constant(self, *value: float) -> Floats:
        return np.tile(np.array(value, float), (self._geometry.vertex_count, 1))


def _before(stage: str, name: str) -> Callable[[Attributes], Floats]:
    return lambda attributes: getattr(attributes, stage)[name]


POSED_NAMES = ("position", "normal", "tangent")
_DERIVED: dict[str, Callable[[Attributes], Floats]] = {
    "normal": Attributes._normals,
    "tangent": Attributes._tangents,
    "bitangent": Attributes._bitangents,
    "texcoord": lambda attributes: attributes._constant(0, 0),
    "texcoord1": lambda attributes: attributes["texcoord"],
    "color": lambda attributes: attributes._constant(1, 1, 1, 1),
    "joints": lambda attributes: attributes._constant(0, 0, 0, 0),
    "weights": lambda attributes: attributes._constant(1, 0, 0, 0),
    **{f"{stage}_{name}": _before(stage, name) for stage in ("bind", "base") for name in POSED_NAMES},
}
ATTRIBUTE_NAMES = ("position", *_DERIVED)
