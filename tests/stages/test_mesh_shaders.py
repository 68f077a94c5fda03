"""Object and mesh functions, against ordinary draws of the same primitives."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from scenarios.errors import ScenarioError
from sim.errors import BindingError, ExecutionError, MetalLimitError
from tests.render.drawing import DEPTH_TEST, scatter
from tests.stages import passes
from tests.stages.passes import render, texture
from tests.support import time_on

POSITIONS, COLORS = scatter(160, seed=3, depths=(-0.1, 0.95))
GEOMETRY = {"positions": "positions", "colors": "colors"}


def run(*draws, **options):
    buffers = {"positions": POSITIONS, "colors": COLORS, "sizes": np.array([1, 1, 1, 0], np.uint32)}
    encoder = render([{"fragment": "shade", **DEPTH_TEST, **draw} for draw in draws], depth="depth")
    return passes.run("meshes.metal", encoder, {"depth": texture("depth32Float")}, buffers, **options)


def ordinary(first, count, **keys):
    return {"vertex": "ordinary", "first_vertex": first, "vertices": count, "bind": GEOMETRY, **keys}


def alone(cull_every=0, **keys):
    return {
        "mesh": "alone",
        "threadgroups": 4,
        "mesh_threadgroup": 48,
        "bind": GEOMETRY | {"cull_every": cull_every},
    } | keys


def chosen(wanted, extra=0, **keys):
    sizes = {"threads": 4, "object_threadgroup": 2, "mesh_threadgroup": 64}
    bindings = {"object_bind": {"wanted": wanted, "extra": extra}, "mesh_bind": GEOMETRY}
    return {"object": "choose", "mesh": "chosen", **sizes, **bindings} | keys


def shapes(name, count, shift=0, last=3):
    bind = GEOMETRY | {"count": count, "shift": shift, "last": last}
    return {"mesh": name, "threads": 4, "mesh_threadgroup": 4, "bind": bind}


@pytest.mark.parametrize("state", [{}, {"cull": "back"}, {"blend": "alpha", "depth_write": False}])
def test_meshes_draw_what_a_vertex_function_draws(state):
    meshes, vertices = run(alone(**state)), run(ordinary(0, 480, **state))
    assert vertices.color.std() > 0.1
    assert_array_equal(meshes.color, vertices.color)
    assert_array_equal(meshes.depth, vertices.depth)
    for name in (
        "primitives",
        "primitives_clipped",
        "culled_back_face",
        "primitives_rendered",
        "pixels_rasterized",
    ):
        assert meshes.total(name) == vertices.total(name)
    assert (meshes.total("mesh_threadgroups"), meshes.total("mesh_invocations")) == (4, 4 * 48)


@pytest.mark.parametrize(("name", "primitive", "count"), [("points", "point", 4), ("lines", "line", 2)])
def test_other_topologies(name, primitive, count):
    meshes = run(shapes(name, count))
    assert meshes.color.any()
    assert_array_equal(meshes.color, run(ordinary(0, 4, primitive=primitive)).color)


def test_a_primitives_own_data_and_culling():
    picture = run(alone(cull_every=3, fragment="show_face"))
    faces = picture.color[picture.color[..., 3] > 0].astype(int)
    assert len(np.unique(faces[:, 3])) > 20
    assert (faces[:, 0] == -1).all()
    assert_array_equal(faces[:, 3], faces[:, 1] + faces[:, 2] + 1)
    kept = [ordinary(3 * index, 3) for index in range(160) if index % 40 % 3]
    assert_array_equal(picture.depth, run(*kept).depth)
    assert (picture.total("culled_by_mesh"), picture.total("primitives")) == (160 - len(kept), len(kept))


@pytest.mark.parametrize("runs", [(), (2,), (0, 1, 3)])
def test_an_object_function_chooses_the_meshes(runs):
    blended = {"blend": "alpha", "depth_write": False}
    around = ordinary(0, 30, **blended)
    picture = run(around, chosen(sum(1 << each for each in runs), **blended), around)
    assert_array_equal(
        picture.color, run(around, *(ordinary(120 * each, 120, **blended) for each in runs), around).color
    )
    result = time_on(picture.trace)
    counters = result.tables["command_counters"][1]
    assert (counters["object_invocations"], counters["object_threadgroups"]) == (4, 2)
    assert (counters["mesh_threadgroups"], counters["primitives"]) == (len(runs), 40 * len(runs))
    assert result.commands[1]["gpu_time_us"] > 0
    assert {"object", "mesh"} <= {row["stage"] for row in result.tables["pipelines"]}


def test_a_grid_whose_size_is_in_a_buffer():
    one, none = (chosen(15, indirect={"buffer": "sizes", "offset": offset}) for offset in (0, 4))
    del one["threads"], none["threads"]
    picture = run(none, one)
    assert picture.each("mesh_threadgroups") == [0, 2, 0]
    assert_array_equal(picture.color, run(ordinary(0, 240)).color)


def test_apple8_takes_no_grid_from_a_buffer():
    draw = chosen(15, indirect={"buffer": "sizes"})
    del draw["threads"]
    with pytest.raises(MetalLimitError, match=r"draws\[0\]: indirect draws of meshes need Apple9 or later"):
        run(draw, chip="m2")


def test_meshes_go_on_after_a_partial_render():
    parted = run(chosen(15), parameter_buffer_bytes=1000)
    assert parted.total("partial_renders") == 3
    assert_array_equal(parted.color, run(ordinary(0, 480)).color)


def test_a_mesh_grids_limit_is_the_chips():
    with pytest.raises(MetalLimitError, match="asks for 2 mesh threadgroups; Metal allows this chip 1"):
        run(chosen(3), threadgroups_per_mesh_grid=1)


@pytest.mark.parametrize(
    ("draw", "error", "message"),
    [
        (chosen(3, extra=1), MetalLimitError, r"asks for 3 .*max_total_threadgroups_per_mesh_grid\(2\)"),
        (chosen(3, mesh_threadgroup=128), MetalLimitError, r"max_total_threads_per_threadgroup\(64\)"),
        (chosen(3, payload_bytes=20_000), MetalLimitError, "Metal's limit is 16,384"),
        (chosen(3, payload_bytes=8), BindingError, "takes a payload of 12 bytes"),
        (
            alone(mesh="chosen", bind=GEOMETRY),
            BindingError,
            "takes a payload, but there is no object function",
        ),
        (alone(vertices=3), ScenarioError, "has a mesh function, so its draws take no `vertices`"),
        (alone(vertex="ordinary"), ScenarioError, "a pipeline with a mesh function has no `vertex`"),
        (ordinary(0, 3, mesh_threadgroup=32), ScenarioError, "its draws take no `mesh_threadgroup`"),
        ({"mesh": "alone"}, ScenarioError, "threadgroups"),
        (shapes("lines", 2) | {"fragment": "show_face"}, BindingError, "takes 'mark'.*does not write"),
        (shapes("lines", 5), ExecutionError, "sets a primitive count of 5, but its mesh has 4"),
        (shapes("lines", 2, last=4), ExecutionError, "sets an index to vertex 4, but its mesh has 4"),
        (
            shapes("lines", 2, shift=1),
            ExecutionError,
            r"meshes.metal:\d+: out-of-bounds write: thread \(3, 0, 0\)",
        ),
    ],
)
def test_refusals(draw, error, message):
    with pytest.raises(error, match=message):
        run(draw)
