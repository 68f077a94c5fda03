"""A glTF file's primitives, as each node poses them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.frozen import frozen
from scenarios.model.metal import PrimitiveType
from scenarios.scenes import posing
from scenarios.scenes.gltf_compression import DRACO
from scenarios.scenes.gltf_data import GltfData, numbers, reading
from scenarios.scenes.model import Geometry, MorphTarget
from scenarios.scenes.transforms import Floats

_LINE_LOOP, _TRIANGLES, _TRIANGLE_FAN = 2, 4, 6
_PRIMITIVES = {
    0: PrimitiveType.POINT,
    1: PrimitiveType.LINE,
    _LINE_LOOP: PrimitiveType.LINE_STRIP,
    3: PrimitiveType.LINE_STRIP,
    _TRIANGLES: PrimitiveType.TRIANGLE,
    5: PrimitiveType.TRIANGLE_STRIP,
    _TRIANGLE_FAN: PrimitiveType.TRIANGLE,
}
# Our name for each attribute, and the numbers of components that it may have.
_ATTRIBUTES = {
    "POSITION": ("position", (3,)),
    "NORMAL": ("normal", (3,)),
    "TANGENT": ("tangent", (4,)),
    "TEXCOORD_0": ("texcoord", (2,)),
    "TEXCOORD_1": ("texcoord1", (2,)),
    "COLOR_0": ("color", (3, 4)),
}
_MORPHED = ("POSITION", "NORMAL", "TANGENT")


@frozen
class _Unposed:
    geometry: Geometry
    offsets: list[dict[str, Floats]]  # of each morph target
    influences: tuple[Floats, Floats] | None  # joints and weights


class GltfMeshes:
    def __init__(self, data: GltfData, not_applied: dict[str, None]) -> None:
        self._data = data
        self._not_applied = not_applied
        self._unposed: dict[str, _Unposed] = {}
        self._morphed: dict[tuple[object, ...], Geometry] = {}

    def posed(
        self, primitive: Any, name: str, weights: Any, joint_matrices: Floats | None
    ) -> tuple[Geometry, Floats | None]:
        """With the matrix that replaces its node's, if it is skinned."""
        # Primitives with the same accessors share their buffers.
        draco = primitive.extensions.get(DRACO)
        attributes = sorted(primitive.attributes.items())
        key = repr((attributes, primitive.indices, primitive.mode, primitive.targets, draco))
        if key not in self._unposed:
            self._unposed[key] = self._read(primitive, name, draco)
        unposed = self._unposed[key]
        count = len(unposed.offsets)
        weights = numbers(weights, count, "its morph targets' weights") if weights and count else (0,) * count
        if (key, weights) not in self._morphed:
            targets = list(map(MorphTarget, unposed.offsets, weights))
            self._morphed[key, weights] = posing.morphed(unposed.geometry, targets)
        if joint_matrices is None or unposed.influences is None:
            return self._morphed[key, weights], None
        if posing.has_too_many_joints(unposed.influences[1]):
            self._not_applied[posing.WEAKEST_JOINTS] = None
        return posing.skinned(self._morphed[key, weights], *unposed.influences, joint_matrices)

    def _read(self, primitive: Any, name: str, draco: Any) -> _Unposed:
        mode = primitive.mode
        if mode not in _PRIMITIVES:
            raise ValueError(f"unknown primitive mode {mode}")
        accessors = primitive.attributes
        has_plain_form = self._data.item("accessors", accessors["POSITION"]).bufferView is not None
        if draco is not None and self._data.takes(DRACO, has_plain_form):
            indices = self._data.decompress(draco, accessors)
            mode = mode if indices is None else _TRIANGLES
        else:
            indices = None if primitive.indices is None else self._data.indices(primitive.indices)
        attributes = self._attributes(accessors)
        count = len(attributes["position"])
        offsets = []
        for position, target in enumerate(primitive.targets):
            with reading(f"targets[{position}]"):
                offsets.append(self._offsets(target, count))
        geometry = Geometry(name, attributes, _as_metal_draws(indices, mode, count), _PRIMITIVES[mode])
        return _Unposed(geometry, offsets, self._influences(accessors, count))

    def _attributes(self, accessors: dict[str, int]) -> dict[str, Floats]:
        attributes = {
            name: self._data.floats(accessors[key], *components)
            for key, (name, components) in _ATTRIBUTES.items()
            if key in accessors
        }
        _check(attributes, len(attributes["position"]))
        if "color" in attributes and attributes["color"].shape[1] == 3:
            attributes["color"] = np.pad(attributes["color"], ((0, 0), (0, 1)), constant_values=1)
        return attributes

    def _offsets(self, target: dict[str, int], count: int) -> dict[str, Floats]:
        if target.keys() - _MORPHED:
            self._not_applied["morph targets' colours and texture coordinates"] = None
        offsets = {
            _ATTRIBUTES[key][0]: self._data.floats(target[key], 3) for key in _MORPHED if key in target
        }
        _check(offsets, count)
        return offsets

    def _influences(self, accessors: dict[str, int], count: int) -> tuple[Floats, Floats] | None:
        joints: list[Floats] = []
        weights: list[Floats] = []
        while (key := f"JOINTS_{len(joints)}") in accessors:
            partner = f"WEIGHTS_{len(joints)}"
            if partner not in accessors:
                raise ValueError(f"it has {key}, but no {partner}")
            joints.append(self._data.floats(accessors[key], 4))
            weights.append(self._data.floats(accessors[partner], 4))
            _check({key: joints[-1], partner: weights[-1]}, count)
        return (np.hstack(joints), np.hstack(weights)) if joints else None


def _check(attributes: dict[str, Floats], count: int) -> None:
    for name, values in attributes.items():
        if len(values) != count:
            raise ValueError(f"it has {count:,} positions, but its {name} has {len(values):,} values")
    if not np.isfinite(attributes.get("position", 0)).all():
        raise ValueError("a position is not a finite number")


def _as_metal_draws(
    indices: NDArray[np.uint32] | None, mode: int, vertex_count: int
) -> NDArray[np.uint32] | None:
    """Metal has neither loops nor fans."""
    if indices is not None and (indices >= vertex_count).any():
        raise ValueError(f"an index is {indices.max():,}, but there are {vertex_count:,} vertices")
    if mode not in (_LINE_LOOP, _TRIANGLE_FAN):
        return indices
    order = np.arange(vertex_count, dtype=np.uint32) if indices is None else indices
    if mode == _LINE_LOOP:
        return np.concatenate([order, order[:1]])
    return np.column_stack(np.broadcast_arrays(order[:1], order[1:-1], order[2:])).reshape(-1)
