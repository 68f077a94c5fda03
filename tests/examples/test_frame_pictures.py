"""What the bundled frames draw, at a small size."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from scenarios.files.load import load_scenario
from sim.workload import prepare
from tests.scenes.rendering import final_contents


def run(name, *others, **params):
    workload = prepare(load_scenario(name, {"width": 128, "height": 72, **params}))
    assert workload.warnings == ()
    outputs = final_contents(workload, "color", *others)
    return outputs["color"][..., :3].astype(int), *(outputs[other] for other in others)


def test_deferred_is_one_picture_in_two_passes_or_one():
    (two,), (one,) = run("deferred"), run("deferred-single-pass")
    assert two.std() > 20
    assert_allclose(one, two, atol=1)


def test_opaque_layers_are_one_picture_in_either_order():
    (backwards,), (forwards,) = run("overdraw"), run("overdraw", order="front_to_back")
    assert backwards.std() > 20
    assert_array_equal(forwards, backwards)
    assert np.abs(run("overdraw", blend="alpha")[0] - backwards).mean() > 2


@pytest.mark.parametrize("pixel_format", ["rgba16Float", "astc_4x4_hdr"])
def test_a_cube_maps_storage_leaves_the_picture_alone(pixel_format):
    (shared,), (private,) = (
        run("cube-map", side=64),
        run("cube-map", side=64, storage="private", format=pixel_format),
    )
    assert shared.std() > 20
    assert_allclose(private, shared, atol=2)


def test_more_levels_spread_the_glow_further():
    (wide, radiance), (narrow, _) = run("bloom", "radiance"), run("bloom", "radiance", levels=1)
    is_dark = radiance[..., :3].max(axis=2) < 0.01
    assert np.median(wide[is_dark]) > np.median(narrow[is_dark]) + 5


def test_culling_lights_by_tile_leaves_the_picture_alone():
    (culled,), (whole,) = (run("tile-lighting", lights=64, culling=culling) for culling in (1, 0))
    assert whole.std() > 15
    assert_allclose(culled, whole, atol=1)


def test_sorted_layers_are_one_picture_in_any_order():
    (first,), (second,) = (run("transparency", panes=4, first=first) for first in (0, 2))
    assert first.std() > 20
    assert_array_equal(first, second)


def test_culling_meshlets_leaves_the_picture_alone():
    (culled,), (whole,) = (run("meshlets", side=6, culling=culling) for culling in (True, False))
    assert whole.std() > 20
    assert_array_equal(culled, whole)


def test_the_sun_casts_shadows():
    # The one texel of the smallest map is too coarse to hold the columns' shadows.
    (shadowed, depths), (coarse,) = (
        run("forward-shadow", "shadow_map", shadow_size=256),
        run("forward-shadow", shadow_size=1),
    )
    assert 0.05 < (depths < 1).mean() < 0.5
    assert ((coarse - shadowed).min(axis=2) > 30).mean() > 0.02
