"""Morph targets and skins. A posed mesh keeps what a shader needs to pose it for itself."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.scenes import transforms
from scenarios.scenes.model import Geometry, Morph, MorphTarget, Skin
from scenarios.scenes.transforms import Floats

JOINTS_A_VERTEX = 4
WEAKEST_JOINTS = "a vertex's joints after its four strongest"


def morphed(base: Geometry, targets: Sequence[MorphTarget]) -> Geometry:
    attributes = dict(base.attributes)
    for target in targets:
        for name, offsets in target.offsets.items():
            if target.weight and name in attributes:
                attributes[name] = attributes[name].astype(float)
                attributes[name][:, :3] += target.weight * offsets
    for name in {"normal", "tangent"} & attributes.keys():
        if attributes[name] is not base.attributes[name]:
            attributes[name][:, :3] = transforms.unit(attributes[name][:, :3])
    return replace(base, attributes=attributes, morph=Morph(base, tuple(targets))) if targets else base


def skinned(
    bind: Geometry, joints: NDArray[Any], weights: Floats, matrices: Floats
) -> tuple[Geometry, Floats]:
    """The mesh as its joints' matrices put it in the world, and its model matrix. Raises ValueError.

    That matrix is the identity, or a mirror if the skeleton is mirrored, since it decides the winding.
    """
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("a joint's weight is negative, or not a finite number")
    joints, weights = _strongest(np.where(weights > 0, joints, 0).astype(np.intp), weights)
    if (is_wrong := (joints < 0) | (joints >= len(matrices))).any():
        raise ValueError(f"a vertex has joint {joints[is_wrong][0]:,}, but its skin has {len(matrices):,}")
    if not np.isfinite(matrices).all():
        raise ValueError("a joint's matrix is not finite")
    is_mirrored = (np.linalg.det(matrices) < 0).mean() > 0.5
    model = transforms.scaling([-1 if is_mirrored else 1, 1, 1])
    matrices = model @ matrices

    blended = np.zeros((bind.vertex_count, 3, 4))
    for joint, weight in zip(joints.T, weights.T, strict=True):
        blended += matrices[joint, :3] * weight[:, None, None]
    turns = blended[..., :3]
    attributes = {
        **bind.attributes,
        "joints": joints.astype(np.float32),
        "weights": weights.astype(np.float32),
    }
    attributes["position"] = np.matvec(turns, attributes["position"]) + blended[..., 3]
    if "normal" in attributes:
        attributes["normal"] = transforms.unit(
            np.matvec(transforms.normal_matrix(turns), attributes["normal"])
        )
    if (tangents := attributes.get("tangent")) is not None:
        attributes["tangent"] = np.hstack(
            [transforms.unit(np.matvec(turns, tangents[:, :3])), tangents[:, 3:]]
        )
    return replace(bind, attributes=attributes, skin=Skin(bind, matrices)), model


def has_too_many_joints(weights: Floats) -> bool:
    return bool((np.count_nonzero(weights, axis=1) > JOINTS_A_VERTEX).any())


def _strongest(joints: NDArray[Any], weights: Floats) -> tuple[NDArray[Any], Floats]:
    """Four for each vertex, in the file's order, with weights that add up to one."""
    padding = ((0, 0), (0, JOINTS_A_VERTEX))
    joints, weights = np.pad(joints, padding), np.pad(weights.astype(float), padding)
    kept = np.sort(np.argsort(-weights, axis=1, kind="stable")[:, :JOINTS_A_VERTEX])
    joints, weights = np.take_along_axis(joints, kept, axis=1), np.take_along_axis(weights, kept, axis=1)
    weights[~weights.any(axis=1), 0] = 1
    return joints, weights / weights.sum(axis=1, keepdims=True)
