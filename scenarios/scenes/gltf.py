"""A glTF 2.0 file's default scene, in its rest pose."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.errors import ScenarioError
from scenarios.limits import Limit
from scenarios.model.metal import PrimitiveType
from scenarios.scenes import transforms
from scenarios.scenes.gltf_data import GltfData, number, numbers, reading
from scenarios.scenes.gltf_materials import GltfMaterials
from scenarios.scenes.model import Floats, Geometry, Placement, Scene, Viewpoint

APPLIED_EXTENSIONS = (
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_materials_emissive_strength",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
)

_LINE_LOOP, _TRIANGLE_FAN = 2, 6
_PRIMITIVES = {
    0: PrimitiveType.POINT,
    1: PrimitiveType.LINE,
    _LINE_LOOP: PrimitiveType.LINE_STRIP,
    3: PrimitiveType.LINE_STRIP,
    4: PrimitiveType.TRIANGLE,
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


def load_gltf(path: Path) -> Scene:
    try:
        return _Loader(GltfData(path)).scene()
    except ValueError as error:
        raise ScenarioError(str(error), str(path)) from None


class _Loader:
    def __init__(self, data: GltfData) -> None:
        self._data = data
        self._materials = GltfMaterials(data)
        self._geometries: dict[tuple[object, ...], Geometry] = {}
        self._placements: list[Placement] = []
        self._viewpoints: list[tuple[int, Viewpoint]] = []
        self._not_applied: dict[str, None] = {}
        self._instance_count = 0

    def scene(self) -> Scene:
        self._check_extensions()
        with reading("the scene"):
            pending = [(index, np.eye(4)) for index in reversed(self._roots())]
            for index, _ in pending:
                self._data.item("nodes", index)
        seen = set()
        while pending:
            index, parent = pending.pop()
            with reading(f"nodes[{index}]"):
                if index in seen:
                    raise ValueError("it has two parents, or is its own ancestor")
                seen.add(index)
                node = self._data.item("nodes", index)
                world = parent @ _local_matrix(node)
                self._place(node, index, world)
                for child in reversed(node.children or []):
                    self._data.item("nodes", child)
                    pending.append((child, world))
        if not self._placements:
            raise ValueError("its scene has nothing to draw")
        return Scene(
            tuple(self._placements),
            tuple(viewpoint for _, viewpoint in sorted(self._viewpoints, key=lambda pair: pair[0])),
            (f"{self._data.path}: not applied: {', '.join(self._not_applied)}",) if self._not_applied else (),
        )

    def _check_extensions(self) -> None:
        document = self._data.document
        with reading("the list of extensions"):
            lacking = [
                str(name) for name in document.extensionsRequired or [] if name not in APPLIED_EXTENSIONS
            ]
            ignored = [str(name) for name in document.extensionsUsed or [] if name not in APPLIED_EXTENSIONS]
        if lacking:
            raise ValueError(f"it requires {' and '.join(lacking)}, which tilesim lacks: export it without")
        self._not_applied.update(dict.fromkeys(ignored + ["animations"] * bool(document.animations)))

    def _roots(self) -> list[int]:
        document = self._data.document
        if document.scenes:
            return list(self._data.item("scenes", document.scene or 0).nodes or [])
        children = {child for node in document.nodes for child in node.children or []}
        return [index for index in range(len(document.nodes)) if index not in children]

    def _place(self, node: Any, index: int, world: Floats) -> None:
        if node.camera is not None:
            camera = self._data.item("cameras", node.camera)
            with reading(f"cameras[{node.camera}]"):
                name = str(camera.name or node.name or node.camera)
                self._viewpoints.append((node.camera, _viewpoint(camera, name, world)))
        if node.mesh is None:
            return
        if node.skin is not None:
            self._not_applied["skins"] = None
            world = np.eye(4)  # only its joints move a skinned mesh
        mesh = self._data.item("meshes", node.mesh)
        models = world @ self._instances(node, len(mesh.primitives))
        with reading(f"meshes[{node.mesh}]"):
            for position, primitive in enumerate(mesh.primitives):
                if getattr(primitive.attributes, "POSITION", None) is None:
                    continue
                part = f" part {position}" if len(mesh.primitives) > 1 else ""
                geometry = self._geometry(primitive, f"{mesh.name or f'mesh {node.mesh}'}{part}")
                material = self._materials[primitive.material]
                if primitive.targets:
                    self._not_applied["morph targets"] = None
                if any(use.texcoord > 1 for use in material.textures.values()):
                    self._not_applied["texture coordinates after the second set"] = None
                if (
                    len(models)
                    and geometry.vertex_count
                    and (geometry.indices is None or geometry.indices.size)
                ):
                    name = f"{node.name or mesh.name or f'node {index}'}{part}"
                    self._placements.append(Placement(name, geometry, material, models))

    def _instances(self, node: Any, primitives: int) -> Floats:
        accessors = (node.extensions or {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})
        counts = [self._data.item("accessors", index).count for index in accessors.values()]
        self._instance_count += max(counts, default=1) * max(primitives, 1)
        if self._instance_count > Limit.SCENE_INSTANCES.most:
            raise ValueError(f"more than {Limit.SCENE_INSTANCES}")
        steps = [
            to_matrices(self._data.floats(accessors[key], components))
            for key, components, to_matrices in (
                ("TRANSLATION", 3, transforms.translation),
                ("ROTATION", 4, transforms.rotation),
                ("SCALE", 3, transforms.scaling),
            )
            if key in accessors
        ]
        if len({len(step) for step in steps}) > 1:
            raise ValueError("its instances' attributes differ in count")
        matrices: Floats = np.eye(4)[None]
        for step in steps:
            matrices = matrices @ step
        if not np.isfinite(matrices).all():
            raise ValueError("an instance's transform is not finite")
        return matrices

    def _geometry(self, primitive: Any, name: str) -> Geometry:
        """Primitives with the same accessors share their buffers."""
        accessors = {key: getattr(primitive.attributes, key) for key in _ATTRIBUTES}
        key = (*accessors.values(), primitive.indices, primitive.mode)
        if key not in self._geometries:
            if primitive.mode not in _PRIMITIVES:
                raise ValueError(f"unknown primitive mode {primitive.mode}")
            attributes = self._attributes(accessors)
            indices = self._indices(primitive, len(attributes["position"]))
            self._geometries[key] = Geometry(name, attributes, indices, _PRIMITIVES[primitive.mode])
        return self._geometries[key]

    def _attributes(self, accessors: dict[str, int | None]) -> dict[str, Floats]:
        attributes = {
            name: self._data.floats(accessors[key], *components)
            for key, (name, components) in _ATTRIBUTES.items()
            if accessors[key] is not None
        }
        count = len(attributes["position"])
        for name, values in attributes.items():
            if len(values) != count:
                raise ValueError(f"it has {count:,} positions, but its {name} has {len(values):,} values")
        if not np.isfinite(attributes["position"]).all():
            raise ValueError("a position is not a finite number")
        if "color" in attributes and attributes["color"].shape[1] == 3:
            attributes["color"] = np.pad(attributes["color"], ((0, 0), (0, 1)), constant_values=1)
        return attributes

    def _indices(self, primitive: Any, vertex_count: int) -> NDArray[np.uint32] | None:
        """Metal has neither loops nor fans."""
        indices = None if primitive.indices is None else self._data.indices(primitive.indices)
        if indices is not None and (indices >= vertex_count).any():
            raise ValueError(f"an index is {indices.max():,}, but there are {vertex_count:,} vertices")
        if primitive.mode not in (_LINE_LOOP, _TRIANGLE_FAN):
            return indices
        order = np.arange(vertex_count, dtype=np.uint32) if indices is None else indices
        if primitive.mode == _LINE_LOOP:
            return np.concatenate([order, order[:1]])
        return np.column_stack(np.broadcast_arrays(order[:1], order[1:-1], order[2:])).reshape(-1)


def _local_matrix(node: Any) -> Floats:
    if node.matrix is not None:
        return np.reshape(numbers(node.matrix, 16, "matrix"), (4, 4)).T
    return (
        transforms.translation(numbers(node.translation or (0, 0, 0), 3, "translation"))
        @ transforms.rotation(numbers(node.rotation or (0, 0, 0, 1), 4, "rotation"))
        @ transforms.scaling(numbers(node.scale or (1, 1, 1), 3, "scale"))
    )


def _viewpoint(camera: Any, name: str, world: Floats) -> Viewpoint:
    """A camera takes its node's place and direction, but not its scale."""
    pose = transforms.looking(world[:3, 3], -world[:3, 2], world[:3, 1])
    is_orthographic = camera.type == "orthographic"
    lens = camera.orthographic if is_orthographic else camera.perspective
    near = number(lens.znear, "znear")
    far = math.inf if lens.zfar is None and not is_orthographic else number(lens.zfar, "zfar")
    size = number(lens.ymag, "ymag") if is_orthographic else number(lens.yfov, "yfov")
    if far <= near or size == 0:
        raise ValueError("it sees nothing")
    if is_orthographic:
        return Viewpoint(name, pose, None, 2 * size, near, far)
    return Viewpoint(name, pose, size, 0, near, far)
