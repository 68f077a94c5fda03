"""A scenario's `scenes`: files and shapes, each moved, copied and given materials."""

import math
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenarios.files.data_files import missing_file
from scenarios.files.expressions import Scope
from scenarios.files.yaml import Node
from scenarios.limits import Limit
from scenarios.scenes import transforms
from scenarios.scenes.keys import MaterialKeys, PartKeys
from scenarios.scenes.model import TEXTURE_SLOTS, Material, Placement, Scene, TextureUse
from scenarios.scenes.model_files import load_model
from scenarios.scenes.shapes import make_shape
from scenarios.scenes.suffixes import MODEL_SUFFIXES, READ_SUFFIXES
from scenarios.scenes.transforms import Floats


def read_scene(node: Node, textures: Collection[str], root: Path, scope: Scope) -> Scene:
    if not node.items():
        raise node.error("a scene needs a file or a shape, or a list of them")
    parts = [_part(item, textures, root, scope) for item in node.items()]
    return Scene(
        tuple(placement for part in parts for placement in part.placements),
        tuple(viewpoint for part in parts for viewpoint in part.viewpoints),
        tuple(warning for part in parts for warning in part.warnings),
    )


def _part(node: Node, textures: Collection[str], root: Path, scope: Scope) -> Scene:
    keys = node.validate(PartKeys, scope)
    scene = _shape(node, keys) if keys.file is None else _file(node["file"], root / keys.file)
    copies = len(keys.positions) * math.prod(keys.grid)
    if copies * sum(len(placement.models) for placement in scene.placements) > Limit.SCENE_INSTANCES.most:
        raise node.error(f"more than {Limit.SCENE_INSTANCES}")
    moved = transforms.translation(keys.translate) @ transforms.turning(keys.rotate)
    models = transforms.translation(_offsets(keys)) @ moved @ transforms.scaling(keys.scale)

    originals = dict.fromkeys(placement.material for placement in scene.placements)
    names = [material.name for material in originals]
    for name, child in node["materials"].entries().items():
        if name not in names:
            raise child.unknown("material", name, names)
    materials = {material: material for material in originals}
    for material in originals:
        for changes in (node["material"], node["materials"][material.name]):
            materials[material] = _changed(materials[material], changes, textures, scope)

    placements = tuple(
        replace(
            old, material=materials[old.material], models=(models[:, None] @ old.models).reshape(-1, 4, 4)
        )
        for old in scene.placements
    )
    viewpoints = []
    for viewpoint in scene.viewpoints:
        pose = moved @ viewpoint.pose
        pose[:3, 3] = (moved @ transforms.scaling(keys.scale) @ viewpoint.pose)[:3, 3]
        size = max(map(abs, keys.scale)) or 1
        lengths = {key: getattr(viewpoint, key) * size for key in ("height", "near", "far")}
        viewpoints.append(replace(viewpoint, pose=pose, **lengths))
    return Scene(placements if copies else (), tuple(viewpoints), scene.warnings)


def _offsets(keys: PartKeys) -> Floats:
    """A grid is centred on each position."""
    cells = np.indices(keys.grid).reshape(3, -1).T - (np.array(keys.grid) - 1) / 2
    return np.asarray((np.reshape(keys.positions, (-1, 1, 3)) + cells * keys.spacing).reshape(-1, 3))


def _shape(node: Node, keys: PartKeys) -> Scene:
    assert keys.shape is not None
    try:
        geometry = make_shape(keys.shape, np.array(keys.size), keys.segments, np.array(keys.uv_scale))
    except ValueError as error:
        raise node["segments"].error(error) from None
    name = keys.name or keys.shape
    return Scene((Placement(name, replace(geometry, name=name), Material(name), np.eye(4)[None]),))


def _file(node: Node, path: Path) -> Scene:
    if path.suffix.lower() not in MODEL_SUFFIXES:
        raise node.error(f"a model's name should end in one of {', '.join(READ_SUFFIXES)}")
    try:
        if not path.exists():
            raise missing_file(node, path)
        return load_model(path)
    except OSError as error:
        raise node.error(f"{path} cannot be read: {error.strerror}") from None


def _changed(material: Material, node: Node, textures: Collection[str], scope: Scope) -> Material:
    changes = node.validate(MaterialKeys, scope).model_dump(exclude_none=True)
    uses = dict(material.textures)
    for slot in TEXTURE_SLOTS:
        if (name := changes.pop(f"{slot}_texture", None)) is not None:
            if name not in textures:
                raise node[f"{slot}_texture"].unknown("texture", name, textures)
            uses[slot] = replace(uses[slot], image=name) if slot in uses else TextureUse(name)
    return replace(material, textures=uses, **changes)
