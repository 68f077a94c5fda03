from dataclasses import replace
from math import pi

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scenarios.model.metal import PrimitiveType
from scenarios.scenes.attributes import Attributes
from scenarios.scenes.model import Geometry
from scenarios.scenes.shapes import SHAPE_NAMES, make_shape


def shape(name, size=(2, 3, 4)):
    return make_shape(name, np.array(size, float), 64, np.ones(2))


@pytest.mark.parametrize(
    ("name", "size", "volume"),
    [
        ("box", (2, 3, 4), 24),
        ("sphere", (2, 3, 4), 4 * pi),
        ("cylinder", (2, 3, 4), 6 * pi),
        ("cone", (2, 3, 4), 2 * pi),
        ("torus", (1, 1, 1), 2 * pi * 0.35 * pi * 0.15**2),
        ("torus", (4, 0.2, 4), 2 * pi * 1.9 * pi * 0.1**2),
    ],
)
def test_solids_are_closed_and_face_outwards(name, size, volume):
    geometry = shape(name, size)
    corners = geometry.attributes["position"][geometry.indices.reshape(-1, 3)]
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(volume, rel=0.01)


@pytest.mark.parametrize("name", SHAPE_NAMES)
def test_normals_and_tangents_follow_the_surface(name):
    geometry = shape(name, (2, 2, 2))
    given = Attributes(geometry)
    derived = Attributes(replace(geometry, attributes={"position": given["position"]}))
    used = geometry.indices
    assert np.vecdot(given["normal"], derived["normal"])[used].min() > 0.98
    assert_allclose(np.vecdot(given["normal"], given["tangent"][:, :3]), 0, atol=1e-5)
    assert (given["tangent"][used, 3] == 1).all()


@pytest.mark.parametrize(("u_scale", "tangent"), [(1, [1, 0, 0, 1]), (-1, [-1, 0, 0, -1])])
def test_the_bitangent_points_up_the_image(u_scale, tangent):
    attributes = Attributes(make_shape("quad", np.ones(3), None, np.array([u_scale, 1])))
    assert attributes["tangent"].tolist() == [tangent] * 4
    assert attributes["bitangent"].tolist() == [[0, 1, 0]] * 4


def test_a_strip_keeps_its_winding():
    positions = np.float32([[0, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1]])
    geometry = Geometry("strip", {"position": positions}, None, PrimitiveType.TRIANGLE_STRIP)
    assert Attributes(geometry)["normal"].tolist() == [[1, 0, 0]] * 4
