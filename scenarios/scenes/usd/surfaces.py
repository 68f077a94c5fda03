"""A prim's surface, as one placement for each of its materials."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from pxr import UsdGeom, UsdShade

from scenarios.scenes import transforms
from scenarios.scenes.model import Geometry, Material, Placement
from scenarios.scenes.shapes import make_shape
from scenarios.scenes.transforms import Floats
from scenarios.scenes.usd.materials import Look, UsdMaterials
from scenarios.scenes.usd.meshes import UsdMesh
from scenarios.scenes.usd.reading import Reading
from scenarios.scenes.usd.skeletons import Pose, read_pose

# What turns a shape's own axis, y, to USD's.
_TO_AXIS = {"X": (0, 0, -90), "Y": (0, 0, 0), "Z": (90, 0, 0)}
# It gives a sphere no ring at its equator, so the band there can be stretched to a tube.
_CAPSULE_SEGMENTS = 50


class Surfaces:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._materials = UsdMaterials(reading)
        self._parts: dict[tuple[object, ...], list[tuple[Geometry, Floats] | None]] = {}
        self._variant: Callable[..., Material] = functools.cache(replace)

    def placements(self, prim: Any, queries: tuple[Any, Any] | None) -> list[Placement]:
        """In the prim's own space. `queries` are those of its skeleton and its skin."""
        if not prim.IsA(UsdGeom.Mesh):
            if (shape := self._shape(prim)) is None:
                self._reading.not_applied[f"prims of type {prim.GetTypeName()}"] = None
                return []
            geometry, model = shape
            return [
                Placement(prim.GetName(), geometry, self._material(prim, self._materials[prim]), model[None])
            ]

        subsets = UsdShade.MaterialBindingAPI(prim).GetMaterialBindSubsets()
        owners = [*(subset.GetPrim() for subset in subsets), prim]
        looks = [self._materials[owner] for owner in owners]
        # Instances share their buffers, unless a skeleton poses them.
        source = prim.GetPrimInPrototype() if prim.IsInstanceProxy() and queries is None else prim
        key = (source, *((look.texcoords, look.colors) for look in looks))
        if key not in self._parts:
            mesh = UsdMesh(prim, self._reading)
            pose = Pose() if queries is None else read_pose(*queries, mesh.point_count, self._reading)
            names = [*(f"{prim.GetName()} {owner.GetName()}" for owner in owners[:-1]), prim.GetName()]
            self._parts[key] = [
                pose.apply(*mesh.geometry(name, faces, look)) if faces.any() else None
                for name, faces, look in zip(names, mesh.faces_of(subsets), looks, strict=True)
            ]
        return [
            Placement(part[0].name, part[0], self._material(prim, look), part[1][None])
            for part, look in zip(self._parts[key], looks, strict=True)
            if part is not None
        ]

    def _material(self, prim: Any, look: Look) -> Material:
        """With what USD keeps on the prim: its sides, and a colour that is the same all over."""
        color = look.material.base_color
        primvar = look.colors and UsdGeom.PrimvarsAPI(prim).FindPrimvarWithInheritance(look.colors)
        if primvar and primvar.HasValue() and primvar.GetInterpolation() == UsdGeom.Tokens.constant:
            values = np.reshape(primvar.ComputeFlattened(self._reading.time), -1)
            color = (*values[:3].tolist(), color[3]) if len(values) >= 3 else color
        is_double_sided = bool(UsdGeom.Gprim(prim).GetDoubleSidedAttr().Get())
        return self._variant(look.material, base_color=color, double_sided=is_double_sided)

    def _shape(self, prim: Any) -> tuple[Geometry, Floats] | None:
        def get(attribute: str) -> Any:
            return prim.GetAttribute(attribute).Get(self._reading.time)

        match kind := prim.GetTypeName():
            case "Cube":
                return _shape(prim, "box", [get("size")] * 3), np.eye(4)
            case "Sphere":
                return _shape(prim, "sphere", [2 * get("radius")] * 3), np.eye(4)
            case "Cylinder" | "Cone":
                geometry = _shape(prim, kind.lower(), [2 * get("radius"), get("height"), 2 * get("radius")])
            case "Plane":
                size = [get("width"), 1, get("length")]
                geometry = _shape(prim, "plane", size[::-1] if get("axis") == "X" else size)
            case "Capsule":
                geometry = _shape(prim, "sphere", [2 * get("radius")] * 3, _CAPSULE_SEGMENTS)
                heights = geometry.attributes["position"][:, 1]
                heights += np.sign(heights) * get("height") / 2
            case _:
                return None
        return geometry, transforms.turning(_TO_AXIS[get("axis")])


def _shape(prim: Any, kind: str, size: list[float], segments: int | None = None) -> Geometry:
    return replace(make_shape(kind, np.array(size, float), segments, np.ones(2)), name=prim.GetName())
