"""A mesh's polygons and primvars, as vertices and triangles."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import UsdGeom

from scenarios.scenes.attributes import Attributes
from scenarios.scenes.model import Geometry
from scenarios.scenes.polygons import Integers, fans, numbered_rows
from scenarios.scenes.transforms import Floats
from scenarios.scenes.usd.materials import Look
from scenarios.scenes.usd.reading import Reading

_Mask = NDArray[np.bool_]


class UsdMesh:
    def __init__(self, prim: Any, reading: Reading) -> None:
        self._mesh, self._time = UsdGeom.Mesh(prim), reading.time
        self._primvars = UsdGeom.PrimvarsAPI(prim)
        self._points = np.array(self._get(self._mesh.GetPointsAttr()), np.float32).reshape(-1, 3)
        self._sizes = np.array(self._get(self._mesh.GetFaceVertexCountsAttr()), np.int64)
        self._corners = np.array(self._get(self._mesh.GetFaceVertexIndicesAttr()), np.int64)
        self.point_count = len(self._points)
        if (self._sizes < 0).any() or self._sizes.sum() != len(self._corners):
            raise ValueError(f"its faceVertexCounts do not add up to its {len(self._corners):,} indices")
        _check_range(self._corners, self.point_count, "points")
        if not np.isfinite(self._points).all():
            raise ValueError("a point is not a finite number")
        self._face_of_corner = np.repeat(np.arange(len(self._sizes)), self._sizes)
        scheme = self._mesh.GetSubdivisionSchemeAttr()
        self._is_smooth = scheme.Get() not in (UsdGeom.Tokens.none, UsdGeom.Tokens.bilinear)
        if self._is_smooth and scheme.HasAuthoredValue():
            reading.not_applied["subdivision"] = None

    def faces_of(self, subsets: list[Any]) -> list[_Mask]:
        """Which faces each subset draws, and then those that are left."""
        left = (self._sizes >= 3) & ~self._listed(self._mesh.GetHoleIndicesAttr())
        masks = []
        for subset in subsets:
            masks.append(left & self._listed(subset.GetIndicesAttr()))
            left &= ~masks[-1]
        return [*masks, left]

    def geometry(self, name: str, faces: _Mask, look: Look) -> tuple[Geometry, Integers]:
        """With the point that each vertex is at."""
        is_chosen = faces[self._face_of_corner]
        found = {"normal": self._normals, "color": self._colors(look.colors)}
        for attribute, primvar in zip(("texcoord", "texcoord1"), look.texcoords or ("st",), strict=False):
            if (values := self._primvar(primvar, 2)) is not None:
                found[attribute] = np.column_stack([values[:, 0], 1 - values[:, 1]])
        by_corner = {key: values[is_chosen] for key, values in found.items() if values is not None}
        points = self._corners[is_chosen]
        bits = (values.view(np.uint32) for values in by_corner.values())
        vertex_of_corner = numbered_rows(np.column_stack([points, *bits]))
        corner_of_vertex = np.empty(vertex_of_corner.max() + 1, np.int64)
        corner_of_vertex[vertex_of_corner] = np.arange(len(points))
        attributes = {key: values[corner_of_vertex] for key, values in by_corner.items()}
        attributes["position"] = self._points[points[corner_of_vertex]]
        indices = self._triangles(vertex_of_corner, self._sizes[faces])
        return Geometry(name, attributes, indices), points[corner_of_vertex]

    def _get(self, attribute: Any) -> Any:
        values = attribute.Get(self._time)
        return () if values is None else values

    def _listed(self, attribute: Any) -> _Mask:
        faces = np.array(self._get(attribute), np.int64)
        _check_range(faces, len(self._sizes), "faces")
        return np.bincount(faces, minlength=len(self._sizes)) > 0

    def _triangles(self, vertices: Integers, sizes: Integers) -> NDArray[np.uint32]:
        is_clockwise = self._mesh.GetOrientationAttr().Get() == UsdGeom.Tokens.leftHanded
        triangles = vertices[fans(sizes)].reshape(-1, 3)[:, :: -1 if is_clockwise else 1]
        return triangles.reshape(-1).astype(np.uint32)

    @functools.cached_property
    def _normals(self) -> Floats | None:
        if (normals := self._primvar("normals", 3)) is not None:
            return normals
        if len(values := self._get(self._mesh.GetNormalsAttr())):
            return self._by_corner("normals", values, self._mesh.GetNormalsInterpolation(), 3)
        if not self._is_smooth:
            return None
        # Over the points, since vertices are split at seams.
        whole = Geometry("", {"position": self._points}, self._triangles(self._corners, self._sizes))
        return Attributes(whole)["normal"][self._corners]

    def _colors(self, name: str | None) -> Floats | None:
        """One colour for the whole mesh is its material's."""
        if name is None or (colors := self._primvar(name, 3)) is None:
            return None
        if self._primvars.FindPrimvarWithInheritance(name).GetInterpolation() == UsdGeom.Tokens.constant:
            return None
        return np.pad(colors, ((0, 0), (0, 1)), constant_values=1)

    def _primvar(self, name: str, components: int) -> Floats | None:
        primvar = self._primvars.FindPrimvarWithInheritance(name)
        if not primvar or not len(values := self._get(primvar)):
            return None
        if primvar.IsIndexed():
            indices = np.array(primvar.GetIndices(self._time), np.int64)
            _check_range(indices, len(values), f"values of {name}")
            values = np.array(values)[indices]
        return self._by_corner(name, values, primvar.GetInterpolation(), components)

    def _by_corner(self, name: str, given: Any, interpolation: str, components: int) -> Floats:
        count, places = {
            "constant": (1, np.zeros_like(self._corners)),
            "uniform": (len(self._sizes), self._face_of_corner),
            "faceVarying": (len(self._corners), np.arange(len(self._corners))),
        }.get(interpolation, (self.point_count, self._corners))
        values = np.atleast_2d(np.array(given, np.float32))
        if len(values) < count or values.shape[1] < components:
            raise ValueError(
                f"its {name} should have {count:,} values of {components} numbers, as its interpolation is "
                f"{interpolation}, but has {len(values):,} of {values.shape[1]}"
            )
        return values[places, :components]


def _check_range(indices: Integers, count: int, what: str) -> None:
    if (is_wrong := (indices < 0) | (indices >= count)).any():
        raise ValueError(f"an index is {indices[is_wrong][0]:,}, but there are {count:,} {what}")
