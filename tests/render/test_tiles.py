"""Tile sizes, load and store actions, the parameter buffer, and what is recorded for replay."""

import numpy as np
import pytest

from scenarios.files.chips import load_chip
from sim.errors import ExecutionError, MetalLimitError
from sim.trace import StageKind
from tests.render.drawing import DEPTH_TEST, PIXELS, RED, box, draw, layer, render, run, scatter, texture


def cleared(formats, samples, **options):
    textures = {f"t{index}": texture(form, samples=samples) for index, form in enumerate(formats)}
    return run(textures, [{"render": "fat", "color": list(textures)}], **options)


@pytest.mark.parametrize(
    ("formats", "samples", "tile_pixels", "pixel_bytes"),
    [
        (["r8Unorm"], 1, 32 * 32, 8),
        (["rgba8Unorm"], 2, 32 * 32, 16),
        (["rgba8Unorm"], 4, 32 * 16, 32),
        (["rgba16Float"] * 3, 1, 32 * 32, 24),
        (["rgba16Float"] * 4, 1, 32 * 16, 32),
        (["rgba16Float"] * 7, 1, 32 * 16, 56),
        (["rgba16Float"] * 8, 1, 16 * 16, 64),
        (["rgba32Float"] * 8, 1, 16 * 16, 128),
    ],
)
def test_tile_size_follows_the_bytes_of_a_pixel(formats, samples, tile_pixels, pixel_bytes):
    picture = cleared(formats, samples)
    assert picture.total("tiles") == len(picture.stages[1].recording.workgroups) == PIXELS // tile_pixels
    assert picture.stages[1].tile_bytes == tile_pixels * pixel_bytes


def test_a_tile_that_cannot_fit_is_refused():
    with pytest.raises(MetalLimitError, match=r"'fat' take 128 bytes a pixel.*32,768 bytes.*has 16,384"):
        cleared(["rgba32Float"] * 8, 1, chip=load_chip("m3", {"tile_memory_kib": 16}))


@pytest.mark.parametrize("tile", [(32, 16), (16, 16)])
def test_the_picture_does_not_depend_on_the_tile(tile):
    draws = [draw(*scatter(50, seed=0), **DEPTH_TEST), draw(*scatter(20, seed=1), blend="alpha")]
    usual, other = render(draws, (75, 43)), render(draws, (75, 43), tile=tile)
    np.testing.assert_allclose(other.color, usual.color, atol=1e-4)
    assert other.shaded == usual.shaded


@pytest.mark.parametrize(("load", "outside"), [("load", 51), ("clear", 255), ("dontCare", 0)])
@pytest.mark.parametrize("store", ["store", "dontCare"])
def test_load_and_store_actions(load, outside, store):
    attachment = {"texture": "c", "load": load, "store": store, "clear": [1, 1, 1, 1]}
    textures = {"c": texture("rgba8Unorm", fill=0.2, allow_gpu_optimized_contents=False)}
    picture = run(textures, [{"render": "r", "color": [attachment], "draws": [box(0, 0, 1, 1, color=RED)]}])
    assert picture.c[0, :2, 1].tolist() == ([0, outside] if store == "store" else [51, 51])
    assert picture.each("attachment_bytes_loaded") == [0, 4 * PIXELS * (load == "load")]
    assert picture.each("attachment_bytes_stored") == [0, 4 * PIXELS * (store == "store")]
    assert picture.total("pixels_stored") == PIXELS * (store == "store")


def memoryless_pass(draws, **options):
    textures = {
        "samples": texture("rgba8Unorm", samples=4, storage="memoryless"),
        "z": texture("depth32Float", samples=4, storage="memoryless"),
        "c": texture("rgba8Unorm", allow_gpu_optimized_contents=False),
    }
    color = {"texture": "samples", "resolve": "c"}
    return run(textures, [{"render": "r", "color": [color], "depth": "z", "draws": draws}], **options)


def test_memoryless_attachments_move_only_their_resolve():
    picture = memoryless_pass([layer(**DEPTH_TEST)])
    assert (picture.c == 255).all()
    assert (picture.total("attachment_bytes_loaded"), picture.total("attachment_bytes_stored")) == (
        0,
        4 * PIXELS,
    )
    assert picture.total("pixels_resolved") == PIXELS


