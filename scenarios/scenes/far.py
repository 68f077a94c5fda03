"""Models far from the origin, as from maps and surveys.

A float has 24 bits, so at 10,000 km it moves in steps of a metre. Matrices are doubles here until a formula
has combined them. So a far mesh keeps its place in its model matrix, and small numbers in its vertices.
"""

import functools
from dataclasses import replace

import numpy as np

from scenarios.scenes.model import Geometry, Morph, Scene, Skin
from scenarios.scenes.transforms import Floats, translation

# Of a distance to a size. Beyond it, a float's step is about a pixel of a picture of that size.
_FAR = 2**12


def far_place(position: Floats, size: float) -> Floats:
    """The position, if floats cannot place a thing of this size there. Otherwise the origin."""
    return position if np.abs(position).max() > _FAR * size > 0 else np.zeros(3)


def far_centre(points: Floats) -> Floats:
    """The centre of their box, if it is far for its size. Otherwise the origin."""
    low, high = points.min(axis=0).astype(float), points.max(axis=0).astype(float)
    return far_place((low + high) / 2, float((high - low).max()))


def with_small_vertices(scene: Scene) -> Scene:
    """It looks the same. A model whose vertices are near the origin keeps its numbers, as floats."""
    boxes = [placement.geometry.box_corners for placement in scene.placements]
    is_far = far_centre(np.concatenate(boxes)).any() or far_centre(scene.corners()).any()

    @functools.cache
    def moved(geometry: Geometry) -> tuple[Geometry, Floats]:
        centre = far_centre(geometry.box_corners) if is_far else np.zeros(3)
        return _less(geometry, centre), translation(centre)

    placements = []
    for placement in scene.placements:
        geometry, back = moved(placement.geometry)
        placements.append(replace(placement, geometry=geometry, models=placement.models @ back))
    return replace(scene, placements=tuple(placements))


def _less(geometry: Geometry, offset: Floats) -> Geometry:
    positions = geometry.attributes["position"]
    positions = (positions - offset if offset.any() else positions).astype(np.float32, copy=False)
    geometry = replace(geometry, attributes={**geometry.attributes, "position": positions})
    if (skin := geometry.skin) is not None:
        bind_offset = far_centre(skin.bind.box_corners)
        bind = _less(skin.bind, bind_offset)
        matrices = translation(-offset) @ skin.matrices @ translation(bind_offset)
        return replace(geometry, skin=Skin(bind, matrices), morph=bind.morph)
    if (morph := geometry.morph) is not None:
        return replace(geometry, morph=Morph(_less(morph.base, offset), morph.targets))
    return geometry
