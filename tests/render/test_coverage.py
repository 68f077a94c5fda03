import numba
import numpy as np
import pytest

from sim.execute.kernels.lanes import write
from sim.execute.kernels.state import ALL_LANES
from sim.execute.render.kernels.coverage import _inside_edge
from sim.execute.render.kernels.layout import SUBPIXELS
from tests.render.drawing import PIXELS, SIDE, at_pixels, box, draw, layer, render, scatter


def drawn(picture):
    """(x, y) of each pixel."""
    return sorted(map(tuple, np.argwhere(picture.color[..., 3].T).tolist()))


def test_top_and_left_edges_own_their_pixels():
    assert drawn(render([box(1.5, 2.5, 3.5, 4.5)])) == [(1, 2), (1, 3), (2, 2), (2, 3)]


@pytest.mark.parametrize(("left", "first_column"), [(0.5 + 0.4 / 256, 0), (0.5 + 0.6 / 256, 1)])
def test_vertices_snap_to_eight_bits(left, first_column):
    assert drawn(render([box(left, 0, 2, 1)]))[0] == (first_column, 0)


@pytest.mark.parametrize("samples", [1, 2, 4])
@pytest.mark.parametrize("grain", [0.5, 0.125, 1e-4])
def test_a_mesh_covers_each_sample_once(samples, grain):
    random, cells = np.random.default_rng(0), 16
    points = np.stack(np.meshgrid(*[np.linspace(-8, SIDE + 8, cells + 1)] * 2), -1)
    points = np.round((points + random.uniform(-1, 1, points.shape)) / grain) * grain
    corners = np.arange((cells + 1) ** 2).reshape(cells + 1, -1)[:-1, :-1].reshape(-1, 1)
    indices = (corners + np.array([0, 1, cells + 1, 1, cells + 1, cells + 2])).astype(np.uint16).ravel()
    picture = render([draw(at_pixels(points), indices=indices, blend="additive")], samples=samples)
    assert (picture.color == 1).all()


def test_edges_stay_shared_when_they_are_clipped():
    angles = np.linspace(0, 2 * np.pi, 24)
    rim = np.column_stack([5000 * np.cos(angles), 5000 * np.sin(angles), 0.5 + np.cos(angles), np.ones(24)])
    rim[-1] = rim[0]
    fan = np.stack([np.broadcast_to([0.1, 0.2, 0.5, 1], (23, 4)), rim[:-1], rim[1:]], axis=1)
    picture = render([draw(fan, blend="additive")])
    assert (picture.color == 1).all()
    assert picture.total("primitives_clipped") == 23


def test_the_viewport_places_geometry_and_maps_its_depth():
    picture = render([layer(0.5, viewport=[10, 20, 30, 5, 0.2, 0.4], depth_write=True)])
    assert drawn(picture) == [(x, y) for x in range(10, 40) for y in range(20, 25)]
    assert picture.depth[22, 15] == pytest.approx(0.3)


def test_the_scissor_cuts_and_spares_other_tiles():
    picture = render([layer(scissor=[33, 5, 3, 2])])
    assert drawn(picture) == [(x, y) for x in (33, 34, 35) for y in (5, 6)]
    assert picture.tally("tile_entries") == 1


def test_the_near_plane_is_at_zero_and_the_far_one_at_one():
    ramp = at_pixels([[0, 0], [SIDE, 0], [0, SIDE], [SIDE, SIDE]], [-0.5, 1.5, -0.5, 1.5])
    picture = render([draw(ramp, primitive="triangleStrip")])
    assert drawn(picture) == [(x, y) for x in range(16, 48) for y in range(SIDE)]


@pytest.mark.parametrize("fragment", ["smooth", "no_perspective", "flat", "weights"])
def test_clipping_changes_no_varying(fragment):
    scene = scatter(1, seed=3, reach=0.1, spread=1.5)
    scene[0][0, 2] = -1
    cut, whole = (render([draw(*scene, fragment, depth_clip=mode)]).color for mode in ("clip", "clamp"))
    kept = cut.any(axis=-1)
    assert 0 < kept.sum() < whole.any(axis=-1).sum()
    np.testing.assert_allclose(cut[kept], whole[kept], atol=1e-3)


@pytest.mark.parametrize(
    ("ends", "pixels"),
    [
        ([[1.5, 3.5], [4.5, 3.5]], [(1, 3), (2, 3), (3, 3)]),
        ([[4.5, 3.5], [1.5, 3.5]], [(2, 3), (3, 3), (4, 3)]),
        ([[2.5, 4.5], [2.5, 1.5]], [(2, 2), (2, 3), (2, 4)]),
        ([[0.5, 0.5], [3.5, 3.5]], [(0, 0), (1, 1), (2, 2)]),
    ],
)
def test_a_line_leaves_out_its_last_pixel(ends, pixels):
    assert drawn(render([draw(at_pixels(ends), primitive="line")])) == pixels


