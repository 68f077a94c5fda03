"""Reads, writes and queries, and the traffic and work that texture operations record."""

from dataclasses import replace

import numpy as np
import pytest

from scenarios.model.formats import FORMATS
from scenarios.model.metal import Filter, MipFilter, TextureType, TextureUsage
from scenarios.model.state import Sampler
from sim.trace import Access, Statistic
from tests.textures.bench import blocks, counted, memory_of, run, tallied, texture

PLAIN = TextureUsage.SHADER_READ | TextureUsage.SHADER_WRITE
TRILINEAR = Sampler(Filter.LINEAR, Filter.LINEAR, MipFilter.LINEAR)
# x, y, slice, level: in range for a texture of 6x4x4 with two levels, and then not.
PLACES = [(5, 3, 3, 0), (2, 1, 1, 1), (6, 0, 0, 0), (0, 4, 0, 0), (0, 0, 4, 0), (3, 0, 0, 1), (0, 0, 0, 2)]
PLACES += [(-1, 0, 0, 0), (0, -1, 0, 0), (0, 0, -1, 0), (0, 0, 0, -1), (0, 0, 0, 32), (2**31, 2**31, 0, 0)]


@pytest.mark.parametrize(
    ("kind", "name", "place"),
    [(TextureType.TYPE_2D_ARRAY, "2d_array", "p.xy, p.z, p.w"), (TextureType.TYPE_3D, "3d", "p.xyz, p.w")],
)
def test_out_of_range_reads_give_zero_and_writes_are_dropped(kind, name, place):
    source = f"""kernel void k(texture{name}<float, access::read_write> t, device const uint4* places,
                               device float4* out, uint i [[thread_position_in_grid]]) {{
        uint4 p = places[i];
        out[i] = t.read({place});
        t.write(float4(9), {place});
    }}"""
    out, places = np.full((len(PLACES), 4), -1, np.float32), np.array(PLACES).astype(np.uint32)
    described = texture("r32Float", np.ones((4, 4, 6, 1)), kind=kind, levels=2, usage=PLAIN)
    memory = memory_of(described, buffers=[places, out])
    run(source, memory, [memory.textures.whole(0), 0, 1], [len(PLACES)])
    assert out.tolist() == [[1, 0, 0, 1]] * 2 + [[0, 0, 0, 1]] * (len(PLACES) - 2)
    changed = [np.argwhere(memory.textures.contents(0, level) != 1).tolist() for level in range(2)]
    assert changed == [[[3, 3, 5, 0]], [[1, 1, 2, 0]]]


@pytest.mark.parametrize(("name", "channels", "alpha"), [("rg8Unorm", 2, 1), ("rgba8Unorm", 4, 0)])
def test_alpha_out_of_range_is_one_only_if_the_format_has_none(name, channels, alpha):
    source = "kernel void k(texture2d<float> t, device float4* out) { *out = t.read(uint2(9)); }"
    out = np.full(4, -1, np.float32)
    memory = memory_of(texture(name, np.ones((1, 2, 2, channels))), buffers=[out])
    run(source, memory, [memory.textures.whole(0), 0], [1])
    assert out.tolist() == [0, 0, 0, alpha]


def test_each_sample_is_read_on_its_own():
    source = """kernel void k(texture2d_ms<uint> t, device uint* out,
                              uint i [[thread_position_in_grid]]) {
        out[i] = t.read(uint2(2, 1), i).r + 100 * t.get_num_samples();
    }"""
    out = np.zeros(5, np.uint32)
    memory = memory_of(
        texture("r8Uint", size=(3, 2), kind=TextureType.TYPE_2D_MULTISAMPLE, samples=4), buffers=[out]
    )
    view = memory.textures.whole(0)
    memory.textures.texels(view)[0, :, 1, 2, 0] = [1, 2, 3, 4]
    run(source, memory, [view, 0], [5])
    assert out.tolist() == [401, 402, 403, 404, 400]


def test_a_texture_buffer_is_linear_and_may_be_long():
    source = """kernel void k(texture_buffer<uint, access::write> t, uint i [[thread_position_in_grid]]) {
        t.write(uint4(i + 1), 100000 + i);
    }"""
    memory = memory_of(texture("r32Uint", size=(200_000, 1), kind=TextureType.TEXTURE_BUFFER, usage=PLAIN))
    stage = run(source, memory, [memory.textures.whole(0)], [32])
    assert memory.textures.contents(0)[0, 99_999:100_033, 0].tolist() == [*range(33), 0]
    assert blocks(stage, 0, Access.EMIT) == [6250, 6251]


def test_queries_see_the_view():
    source = """kernel void k(texturecube_array<float> t, device uint4* out,
                              uint i [[thread_position_in_grid]]) {
        out[i] = uint4(t.get_width(i), t.get_height(i), t.get_array_size(), t.get_num_mip_levels());
    }"""
    out = np.zeros((3, 4), np.uint32)
    memory = memory_of(
        texture("r8Unorm", size=(20, 20), kind=TextureType.CUBE_ARRAY, slices=18, levels=5), buffers=[out]
    )
    run(source, memory, [replace(memory.textures.whole(0), first_level=2, levels=2, slices=12), 0], [3])
    assert out.tolist() == [[5, 5, 2, 2], [2, 2, 2, 2], [0, 0, 2, 2]]


def test_a_view_reads_the_same_bits_in_its_own_format():
    source = "kernel void k(texture2d<uint> t, device uint* out) { out[0] = t.read(uint2(0)).r; }"
    out = np.zeros(1, np.uint32)
    memory = memory_of(texture("rgba8Unorm", np.uint8([[[1, 2, 3, 4]]])), buffers=[out])
    run(source, memory, [replace(memory.textures.whole(0), format=FORMATS["r32Uint"]), 0], [1])
    assert out[0] == 0x04030201


