"""A scenario's `cameras`: placed by hand, taken from a model, or fitted round a scene."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from scenarios.files.expressions import Scope
from scenarios.files.yaml import Node
from scenarios.frozen import frozen
from scenarios.scenes.far import far_place
from scenarios.scenes.keys import CameraKeys
from scenarios.scenes.model import Scene, Viewpoint
from scenarios.scenes.transforms import Floats, looking

_NEAR, _FAR = 0.1, 100.0
_MARGIN = 1.08  # round a fitted scene
_FROM_FRONT, _FROM_ABOVE_RIGHT = (0.0, 0.0, -1.0), (-0.45, -0.35, -1.0)
_FLAT_DEPTH = 0.2  # a scene this shallow for its size is a picture, and is seen from the front


@frozen
class Camera:
    view: Floats
    projection: Floats  # to Metal's clip space, whose depth runs from 0 to 1
    position: Floats
    direction: Floats
    near: float
    far: float
    origin: Floats  # its position if that is too far out for floats, else the world's origin


def read_camera(node: Node, scenes: Mapping[str, Scene], scope: Scope) -> Camera:
    keys = node.validate(CameraKeys, scope)
    if keys.scene is not None and keys.scene not in scenes:
        raise node["scene"].unknown("scene", keys.scene, scenes)
    try:
        viewpoint = _placed(keys) if keys.scene is None else _selected(node, keys, scenes[keys.scene])
    except ValueError as error:
        raise node.error(error) from None
    near = viewpoint.near if keys.near is None else keys.near
    far = viewpoint.far if keys.far is None else keys.far
    if far <= near or (near <= 0 and viewpoint.fov_radians is not None):
        raise node.error(f"near is {near:g} and far {far:g}: near should be less, and in perspective above 0")

    view = np.linalg.inv(viewpoint.pose)
    projection = _projection(replace(viewpoint, near=near, far=far), keys.aspect)
    if keys.reverse_depth:
        projection[2] = projection[3] - projection[2]
    if keys.handedness == "left":
        view[2] *= -1
        projection[:, 2] *= -1
    position = viewpoint.pose[:3, 3]
    origin = far_place(position, viewpoint.height if viewpoint.fov_radians is None else near)
    return Camera(view, projection, position, -viewpoint.pose[:3, 2], near, far, origin)


def _projection(viewpoint: Viewpoint, aspect: float) -> Floats:
    near, far = viewpoint.near, viewpoint.far
    if viewpoint.fov_radians is None:
        zoom = 2 / viewpoint.height
        depth_rows = [[0, 0, 1 / (near - far), near / (near - far)], [0, 0, 0, 1]]
    else:
        zoom, slope = 1 / math.tan(viewpoint.fov_radians / 2), 1 / (near / far - 1)
        depth_rows = [[0, 0, slope, near * slope], [0, 0, -1, 0]]
    return np.array([[zoom / aspect, 0, 0, 0], [0, zoom, 0, 0], *depth_rows], float)


def _fov_radians(keys: CameraKeys) -> float | None:
    return math.radians(keys.fov) if keys.projection == "perspective" else None


def _placed(keys: CameraKeys) -> Viewpoint:
    position = np.array(keys.position, float)
    direction = np.array(keys.target) - position if keys.direction is None else np.array(keys.direction)
    pose = looking(position, direction, np.array(keys.up, float))
    return Viewpoint("", pose, _fov_radians(keys), keys.height, _NEAR, _FAR)


def _selected(node: Node, keys: CameraKeys, scene: Scene) -> Viewpoint:
    if keys.select == "fit" or (keys.select == "auto" and not scene.viewpoints):
        return _fitted(keys, scene)
    choices = {str(position): viewpoint for position, viewpoint in enumerate(scene.viewpoints)}
    choices = {viewpoint.name: viewpoint for viewpoint in scene.viewpoints} | choices
    if (choice := "0" if keys.select == "auto" else keys.select) not in choices:
        raise node["select"].unknown("camera", choice, ["auto", "fit", *choices])
    return choices[choice]


def _fitted(keys: CameraKeys, scene: Scene) -> Viewpoint:
    """As close as shows the whole of every mesh's box."""
    points = scene.corners()
    extent = np.ptp(points, axis=0)
    direction = keys.direction or (
        _FROM_FRONT if extent[2] <= _FLAT_DEPTH * extent.max() else _FROM_ABOVE_RIGHT
    )
    pose = looking(np.zeros(3), np.array(direction, float), np.array(keys.up, float))
    seen = points @ pose[:3, :3]
    centre = (seen.min(axis=0) + seen.max(axis=0)) / 2
    x, y, z = (seen - centre).T
    half_heights = _MARGIN * np.maximum(np.abs(x) / keys.aspect, np.abs(y))
    slack = 0.05 * (float(np.linalg.norm(extent)) or 1)
    distance = z.max() + 2 * slack
    if (fov := _fov_radians(keys)) is not None:
        distance = max(distance, (z + half_heights / math.tan(fov / 2)).max())
    pose[:3, 3] = pose[:3, :3] @ (centre + np.array([0, 0, distance]))
    height = keys.height if "height" in keys.model_fields_set else 2 * max(half_heights.max(), slack)
    return Viewpoint("", pose, fov, height, distance - z.max() - slack, distance - z.min() + slack)