def test_a_closed_line_strip_draws_each_pixel_once():
    loop = at_pixels(np.array([[2, 2], [40, 2], [40, 50], [2, 50], [2, 2]]) + 0.5)
    color = render([draw(loop, primitive="lineStrip", blend="additive")]).color[..., 0]
    assert (color.sum(), color.max()) == (2 * 38 + 2 * 48, 1)


def test_a_line_is_clipped_and_keeps_its_values():
    line = draw(
        at_pixels([[0, 0.5], [SIDE, 0.5]], [-1, 1]), [[0, 0, 0, 1], [SIDE, 0, 0, 1]], primitive="line"
    )
    picture = render([line])
    assert drawn(picture) == [(x, 0) for x in range(32, SIDE)]
    np.testing.assert_allclose(picture.color[0, 32:, 0], np.arange(32, SIDE) + 0.5, atol=1e-4)


def test_a_multisampled_line_is_one_pixel_wide():
    line = draw(at_pixels([[2, 3], [50, 39]]), primitive="line")
    assert render([line], samples=4).resolved[..., 0].sum() == pytest.approx(60, rel=0.05)


def test_a_point_has_a_size_and_coordinates():
    point = draw(
        at_pixels([32, 32]), fragment="coordinates", vertex="sized", primitive="point", bind={"size": 4}
    )
    picture, steps = render([point]), [0.125, 0.375, 0.625, 0.875]
    assert len(drawn(picture)) == 16
    assert picture.color[30:34, 30:34, :2].tolist() == [[[x, y] for x in steps] for y in steps]


def test_each_culled_primitive_has_a_cause():
    front, back = [[0, 0], [9, 0], [0, 9]], [[0, 0], [0, 9], [9, 0]]
    flat, tiny = [[0, 0], [5, 5], [9, 9]], [[3.1, 3.1], [3.4, 3.1], [3.1, 3.4]]
    triangles = at_pixels([front, back, back, flat, tiny, tiny, np.add(front, 70), front, front, front])
    triangles[-9:-6, 2], triangles[-6, 0], triangles[-3:] = -1, np.nan, 0
    picture = render([draw(triangles, cull="back")])
    causes = (
        "primitives",
        "primitives_rendered",
        "culled_back_face",
        "culled_zero_area",
        "culled_off_screen",
    )
    assert [picture.total(cause) for cause in causes] == [10, 1, 2, 3, 4]


@pytest.mark.parametrize(("winding", "is_front"), [("clockwise", 1), ("counterClockwise", 0)])
def test_winding_is_as_seen_on_the_screen(winding, is_front):
    picture = render([box(0, 0, SIDE, SIDE, fragment="identity", front_facing=winding)])
    assert (picture.color[..., 1] == is_front).all()
    assert (picture.color[0, 0, 0], picture.color[-1, -1, 0]) == (0, 1)
    assert render([layer(cull="front", front_facing=winding)]).shaded == [PIXELS * (1 - is_front)]


def test_position_is_the_centre_the_depth_and_one_over_w():
    triangle = 4 * np.array([[-1, 1, 0.25, 1], [3, 1, 0.25, 1], [-1, -3, 0.25, 1]])
    assert render([draw(triangle, fragment="position")]).color[40, 35].tolist() == [35.5, 40.5, 0.25, 0.25]


def test_helpers_give_a_lone_pixel_its_derivatives():
    corners = np.array([[5, 5], [6.2, 5], [5, 6.2]])
    picture = render([draw(at_pixels(corners), np.tile(corners * (2, 3), 2), "slopes")])
    np.testing.assert_allclose(picture.color[5, 5], [2, 0, 0, 3], atol=0.01)
    assert (picture.total("fs_invocations"), picture.total("fs_helper_invocations")) == (4, 3)


def test_an_edge_is_exact_however_long_and_wherever_it_lies():
    inside = numba.njit(lambda place, *edge: write(place, _inside_edge(edge[0], edge[1], edge[2]), ALL_LANES))
    rng, masks, steps = np.random.default_rng(0), np.zeros(32, np.uint32), SUBPIXELS * np.arange(32)
    for _ in range(5000):
        along_x, along_y = (rng.integers(-(2**31), 2**31, 2) >> rng.integers(0, 36, 2)).tolist()
        # It passes through a sample or just by it, in the tile or far away.
        column, row = (rng.integers(-8, 40, 2) << rng.choice([0, 0, 0, 14])).tolist()
        value = int(rng.integers(-1, 2)) - (along_x * column + along_y * row) * SUBPIXELS
        inside(masks.ctypes.data, value, along_x, along_y)
        expected = value + along_x * steps + along_y * steps[:, None] >= 0
        assert masks.tolist() == (expected << np.arange(32)).sum(axis=1).tolist(), (value, along_x, along_y)