def morton(x, y, page_width, page_height, pages_across):
    x_in, y_in = x % page_width, y % page_height
    within = sum((x_in >> bit & 1) << 2 * bit | (y_in >> bit & 1) << 2 * bit + 1 for bit in range(8))
    return (y // page_height * pages_across + x // page_width) * page_width * page_height + within


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("r8Unorm", (128, 128)),
        ("rg8Unorm", (128, 64)),
        ("rgba8Unorm", (64, 64)),
        ("rgba16Float", (64, 32)),
        ("rgba32Float", (32, 32)),
        ("bc1_rgba", (64, 32)),
        ("astc_6x5_ldr", (32, 32)),
        ("astc_12x10_ldr", (32, 32)),
    ],
)
def test_a_bilinear_sample_touches_its_texels_blocks_in_morton_order_once_each(name, page):
    source = """kernel void k(texture2d<float> t, device float4* data, uint i [[thread_position_in_grid]]) {
        constexpr sampler s(filter::linear, coord::pixel);
        data[i] = t.sample(s, data[i].xy);
    }"""
    pixel_format, random = FORMATS[name], np.random.default_rng(1)
    corners = np.vstack([random.integers(1, 2000, (16, 2)), random.integers(1910, 1930, (16, 2))])
    memory = memory_of(
        texture(name, size=(2000, 2000), usage=PLAIN), buffers=[np.tile(corners, 2).astype("f4")]
    )
    stage = run(source, memory, [memory.textures.whole(0), 0], [32])
    texels = (corners[:, None] - [(0, 0), (0, 1), (1, 0), (1, 1)]).reshape(-1, 2)
    x, y = (texels // (pixel_format.block_width, pixel_format.block_height)).T
    pages_across = -(-2000 // (page[0] * pixel_format.block_width))
    expected = morton(x, y, *page, pages_across) * pixel_format.block_bytes // 64
    assert blocks(stage, 1, Access.TEXTURE) == sorted(set(expected.tolist()))


@pytest.mark.parametrize("name", ["r8Unorm", "rgba16Float", "astc_5x4_ldr"])
def test_levels_and_slices_do_not_overlap_and_lie_within_the_texture(name):
    source = """kernel void k(texture2d_array<float> t, device float* out,
                              uint3 at [[thread_position_in_grid]]) {
        out[0] = t.read(at.xy, 0).r;
    }"""
    described = texture(name, size=(150, 37), kind=TextureType.TYPE_2D_ARRAY, slices=2, levels=8, usage=PLAIN)
    memory, found = memory_of(described, buffers=[np.zeros(1, "f4")]), []
    for level, first_slice in np.ndindex(8, 2):
        view = replace(
            memory.textures.whole(0), first_level=level, levels=1, first_slice=first_slice, slices=1
        )
        found += set(blocks(run(source, memory, [view, 0], [150, 37], (8, 4, 1)), 1, Access.TEXTURE))
    assert len(found) == len(set(found))
    assert max(found) == memory.textures.size_bytes(0) // 64 - 1


def work_of(described, call, sampler=TRILINEAR, name="2d", threads=32):
    source = (
        f"""kernel void k(texture{name}<float> t, sampler s, device float4* out) {{ out[0] = t.{call}; }}"""
    )
    memory = memory_of(described, buffers=[np.zeros(4, "f4")])
    return run(
        source.replace("0.3", "out[0].x + 0.3"), memory, [memory.textures.whole(0), sampler, 0], [threads]
    )


@pytest.mark.parametrize(
    ("call", "anisotropy", "passes"),
    [
        ("sample(s, float2(0.3))", 1, 1),
        ("sample(s, float2(0.3), level(1))", 1, 1),
        ("sample(s, float2(0.3), level(1.5))", 1, 2),
        ("gather(s, float2(0.3))", 1, 1),
        ("sample(s, float2(0.3), gradient2d(float2(12. / 64, 0), float2(0, 3. / 64)))", 16, 8),
        ("sample(s, float2(0.3), gradient2d(float2(12. / 64, 0), float2(0, 3. / 64)))", 2, 4),
        ("sample(s, float2(0.3), gradient2d(float2(1. / 64, 0), float2(0, 1. / 640)))", 16, 1),
    ],
)
def test_passes_for_each_quad(call, anisotropy, passes):
    sampler = replace(TRILINEAR, max_anisotropy=anisotropy)
    stage = work_of(texture("rgba8Unorm", size=(64, 64), levels=7), call, sampler, threads=9)
    assert tallied(stage, "texture_passes") == 3 * passes
    assert counted(stage, Statistic.MIP_LINEAR_SAMPLES) == 9 * (passes > 1)
    assert counted(stage, Statistic.ANISOTROPIC_TAPS) == 9 * (passes // 2 if passes > 2 else 0)


def test_a_volume_takes_twice_the_passes():
    volume = texture("rgba8Unorm", size=(8, 8, 8), kind=TextureType.TYPE_3D, levels=4)
    assert (
        tallied(work_of(volume, "sample(s, float3(0.3), level(0.5))", name="3d"), "texture_passes") == 8 * 4
    )


@pytest.mark.parametrize(
    ("name", "passes", "quads"),
    [("rg11b10Float", [8, 0, 0], 8), ("rgba16Float", [0, 8, 0], 16), ("rgba32Float", [0, 0, 8], 32)],
)
def test_wide_texels_are_tallied_apart(name, passes, quads):
    stage = work_of(texture(name, size=(8, 8)), "sample(s, float2(0.3)) + t.read(uint2(1))")
    assert [tallied(stage, f"texture_passes{width}") for width in ("", "_64", "_128")] == passes
    assert tallied(stage, "texture_read_quads") == quads
