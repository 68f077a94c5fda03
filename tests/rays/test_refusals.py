import re

import numpy as np
import pytest

from scenarios.errors import ScenarioError
from sim.errors import BindingError, ShaderError
from tests.rays.tracing import SHADER, of_triangles, prepared, random_rays, soup, tracing
from tests.support import dispatch, line_of

RAYS, TRIANGLES = random_rays(1), soup(2)
FLAT = of_triangles(TRIANGLES)


@pytest.mark.parametrize(
    ("function", "name", "call"),
    [
        ("with_table", "intersection_function_table", "world, table)"),
        ("with_motion", "primitive_motion", "intersector<primitive_motion>"),
        ("with_curves", "curve_data", "intersector<curve_data>"),
    ],
)
def test_what_is_left_out_is_named_with_its_line(function, name, call):
    place = f"rays.metal:{line_of(SHADER.read_text(), call)}"
    with pytest.raises(ShaderError, match=f"{place}: '{name}' is not supported"):
        prepared({}, [{"compute": "trace", "dispatches": [dispatch({}, 1, 1, function)]}])


@pytest.mark.parametrize(
    ("world", "message"),
    [
        ({}, "give either geometry or instances"),
        ({"geometry": {"control_points": "rays"}}, "control_points: curves are not supported"),
        ({"geometry": {"vertices": "ryas"}}, "unknown buffer 'ryas'"),
        ({"geometry": {"scene": "yard"}}, "unknown scene 'yard'"),
        ({"instances": {"structure": "world"}}, "an instance of an instance acceleration structure"),
        (
            {"geometry": {"bounding_boxes": "rays", "indices": [0]}},
            "indices is for a geometry that has vertices",
        ),
        (of_triangles(TRIANGLES, transform=np.eye(3)), "expected four columns of three numbers"),
        (of_triangles(TRIANGLES, transform=np.triu(np.ones((4, 4)))), "are these its rows?"),
        (of_triangles(TRIANGLES, indices=[0, 1, 6]), "index 6 is out of range: buffer 'vertices' holds 6"),
        (of_triangles(TRIANGLES, indices=[0, 1]), "2 indices are not a whole number of triangles"),
        (of_triangles(TRIANGLES, triangle_count=3), "it needs 9 elements of 12 bytes"),
        (of_triangles(TRIANGLES, primitive_data=np.zeros(1, "u4")), "buffer 'primitive_data' has 1"),
        (of_triangles(TRIANGLES.astype("f2")), "holds half, but `vertex_format` does not"),
        ({"instances": {"descriptors": np.ones(16, "u4"), "structures": FLAT}}, "names structure 1, but"),
        (
            {"instances": {"structure": FLAT}},
            "'world' has instances, and so is for a parameter of type instance_",
        ),
    ],
)
def test_a_faulty_structure(world, message):
    with pytest.raises((ScenarioError, BindingError), match=re.escape(message)):
        tracing({"world": world}, RAYS)


@pytest.mark.parametrize(
    ("bind", "message"),
    [
        ({"world": "plain"}, "it takes the name of one of `acceleration_structures`"),
        ({"world": 1}, "it takes the name of one of `acceleration_structures`"),
        ({"world": {"buffer": "world", "offset": 64}}, "takes no offset"),
        ({"world": "world", "rays": "world"}, "'world' has geometry"),
    ],
)
def test_a_faulty_binding(bind, message):
    encoder = {"compute": "trace", "dispatches": [dispatch(bind, 1, 1, "flat")]}
    with pytest.raises(BindingError, match=message):
        prepared({"world": FLAT}, [encoder], buffers={"plain": np.zeros(64, "u1")})


def test_geometry_that_a_command_writes_is_warned_of():
    (warning,) = tracing({"world": {"geometry": {"vertices": "hits"}}}, random_rays(3)).warnings
    assert "is built from the first contents of 'hits'" in warning


def test_an_array_of_whole_triangles_is_not_taken_for_one_vertex_a_row():
    with pytest.raises(BindingError, match="one vertex or 3: give a `vertex_stride` of 36 or of 12"):
        tracing({"world": {"geometry": {"vertices": soup(6)}}}, random_rays(1))
