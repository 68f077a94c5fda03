"""UsdSkel's blend shapes and joints, as morph targets and a skin."""

from typing import Any

import numpy as np
from pxr import Gf, UsdGeom, UsdSkel

from scenarios.frozen import frozen
from scenarios.scenes import posing
from scenarios.scenes.model import Geometry, MorphTarget
from scenarios.scenes.polygons import Integers
from scenarios.scenes.transforms import Floats
from scenarios.scenes.usd.reading import Reading, matrices


@frozen
class Pose:
    """For each of a mesh's points."""

    targets: tuple[MorphTarget, ...] = ()
    skin: tuple[Floats, Floats, Floats] | None = None  # joints, weights and the joints' matrices

    def apply(self, base: Geometry, points: Integers) -> tuple[Geometry, Floats]:
        """The geometry whose vertices are at these points, and its matrix within its prim."""
        targets = [
            MorphTarget({name: values[points] for name, values in target.offsets.items()}, target.weight)
            for target in self.targets
        ]
        geometry = posing.morphed(base, targets)
        if self.skin is None:
            return geometry, np.eye(4)
        joints, weights, joint_matrices = self.skin
        return posing.skinned(geometry, joints[points], weights[points], joint_matrices)


def read_pose(skeleton: Any, skinning: Any, point_count: int, reading: Reading) -> Pose:
    """From UsdSkel's two queries."""
    return Pose(
        _targets(skeleton, skinning, point_count, reading) if skinning.HasBlendShapes() else (),
        _skin(skeleton, skinning, point_count, reading) if skinning.HasJointInfluences() else None,
    )


def _skin(skeleton: Any, skinning: Any, point_count: int, reading: Reading) -> tuple[Floats, Floats, Floats]:
    moves = skeleton.ComputeSkinningTransforms(reading.time)
    influences = skinning.ComputeVaryingJointInfluences(point_count, reading.time)
    if not moves:
        raise ValueError("its skeleton lacks restTransforms or bindTransforms for its joints")
    if not influences:
        raise ValueError("its jointIndices and jointWeights do not agree with its points")
    if mapper := skinning.GetJointMapper():
        moves = mapper.Remap(moves, defaultValue=Gf.Matrix4d(1))
    joints, weights = (np.array(each, np.float32).reshape(point_count, -1) for each in influences)
    if posing.has_too_many_joints(weights):
        reading.not_applied[posing.WEAKEST_JOINTS] = None
    if skinning.GetSkinningMethod() == UsdSkel.Tokens.dualQuaternion:
        reading.not_applied["skinning by dual quaternions"] = None
    # Joints move it in the skeleton's space, but it is placed by its own prim.
    skeleton_world, own_world = (
        matrices(UsdGeom.Xformable(query.GetPrim()).ComputeLocalToWorldTransform(reading.time))
        for query in (skeleton, skinning)
    )
    try:
        to_own = np.linalg.solve(own_world, skeleton_world)
    except np.linalg.LinAlgError:
        raise ValueError("it is skinned, but scaled to nothing") from None
    return joints, weights, to_own @ matrices(moves) @ matrices(skinning.GetGeomBindTransform(reading.time))


def _targets(skeleton: Any, skinning: Any, point_count: int, reading: Reading) -> tuple[MorphTarget, ...]:
    """An in-between shape is a target of its own."""
    shapes = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(skinning.GetPrim()))
    weights = np.zeros(shapes.GetNumSubShapes())
    if (animation := skeleton.GetAnimQuery()) and (
        animated := animation.ComputeBlendShapeWeights(reading.time)
    ):
        mapper = skinning.GetBlendShapeMapper()
        if mapper and not mapper.IsNull():
            values, _, indices = shapes.ComputeSubShapeWeights(mapper.Remap(animated))
            weights[np.array(indices, int)] = values
    moved_points = shapes.ComputeBlendShapePointIndices()
    targets = []
    for index, (weight, moves) in enumerate(zip(weights, shapes.ComputeSubShapePointOffsets(), strict=True)):
        if not len(moves):  # the shape at weight zero
            continue
        owner = shapes.GetBlendShapeIndex(index)
        points = np.array(moved_points[owner], int)
        turns = (shapes.GetInbetween(index) or shapes.GetBlendShape(owner)).GetNormalOffsetsAttr()
        offsets = {}
        for name, given in (("position", moves), ("normal", turns.Get() if turns else None)):
            if given:
                offsets[name] = np.zeros((point_count, 3), np.float32)
                offsets[name][points if len(points) else slice(None)] = given
        targets.append(MorphTarget(offsets, float(weight)))
    return tuple(targets)
