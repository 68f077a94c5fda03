"""What only a render pass shows: quads, helper lanes, and attachments' load and store actions."""

import numpy as np
import pytest

from scenarios.files.chips import load_chip
from sim.execute import execute, profile_of
from sim.trace import Statistic
from tests.support import workload_of
from tests.textures.bench import counted

SIZE = [40, 24]
VERTEX = """vertex float4 cover(uint i [[vertex_id]]) {
    return float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0.25, 1);
}
"""


def rendered(fragment, textures, *encoders):
    workload = workload_of(VERTEX + fragment, {}, list(encoders), textures=textures)
    return execute(workload, keep=textures, profile=profile_of(workload, load_chip("m3")))


def draw(**more):
    return {"vertex": "cover", "fragment": "shade", "vertices": 3, **more}


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("t.calculate_unclamped_lod(s, p.xy * float2(1, 0.25) / 256)", -2),
        ("t.calculate_clamped_lod(s, p.xy / 256)", 0),
        ("t.calculate_clamped_lod(s, p.yx * float2(3, 6) / 64)", np.log2(6)),
        ("t.calculate_clamped_lod(s, p.xy * 100)", 6),
        ("t.sample(s, (p.xy + 0.5) / 32).r", 0.5),
        ("t.sample(s, (p.xy - 0.5) / 32 + 1. / 128, bias(-0.75)).r", 0.875),
        ("t.sample(s, (p.xy - 0.5) / 32 + 1. / 128, level(0)).r", 1),
    ],
)
def test_the_level_of_detail_comes_from_the_quad(call, expected):
    fragment = f"""fragment float shade(float4 p [[position]], texture2d<float> t) {{
        constexpr sampler s(filter::linear, mip_filter::linear, address::repeat);
        return {call};
    }}"""
    stripes = np.tile(np.float32([1, 0]), (64, 32))
    textures = {
        "t": {"values": stripes, "format": "r32Float", "mipmaps": True},
        "out": {"size": SIZE, "format": "r32Float"},
    }
    out = rendered(
        fragment, textures, {"render": "r", "color": [{"texture": "out"}], "draws": [draw(bind={"t": "t"})]}
    )
    np.testing.assert_allclose(out.outputs["out"], expected, atol=1 / 256)


def test_helper_lanes_and_discarded_ones_write_nothing():
    fragment = """fragment float4 shade(float4 p [[position]], texture2d<uint, access::write> t) {
        if (p.x < 2 && p.y < 2) discard_fragment();
        t.write(uint4(1), uint2(p.xy));
        return dfdx(p);
    }"""
    textures = {"t": {"size": SIZE, "format": "r8Uint"}, "out": {"size": SIZE, "format": "rgba8Unorm"}}
    draws = [draw(bind={"t": "t"}, scissor=[1, 1, 4, 2])]
    outputs = rendered(
        fragment, textures, {"render": "r", "color": [{"texture": "out"}], "draws": draws}
    ).outputs
    expected = np.zeros((24, 40, 1), np.uint8)
    expected[1:3, 1:5], expected[1, 1] = 1, 0
    np.testing.assert_array_equal(outputs["t"], expected)


@pytest.mark.parametrize("name", ["r8Unorm", "b5g6r5Unorm", "bgra8Unorm_srgb", "rg11b10Float", "rgba32Float"])
def test_a_load_and_a_store_change_nothing(name):
    values = np.random.default_rng(1).random((24, 40, 4), np.float32)
    textures = {each: {"values": values, "format": name} for each in ("moved", "still")}
    outputs = rendered(
        "", textures, {"render": "r", "color": [{"texture": "moved", "load": "load"}], "draws": []}
    ).outputs
    assert outputs["still"].any()
    np.testing.assert_array_equal(outputs["moved"], outputs["still"])


@pytest.mark.parametrize(
    ("options", "loaded_bytes", "stored_bytes"),
    [
        ({}, 16 * (1024 + 8), 16 * (128 + 8)),
        ({"storage": "shared"}, 16 * 1024, 16 * 1024),
    ],
)
def test_a_store_brings_the_compressed_size_up_to_date(options, loaded_bytes, stored_bytes):
    fragment = "fragment float4 shade() { return 0.5; }"
    textures = {
        "out": {"size": [64, 64], "format": "rgba8Unorm", "fill": "random", "storage": "private"} | options
    }
    color = [{"texture": "out", "load": "load"}]
    encoders = [
        {"render": "paint", "color": color, "draws": [draw()]},
        {"render": "again", "color": color, "draws": []},
    ]
    paint, again = (encoder.stages[-1] for encoder in rendered(fragment, textures, *encoders).trace.encoders)
    assert counted(paint, Statistic.ATTACHMENT_BYTES_LOADED) == loaded_bytes
    assert counted(paint, Statistic.ATTACHMENT_BYTES_STORED) == stored_bytes
    assert counted(again, Statistic.ATTACHMENT_BYTES_LOADED) == stored_bytes


def test_samples_of_depth_and_stencil_are_stored_and_loaded():
    fragment = """struct Out { uint mask [[sample_mask]]; };
    fragment Out shade() { return {0b0110}; }"""
    textures = {"z": {"size": SIZE, "format": "depth32Float_stencil8", "samples": 4}}
    state = {"depth_write": True, "stencil": {"depth_stencil_pass": "replace"}, "stencil_reference": 7}
    cleared, loaded = {"texture": "z", "clear": 1}, {"texture": "z", "load": "load"}
    first = {"render": "first", "depth": cleared, "stencil": cleared, "draws": [draw(**state)]}
    second = {"render": "second", "depth": loaded, "stencil": loaded, "draws": []}
    contents = rendered(fragment, textures, first, second).outputs["z"]
    assert (contents.transpose(1, 2, 0, 3) == [(1, 1), (0.25, 7), (0.25, 7), (1, 1)]).all()
