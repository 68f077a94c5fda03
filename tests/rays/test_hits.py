"""What rays hit, against a search of every triangle in NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from scenarios.files.load import load_scenario
from scenarios.scenes.shapes import make_shape
from scenarios.scenes.transforms import scaling, translation, turning
from sim.compiler.ray_layout import Tree
from sim.workload import prepare
from sim.workload.rays.tree import build_tree
from tests.rays.tracing import hits_of, meetings, of_triangles, prepared, random_rays, rays_from, soup
from tests.scenes.rendering import final_contents
from tests.support import dispatch, frame_result

RAYS = random_rays(250)
NO_CULLING, TURNED, OPAQUE, NON_OPAQUE = 1, 2, 4, 8
OPTIONS = ["disableTriangleCulling", "triangleFrontFacingWindingCounterClockwise", "opaque", "nonOpaque"]


def check_nearest(hits, met, is_allowed=True, **columns):
    """`columns` have a value for each triangle."""
    distances, u, v, is_front = met
    distances = np.where(is_allowed, distances, np.inf)
    is_hit = np.isfinite(distances.min(axis=1))
    assert is_hit.any()
    assert_array_equal(hits["type"], is_hit)
    nearest = np.flatnonzero(is_hit), distances.argmin(axis=1)[is_hit]
    hits = hits[is_hit]
    assert_allclose(hits["distance"], distances[nearest], rtol=1e-4, atol=1e-5)
    assert_allclose(hits["uv"], np.column_stack([u[nearest], v[nearest]]), atol=2e-3)
    assert_array_equal(hits["front"], is_front[nearest])
    for name, values in columns.items():
        assert_array_equal(hits[name], values[nearest[1]], name)


@pytest.mark.parametrize("count", [1, 2, 5, 700])
def test_the_nearest_triangle_within_a_rays_limits(count):
    triangles, rays = soup(count, 2 if count < 10 else 0.3), RAYS.copy()
    rays[::3, 6:] = 0.8, 1.1
    data = np.arange(count, dtype="u4") * 7 + 1
    hits = hits_of({"world": of_triangles(triangles, primitive_data=data)}, rays)
    check_nearest(hits, meetings(rays, triangles), primitive=np.arange(count), data=data)


def test_geometries_may_each_take_a_part_of_one_buffer():
    triangles, rays = soup(12, size=1), random_rays(256)
    buffers = {"corners": triangles.reshape(-1, 3), "order": np.arange(36, dtype=np.uint32)}
    parts = [
        {"vertices": "corners", "indices": {"buffer": "order", "offset": 48 * part}, "triangle_count": 4}
        for part in range(3)
    ]
    hits = hits_of({"world": {"geometry": parts}}, rays, buffers=buffers)
    assert_allclose(hits["distance"], meetings(rays, triangles)[0].min(axis=1), 1e-3)


def test_vertices_and_indices_in_any_layout():
    a, b, c, d = soup(120, 0.5).astype("f2").astype("f4").reshape(4, 30, 3, 3)
    order = np.random.default_rng(0).permutation(90)
    interleaved = np.zeros((90, 8), "f4")
    interleaved[order, 2:5] = a.reshape(-1, 3)
    model = translation([0.2, 0, -0.1]) @ turning([10, 20, 30])
    normalized = np.round(d / 2 * 32767).astype("i2")
    geometry = [
        {"vertices": {"buffer": "mixed", "offset": 8}, "vertex_stride": 32, "indices": "order"},
        {
            "vertices": {"type": "float3", "values": b.reshape(-1, 3)},
            "transform": model.T,
            "triangle_count": 20,
        },
        {"vertices": c.astype("f2").reshape(-1), "vertex_format": "half3"},
        {"vertices": normalized.reshape(-1, 3), "vertex_format": "short3Normalized"},
    ]
    buffers = {"mixed": interleaved.reshape(-1), "order": order.astype("u2")}
    hits = hits_of({"world": {"geometry": geometry}}, RAYS, buffers=buffers)
    parts = [a, b[:20] @ model[:3, :3].T + model[:3, 3], c, normalized / 32767]
    check_nearest(
        hits,
        meetings(RAYS, np.concatenate(parts)),
        primitive=np.concatenate([np.arange(len(part)) for part in parts]),
        geometry=np.repeat(np.arange(4), [len(part) for part in parts]),
        data=np.zeros(110),
    )


@pytest.fixture(scope="module")
def crowd():
    """Eight instances of an opaque and a clear geometry. One is mirrored, which keeps its winding."""
    random, triangles = np.random.default_rng(2), soup(40, 0.5)
    options = np.array([0, NO_CULLING, TURNED, OPAQUE, NON_OPAQUE, 0, NO_CULLING | TURNED, 0])
    scales = random.uniform(0.4, 0.8, (8, 3)) * np.where(np.arange(8) == 5, -1, 1)[:, None]
    turns, places = random.uniform(0, 360, (8, 3)), random.uniform(-0.6, 0.6, (8, 3))
    halves = [{"vertices": triangles[n::2].reshape(-1, 3), "opaque": n == 0} for n in (0, 1)]
    instances = [
        {"structure": "part", "scale": scales[n], "rotate": turns[n], "translate": places[n], "mask": 1 << n}
        | {"user_id": 100 + n, "options": [name for bit, name in enumerate(OPTIONS) if options[n] >> bit & 1]}
        for n in range(8)
    ]
    models = translation(places) @ turning(turns) @ scaling(scales)
    placed = triangles @ models[:, None, :3, :3].swapaxes(2, 3) + models[:, None, None, :3, 3]
    instance, number = np.divmod(np.arange(8 * 40), 40)
    ids = {"instance": instance, "user": instance + 100, "geometry": number % 2, "primitive": number // 2}
    *met, is_front = meetings(RAYS, placed.reshape(-1, 3, 3))
    structures = {"world": {"instances": instances}, "part": {"geometry": halves}}
    return structures, (*met, is_front ^ (instance == 5)), ids, options[instance], models


def expected(crowd, mask=255, winding=0, cull=0, opacity=0, opacity_cull=0):
    _, (*met, is_front), ids, options, _ = crowd
    is_front = is_front ^ (bool(winding) | (options & TURNED > 0))
    is_opaque = (options & OPAQUE > 0) | ((ids["geometry"] == 0) & (options & NON_OPAQUE == 0))
    is_opaque = np.full_like(is_opaque, opacity == 1) if opacity else is_opaque
    is_allowed = (mask >> ids["instance"] & 1 > 0) & (opacity_cull != np.where(is_opaque, 1, 2))
    is_allowed = is_allowed & ((cull != np.where(is_front, 1, 2)) | (options & NO_CULLING > 0))
    return (*met, is_front), is_allowed, is_opaque


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"mask": 0b10010110},
        {"cull": 1},
        {"cull": 2},
        {"cull": 2, "winding": 1},
        {"opacity_cull": 1},
        {"opacity_cull": 2},
        {"opacity": 1, "opacity_cull": 2},
        {"opacity": 2, "opacity_cull": 1},
    ],
    ids=str,
)
def test_instances_under_each_setting(crowd, settings):
    structures, _, ids, _, _ = crowd
    met, is_allowed, is_opaque = expected(crowd, **settings)
    check_nearest(hits_of(structures, RAYS, "instanced", settings), met, is_allowed, **ids)
    is_taken = is_allowed & (is_opaque | (ids["primitive"] % 2 == 0))
    hits = hits_of(structures, RAYS, "queried", settings)
    check_nearest(hits, met, is_taken, **ids)
    assert hits["candidates"].any() == (is_allowed & ~is_opaque).any()


def test_an_instances_transforms(crowd):
    hits = hits_of(crowd[0], RAYS, "instanced")
    rays, hits = RAYS[hits["type"] == 1], hits[hits["type"] == 1]
    places = rays[:, :3] + rays[:, 3:6] * hits["distance"][:, None]
    models = crowd[4][hits["instance"]]
    assert_allclose(hits["in_world"], places, atol=1e-5)
    assert_allclose(np.matvec(models[:, :3, :3], hits["in_object"]) + models[:, :3, 3], places, atol=1e-5)


def test_any_intersection_is_a_real_one_but_need_not_be_the_nearest(crowd):
    distances = crowd[1][0]
    hits = hits_of(crowd[0], RAYS, "instanced", {"any": 1})
    assert_array_equal(hits["type"], np.isfinite(distances).any(axis=1))
    distances, hits = distances[hits["type"] == 1], hits[hits["type"] == 1]
    own = distances[np.arange(len(hits)), hits["instance"] * 40 + hits["primitive"] * 2 + hits["geometry"]]
    assert_allclose(hits["distance"], own, rtol=1e-4)
    assert (own > distances.min(axis=1)).any()
    assert not hits_of(crowd[0], RAYS, "instanced", {"geometry_cull": 1})["type"].any()


def test_bounding_boxes_from_a_buffer_of_descriptors():
    balls = np.random.default_rng(3).uniform([-1, -1, -1, 0.1], [1, 1, 1, 0.3], (30, 4)).astype("f4")
    boxes = np.hstack([balls[:, :3] - balls[:, 3:], balls[:, :3] + balls[:, 3:]])
    structures = {
        "world": {"instances": {"descriptors": "placed", "structures": [{"geometry": []}, "balls"]}},
        "balls": {"geometry": {"bounding_boxes": boxes, "primitive_data": balls}},
    }
    fields = {"transformationMatrix": {"columns": [*np.eye(3).tolist(), [0, 0.5, 0]]}, "mask": 1}
    values = [fields | {"accelerationStructureIndex": index} for index in (0, 1)]
    buffers = {"placed": {"type": "MTLAccelerationStructureInstanceDescriptor", "values": values}}
    hits = hits_of(structures, RAYS, "queried", buffers=buffers)

    apart, along = RAYS[:, None, :3] - balls[:, :3] - [0, 0.5, 0], RAYS[:, None, 3:6].astype(float)
    a, b = np.vecdot(along, along), np.vecdot(apart, along)
    with np.errstate(invalid="ignore"):
        entries = (-b - np.sqrt(b * b - a * (np.vecdot(apart, apart) - balls[:, 3] ** 2))) / a
    entries = np.where(entries >= 0, entries, np.inf)
    is_hit = np.isfinite(entries).any(axis=1)
    assert is_hit.any()
    assert_array_equal(hits["type"], 2 * is_hit)
    assert_array_equal(hits["primitive"][is_hit], entries.argmin(axis=1)[is_hit])
    assert_allclose(hits["distance"][is_hit], entries.min(axis=1)[is_hit], atol=1e-4)
    assert set(hits["instance"][is_hit]) == {1}
    # With no function to ask, an intersector finds nothing in a box.
    assert not hits_of(structures, RAYS, "instanced", buffers=buffers)["type"].any()


@pytest.mark.parametrize(("centre", "fast_math"), [(0, True), (300, True), (0, False)])
def test_no_ray_slips_between_neighbouring_triangles(centre, fast_math):
    mesh = make_shape("box", np.full(3, 2.0), 7, np.ones(2))
    triangles = (mesh.attributes["position"].round(4) + centre).astype("f4")[mesh.indices.reshape(-1, 3)]
    targets = np.concatenate([triangles, (triangles + np.roll(triangles, 1, axis=1)) / 2]).reshape(-1, 3)
    origins = np.repeat(np.array([[0, 0, 0], [0.3, -0.1, 0.7]], "f4") + centre, len(targets), axis=0)
    rays = rays_from(origins, np.tile(targets, (2, 1)) - origins)
    axes = rays_from([centre] * 3, np.vstack([np.eye(3), -np.eye(3)]))
    hits = hits_of(
        {"world": of_triangles(triangles)}, np.vstack([rays, axes]), compile={"fast_math": fast_math}
    )
    assert_allclose(hits["distance"], 1, rtol=1e-5)


def test_a_lopsided_tree_fits_a_rays_stack():
    # Each split by area would take off only the few largest, and none can part the equal ones.
    sizes = np.append(2.0 ** np.arange(-120, 120), [1] * 50)
    tree = build_tree(np.outer(sizes, [0, 0, 0, 1, 1, 1]), 4)
    levels = np.zeros(len(tree.children), int)
    for node in np.flatnonzero(tree.children):
        levels[tree.children[node] + np.arange(2)] = levels[node] + 1
    assert Tree.MOST_LEVELS - 2 <= levels.max() <= Tree.MOST_LEVELS
    assert (tree.ends - tree.firsts)[tree.children == 0].max() <= 4
    assert sorted(tree.order) == list(range(len(sizes)))


def test_what_is_not_finite_meets_nothing():
    triangles = np.array([[[-1, -1, z], [3, -1, z], [-1, 3, z]] for z in (np.nan, 1, 2)], "f4")
    triangles[1, 0, 0] = np.inf
    rays = rays_from(
        [[0, 0, 0]] * 3 + [[np.nan, 0, 0]], [[0, 0, 1], [0, 0, 0], [0, 0, 1], [0, 0, 1]], 0, [9, 9, -1, 9]
    )
    hits = hits_of({"world": of_triangles(triangles)}, rays)
    assert (hits["type"].tolist(), hits["primitive"][0]) == ([1, 0, 0, 0], 2)
    flattened = {"instances": {"structure": of_triangles(triangles), "scale": [1, 0, 1]}}
    assert not hits_of({"world": flattened}, rays, "instanced")["type"].any()


@pytest.mark.parametrize(("key", "function"), [("geometry", "flat"), ("instances", "instanced")])
def test_a_scenes_meshes_face_outward(key, function):
    parts = [
        {"shape": "box", "grid": [2, 1, 1], "spacing": 2, "material": {"shininess": 5}},
        {"shape": "box", "scale": [-1, 1, 3], "translate": [0, 2, 0], "material": {"shininess": 9}},
    ]
    item = {"scene": "boxes", "primitive_data": {"type": "uint", "elements": "material.shininess"}}
    rays = rays_from([[-1.1, 0, 5], [1.2, 0, 5], [0, 2.1, 5], [0, 0, 5]], [0, 0, -1])
    hits = hits_of({"world": {key: item}}, rays, function, scenes={"boxes": parts})
    assert hits["type"].tolist() == [1, 1, 1, 0]
    found = hits[:3][["distance", "data", "front", "geometry" if key == "geometry" else "instance"]]
    assert_allclose(found.tolist(), [(4.5, 5, 1, 0), (4.5, 5, 1, 1), (3.5, 9, 1, 2)], rtol=1e-6)


def test_structures_in_an_argument_buffer():
    walls = {f"at{z}": {"geometry": {"vertices": [[-1, -1, z], [3, -1, z], [-1, 3, z]]}} for z in (2, 5)}
    buffers = {
        "rays": {"type": "Ray", "values": rays_from([0, 0, 0], [0, 0, 1])},
        "hits": {"type": "Hit", "count": 2},
    }
    command = dispatch({"scene": {"parts": ["at5", "at2"]}, "rays": "rays", "hits": "hits"}, 2, 2, "held")
    workload = prepared(walls, [{"compute": "trace", "dispatches": [command]}], buffers=buffers)
    assert_allclose(final_contents(workload, "hits")["hits"]["distance"], [5, 2], rtol=1e-6)


def test_vertex_and_fragment_functions_trace_rays():
    slope = {"geometry": {"vertices": [[0, 0, -1], [7.5, 0, -8.5], [0, 7.5, -1]]}}
    draw = {"pipeline": "sounding", "vertices": 3, "bind": {"world": "slope"}}
    workload = prepared(
        {"slope": slope},
        [{"render": "sound", "color": "depths", "draws": [draw]}],
        textures={"depths": {"format": "rg32Float", "size": [8, 8], "output": True}},
        pipelines={"sounding": {"vertex": "cover", "fragment": "sound"}},
    )
    depths = final_contents(workload, "depths")["depths"]
    y, x = np.mgrid[:8, :8] + 0.5
    assert_allclose(depths[..., 0], np.where(x + y < 7.5, 1 + x, 0), rtol=1e-5)
    assert_allclose(depths[..., 1], 2, rtol=1e-5)
    timed = frame_result(workload)
    assert timed.rt_intersect_ray_threads == 3 + 64
    assert timed.rt_unit_active > 0


def test_the_example_shows_a_red_cone_and_its_image_in_the_mirror():
    workload = prepare(load_scenario("ray-tracing", {"width": 192, "height": 108}))
    assert workload.warnings == ()
    red, green, blue, _ = np.moveaxis(final_contents(workload, "color")["color"].astype(int), -1, 0)
    is_red = (red > 2 * green) & (red > 1.5 * blue)
    assert is_red[55:80, 132:155].mean() > 0.3
    assert is_red[52:66, 104:112].any()
    assert not is_red[:40].any()
    assert (blue[:10] > red[:10]).all()
