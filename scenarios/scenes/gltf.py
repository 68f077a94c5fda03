"""A glTF 2.0 file's default scene, in the pose that its nodes give it."""

import functools
import math
from pathlib import Path
from typing import Any

import numpy as np

from scenarios.errors import ScenarioError
from scenarios.limits import Limit
from scenarios.scenes import transforms
from scenarios.scenes.gltf_compression import DRACO, MESHOPT
from scenarios.scenes.gltf_data import GltfData, number, numbers, reading
from scenarios.scenes.gltf_materials import IMAGE_EXTENSIONS, GltfMaterials
from scenarios.scenes.gltf_meshes import GltfMeshes
from scenarios.scenes.model import Placement, Scene, Viewpoint
from scenarios.scenes.transforms import Floats

APPLIED_EXTENSIONS = (
    *(DRACO, *MESHOPT, *IMAGE_EXTENSIONS),
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "KHR_materials_emissive_strength",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
)
# Blender marks its lights as required. But lighting is the shader's business, so the model is whole without.
_NEVER_NEEDED = ("KHR_lights_punctual",)


def load_gltf(path: Path) -> Scene:
    try:
        return _Loader(GltfData(path)).scene()
    except ValueError as error:
        raise ScenarioError(str(error), str(path)) from None


class _Loader:
    def __init__(self, data: GltfData) -> None:
        self._data = data
        self._not_applied: dict[str, None] = {}
        self._materials = GltfMaterials(data, self._not_applied)
        self._meshes = GltfMeshes(data, self._not_applied)
        self._placements: list[Placement] = []
        self._viewpoints: list[tuple[int, Viewpoint]] = []
        self._instance_count = 0

    def scene(self) -> Scene:
        self._check_extensions()
        with reading("the scene"):
            roots = self._roots()
        for index, world in self._worlds(roots).items():
            with reading(f"nodes[{index}]"):
                self._place(self._data.item("nodes", index), index, world)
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
            allowed = (*APPLIED_EXTENSIONS, *_NEVER_NEEDED)
            lacking = [str(name) for name in document.extensionsRequired if name not in allowed]
            ignored = [str(name) for name in document.extensionsUsed if name not in APPLIED_EXTENSIONS]
        if lacking:
            raise ValueError(f"it requires {' and '.join(lacking)}, which tilesim lacks: export it without")
        self._not_applied.update(dict.fromkeys(ignored + ["animations"] * bool(document.animations)))

    def _roots(self) -> list[int]:
        document = self._data.document
        if document.scenes:
            return list(self._data.item("scenes", document.scene or 0).nodes)
        return self._parentless()

    def _parentless(self) -> list[int]:
        nodes = self._data.document.nodes
        children = {child for node in nodes for child in node.children}
        return [index for index in range(len(nodes)) if index not in children]

    def _worlds(self, roots: list[int]) -> dict[int, Floats]:
        """The matrices of these nodes and of all below them, depth first."""
        with reading("the scene"):
            centre = self._data.document.extensions.get("CESIUM_RTC", {}).get("center", (0, 0, 0))
            x, y, z = numbers(centre, 3, "CESIUM_RTC's center")
            # That centre is in the Earth's axes, in which z is up.
            pending = [(index, transforms.translation([x, z, -y])) for index in reversed(roots)]
            for index in roots:
                self._data.item("nodes", index)
        worlds: dict[int, Floats] = {}
        while pending:
            index, parent = pending.pop()
            with reading(f"nodes[{index}]"):
                if index in worlds:
                    raise ValueError("it has two parents, or is its own ancestor")
                node = self._data.item("nodes", index)
                worlds[index] = parent @ _local_matrix(node)
                for child in reversed(node.children):
                    self._data.item("nodes", child)
                    pending.append((child, worlds[index]))
        return worlds

    @functools.cached_property
    def _all_worlds(self) -> dict[int, Floats]:
        """A joint may be outside the scene."""
        return self._worlds(self._parentless())

    def _joint_matrices(self, index: int) -> Floats:
        skin = self._data.item("skins", index)
        with reading(f"skins[{index}]"):
            if not skin.joints:
                raise ValueError("it has no joints")
            for joint in skin.joints:
                self._data.item("nodes", joint)
                if joint not in self._all_worlds:
                    raise ValueError(f"nodes[{joint}], or a node above it, is its own ancestor")
            worlds = np.stack([self._all_worlds[joint] for joint in skin.joints])
            if skin.inverseBindMatrices is None:
                return worlds
            inverse_binds = self._data.floats(skin.inverseBindMatrices, 16).reshape(-1, 4, 4).swapaxes(1, 2)
            if len(inverse_binds) < len(worlds):
                raise ValueError(f"it has {len(worlds)} joints, but {len(inverse_binds)} inverseBindMatrices")
            return worlds @ inverse_binds[: len(worlds)]

    def _place(self, node: Any, index: int, world: Floats) -> None:
        if node.camera is not None:
            camera = self._data.item("cameras", node.camera)
            with reading(f"cameras[{node.camera}]"):
                name = str(camera.name or node.name or node.camera)
                self._viewpoints.append((node.camera, _viewpoint(camera, name, world)))
        if node.mesh is None:
            return
        mesh = self._data.item("meshes", node.mesh)
        instances = self._instances(node, len(mesh.primitives))
        joint_matrices = None if node.skin is None else self._joint_matrices(node.skin)
        weights = node.weights or mesh.weights
        with reading(f"meshes[{node.mesh}]"):
            for position, primitive in enumerate(mesh.primitives):
                if "POSITION" not in (primitive.attributes or ()):
                    continue
                part = f" part {position}" if len(mesh.primitives) > 1 else ""
                name = f"{mesh.name or f'mesh {node.mesh}'}{part}"
                geometry, skin_model = self._meshes.posed(primitive, name, weights, joint_matrices)
                # Only its joints move a skinned mesh.
                models = world @ instances if skin_model is None else instances @ skin_model
                material = self._materials[primitive.material]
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
        accessors = node.extensions.get("EXT_mesh_gpu_instancing", {}).get("attributes", {})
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