def test_memoryless_attachments_cannot_outlast_an_overflow():
    with pytest.raises(
        ExecutionError, match=r"'r' overflows the parameter buffer.*'samples', which is memoryless"
    ):
        memoryless_pass([draw(*scatter(500, seed=0))], parameter_bytes=10_000)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("color", ["rgba8Unorm_srgb", "rgba16Float"])
def test_partial_renders_give_the_same_picture_and_move_more(color, samples):
    counting = {"stencil": {"depth_stencil_pass": "incrementWrap"}}
    draws = [
        draw(*scatter(400, seed=0), **DEPTH_TEST, **counting),
        draw(
            *scatter(50, seed=1), blend="alpha", depth_compare="less", instances=3, primitive="triangleStrip"
        ),
    ]
    whole, parts = (
        render(draws, samples=samples, color=color, parameter_bytes=size) for size in (None, 20_000)
    )
    for name in ("color", "depth", "stencil"):
        np.testing.assert_array_equal(getattr(parts, name), getattr(whole, name))
    overflows = parts.total("partial_renders")
    assert (whole.total("partial_renders"), whole.total("attachment_bytes_loaded")) == (0, 0)
    assert 2 <= overflows <= whole.total("parameter_bytes") // 20_000
    assert [stage.kind for stage in parts.stages] == [StageKind.VERTEX, StageKind.FRAGMENT] * (overflows + 1)
    assert parts.total("attachment_bytes_loaded") > 0
    for same in ("vertices", "vs_invocations", "parameter_bytes", "pixels_rasterized", "pixels_resolved"):
        assert parts.each(same) == whole.each(same)


def test_the_parameter_buffer_holds_only_what_outlives_culling():
    picture = render([box(0, 0, 8, 8), box(0, 0, 8, 8, cull="front"), layer()])
    vertex_bytes, primitive_bytes, entry_bytes = 32, 4, 4
    expected = [
        4 * vertex_bytes + 2 * (primitive_bytes + entry_bytes),
        0,
        3 * vertex_bytes + primitive_bytes + 4 * entry_bytes,
    ]
    assert picture.each("parameter_bytes")[:3] == expected
    assert picture.stages[0].recording.stretches["emitted_bytes"].tolist() == expected


def test_a_thin_triangle_is_listed_only_in_tiles_that_it_touches():
    picture = render(
        [draw([[-1, 0.9, 0, 1], [0.9, -1, 0, 1], [0.89, -1, 0, 1]])], (256, 256), color="r8Unorm"
    )
    assert picture.tally("tile_entries") == picture.tally("primitives_rasterized") == 15


def test_a_tile_has_one_stretch_for_each_draw_in_it_and_one_for_its_actions():
    recording = (
        render([layer(), layer(), box(40, 0, 48, 8, blend="alpha")], color="rgba8Unorm").stages[1].recording
    )
    tiles = [recording.stretches[first:end] for first, end in recording.workgroups.tolist()]
    assert [sorted(set(tile["command"].tolist())) for tile in tiles] == [
        [0, 1, 3],
        [0, 1, 2, 3],
        [0, 1, 3],
        [0, 1, 3],
    ]
    assert tiles[0][["command", "quads_rasterized", "simdgroups"]].tolist() == [
        (1, 256, 32),
        (0, 256, 0),
        (3, 0, 0),
    ]
    assert tiles[1]["quads_blended"].sum() == 20


def test_tiles_run_in_blocks_of_two_by_four():
    draws = [layer(scissor=[32 * (tile % 4), 32 * (tile // 4), 1, 1]) for tile in range(20)]
    commands = render(draws, (128, 160), color="r8Unorm").stages[1].recording.stretches["command"]
    assert commands[commands < 20].tolist() == [
        0,
        1,
        4,
        5,
        8,
        9,
        12,
        13,
        2,
        3,
        6,
        7,
        10,
        11,
        14,
        15,
        16,
        17,
        18,
        19,
    ]
