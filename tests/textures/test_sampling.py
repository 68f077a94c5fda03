from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest

from scenarios.model.metal import AddressMode, BorderColor, CompareFunction, Filter, MipFilter, TextureType
from scenarios.model.state import Sampler
from tests.textures import twin
from tests.textures.bench import memory_of, run, texture

COUNT = 200  # the last SIMD group is partial
TOLERANCE = 0.008  # weights have eight bits, and texels are between 0 and 1
BILINEAR = Sampler(Filter.LINEAR, Filter.LINEAR)
TRILINEAR = replace(BILINEAR, mip_filter=MipFilter.LINEAR)


def noise(*shape):
    return np.random.default_rng(1).random(shape, np.float32)


def inputs(low=-1.5, high=2.5):
    """[thread, (p, a, b), component]: a place, and two more vectors for the call's other arguments."""
    return np.random.default_rng(2).uniform(low, high, (COUNT, 3, 4)).astype(np.float32)


def look_up(kind, call, described, sampler, given, dtype=np.float32, **view):
    """Gives each thread's result, and the texture's levels."""
    source = f"""kernel void k({kind} t, sampler s, device const float4* given, device uint4* out,
                               uint i [[thread_position_in_grid]]) {{
        float4 p = given[3 * i], a = given[3 * i + 1], b = given[3 * i + 2];
        out[i] = as_type<uint4>({call});
    }}"""
    out = np.zeros((len(given), 4), dtype)
    memory = memory_of(described, buffers=[given, out])
    run(source, memory, [replace(memory.textures.whole(0), **view), sampler, 0, 1], [len(given)])
    return out, [memory.textures.contents(0, level) for level in range(described.levels)]


def addressed(sampler, mode):
    return replace(sampler, s_address=mode, t_address=mode, r_address=mode)


def sampled(levels, place, detail, sampler, **options):
    return twin.filter_levels(
        levels,
        detail,
        sampler,
        lambda image, linear: twin.filter_image(image, place, sampler, linear, **options),
    )


@pytest.mark.parametrize("mode", AddressMode)
@pytest.mark.parametrize("sampler", [Sampler(), BILINEAR], ids=["nearest", "linear"])
@pytest.mark.parametrize(
    ("kind", "shape", "call"),
    [
        (TextureType.TYPE_1D, (1, 1, 7), "t.sample(s, p.x)"),
        (TextureType.TYPE_2D, (1, 5, 12), "t.sample(s, p.xy)"),
        (TextureType.TYPE_3D, (3, 5, 6), "t.sample(s, p.xyz)"),
    ],
)
def test_filters_and_address_modes(kind, shape, call, sampler, mode):
    axes, given, image = int(kind.name[-2]), inputs(), noise(*shape, 4)
    sampler = replace(addressed(sampler, mode), border_color=BorderColor.OPAQUE_BLACK)
    out, _ = look_up(f"texture{axes}d<float>", call, texture("rgba32Float", image, kind=kind), sampler, given)
    levels = [image.reshape(image.shape[3 - axes :])]
    expected = [sampled(levels, p[:axes], 0, sampler) for p, _, _ in given]
    np.testing.assert_allclose(out, expected, atol=TOLERANCE)


def test_each_axis_has_its_own_address_mode_and_offset():
    modes = {"s_address": AddressMode.REPEAT, "t_address": AddressMode.MIRROR_REPEAT}
    sampler, given = replace(BILINEAR, **modes, r_address=AddressMode.CLAMP_TO_ZERO), inputs(-0.5, 1.5)
    volume = texture("rgba32Float", noise(6, 5, 7, 4), kind=TextureType.TYPE_3D)
    out, levels = look_up("texture3d<float>", "t.sample(s, p.xyz, int3(-8, 7, 1))", volume, sampler, given)
    expected = [sampled(levels, p[:3], 0, sampler, offset=np.array([-8, 7, 1])) for p, _, _ in given]
    np.testing.assert_allclose(out, expected, atol=TOLERANCE)


def test_pixel_coordinates():
    sampler, given = replace(BILINEAR, normalized_coordinates=False), inputs(-2, 14)
    described = texture("rgba32Float", noise(9, 12, 4))
    out, levels = look_up("texture2d<float>", "t.sample(s, p.xy)", described, sampler, given)
    np.testing.assert_allclose(out, [sampled(levels, p[:2], 0, sampler) for p, _, _ in given], atol=TOLERANCE)


def test_a_texel_centre_is_exact_even_beside_an_infinity():
    image = noise(4, 50, 4)
    image[:, ::2] = np.inf
    given = inputs()
    given[:, 0, :2] = (np.indices((4, 50)).reshape(2, -1)[::-1].T + 0.5) / (50, 4)
    out, _ = look_up("texture2d<float>", "t.sample(s, p.xy)", texture("rgba32Float", image), BILINEAR, given)
    np.testing.assert_array_equal(out, image.reshape(-1, 4))


@pytest.mark.parametrize(("minify", "magnify", "mip"), list(product(Filter, Filter, MipFilter)))
@pytest.mark.parametrize("limits", [{}, {"lod_min_clamp": 0.75, "lod_max_clamp": 2.25}])
def test_explicit_levels(minify, magnify, mip, limits):
    sampler, given = addressed(Sampler(minify, magnify, mip, **limits), AddressMode.REPEAT), inputs()
    given[:, 1, 0] = np.arange(COUNT) / 32 - 1
    described = texture("rgba32Float", noise(11, 20, 4), levels=5)
    out, levels = look_up("texture2d<float>", "t.sample(s, p.xy, level(a.x))", described, sampler, given)
    expected = [sampled(levels, p[:2], a[0], sampler) for p, a, _ in given]
    np.testing.assert_allclose(out, expected, atol=TOLERANCE)


@pytest.mark.parametrize("anisotropy", [1, 4, 16])
def test_gradients_and_anisotropy(anisotropy):
    sampler, given = (
        replace(addressed(TRILINEAR, AddressMode.REPEAT), max_anisotropy=anisotropy),
        inputs(-1, 1),
    )
    given[:, 1:] *= 2 ** np.random.default_rng(3).uniform(-7, 0, (COUNT, 2, 1))
    described, call = (
        texture("rgba32Float", noise(32, 64, 4), levels=7),
        "t.sample(s, p.xy, gradient2d(a.xy, b.xy))",
    )
    out, levels = look_up("texture2d<float>", call, described, sampler, given)
    for found, (p, a, b) in zip(out, given[..., :2], strict=True):
        detail, taps = twin.footprint((64, 32), a, b, sampler)
        expected = np.mean([sampled(levels, p + tap, detail, sampler) for tap in taps], axis=0)
        np.testing.assert_allclose(found, expected, atol=TOLERANCE)


def test_a_volume_has_gradients_in_depth_and_a_least_level():
    given, volume = (
        inputs(0, 1),
        texture("rgba32Float", noise(16, 4, 8, 4), kind=TextureType.TYPE_3D, levels=5),
    )
    given[:, 1:] **= 4
    call = "t.sample(s, p.xyz, gradient3d(a.xyz, b.xyz), min_lod_clamp(1.5))"
    out, levels = look_up("texture3d<float>", call, volume, TRILINEAR, given)
    details = [max(twin.footprint((8, 4, 16), a, b, TRILINEAR)[0], 1.5) for _, a, b in given[..., :3]]
    expected = [
        sampled(levels, p, detail, TRILINEAR) for p, detail in zip(given[:, 0, :3], details, strict=True)
    ]
    np.testing.assert_allclose(out, expected, atol=TOLERANCE)


def test_a_view_starts_at_its_own_level_and_slice_and_clamps_the_layer():
    given, array = (
        inputs(0, 4),
        texture("rgba32Float", noise(5, 8, 8, 4), kind=TextureType.TYPE_2D_ARRAY, levels=4),
    )
    call, view = (
        "t.sample(s, p.xy / 4, uint(p.z), level(a.x))",
        {"first_level": 1, "levels": 2, "first_slice": 2},
    )
    out, levels = look_up("texture2d_array<float>", call, array, TRILINEAR, given, slices=2, **view)
    expected = [
        sampled([level[min(2 + int(p[2]), 3)] for level in levels[1:3]], p[:2] / 4, a[0], TRILINEAR)
        for p, a, _ in given
    ]
    np.testing.assert_allclose(out, expected, atol=TOLERANCE)


def sampled_cube(levels, direction, detail, sampler):
    face, place = twin.project(direction)
    return twin.filter_levels(
        levels, detail, sampler, lambda faces, linear: twin.filter_cube(faces, face, place, linear)
    )


@pytest.mark.parametrize(
    "sampler", [Sampler(mip_filter=MipFilter.NEAREST), TRILINEAR], ids=["nearest", "linear"]
)
def test_cubes_are_seamless_down_to_one_texel(sampler):
    given, cubes = (
        inputs(-1, 1),
        texture("rgba32Float", noise(12, 6, 6, 4), kind=TextureType.CUBE_ARRAY, levels=3),
    )
    given[:, 1, 0] = np.arange(COUNT) / 64 - 1
    out, levels = look_up(
        "texturecube_array<float>", "t.sample(s, p.xyz, 1, level(a.x))", cubes, sampler, given
    )
    expected = [sampled_cube([level[6:] for level in levels], p[:3], a[0], sampler) for p, a, _ in given]
    np.testing.assert_allclose(out, expected, atol=TOLERANCE)


def test_a_cubes_gradients_are_projected_onto_its_face():
    given, cube = inputs(-1, 1), texture("rgba32Float", noise(6, 16, 16, 4), kind=TextureType.CUBE, levels=5)
    given[:, 1:] /= 4
    call = "t.sample(s, p.xyz, gradientcube(a.xyz, b.xyz))"
    out, levels = look_up("texturecube<float>", call, cube, TRILINEAR, given)
    for found, (p, a, b) in zip(out, given[..., :3].astype(float), strict=True):
        face, place = twin.project(p)
        gradients = [(twin.project(p + 1e-7 * step, face)[1] - place) / 1e-7 for step in (a, b)]
        detail, _ = twin.footprint(16, *gradients, TRILINEAR)
        np.testing.assert_allclose(found, sampled_cube(levels, p, detail, TRILINEAR), atol=TOLERANCE)


def gathered(image, place, sampler, offset=0):
    x, y = np.floor(place * image.shape[1::-1] - 0.5).astype(int) + offset
    return np.array(
        [twin.texel(image, at, sampler) for at in ((x, y + 1), (x + 1, y + 1), (x + 1, y), (x, y))]
    )


def off_the_edges(given, size):
    """Rounding to eight bits may move a place that is very near a texel's centre across it."""
    given[:, 0, :2] = (np.floor(given[:, 0, :2] * size * 8) + 0.5) / 8 / size
    return given


@pytest.mark.parametrize(
    ("name", "scalar", "dtype"), [("rgba32Float", "float", "f4"), ("rgba16Sint", "int", "i4")]
)
def test_gather(name, scalar, dtype):
    sampler, given = addressed(Sampler(), AddressMode.REPEAT), off_the_edges(inputs(), (7, 5))
    described = texture(name, (noise(5, 7, 4) * 2000 - 1000).astype(dtype))
    call = "t.gather(s, p.xy, int2(1, -2), component::z)"
    out, levels = look_up(f"texture2d<{scalar}>", call, described, sampler, given, dtype)
    np.testing.assert_array_equal(
        out, [gathered(levels[0], p[:2], sampler, (1, -2))[:, 2] for p, _, _ in given]
    )


COMPARISONS = dict(
    zip(
        CompareFunction,
        [
            lambda a, b: np.zeros_like(b),
            *(np.less, np.equal, np.less_equal, np.greater, np.not_equal, np.greater_equal),
            lambda a, b: np.ones_like(b),
        ],
        strict=True,
    )
)


@pytest.mark.parametrize("function", CompareFunction)
def test_depth_comparisons_are_filtered_and_gathered(function):
    border = {"border_color": BorderColor.OPAQUE_WHITE, "compare": function}
    sampler = replace(addressed(BILINEAR, AddressMode.CLAMP_TO_BORDER_COLOR), **border)
    given, depth = off_the_edges(inputs(-0.2, 1.2), (7, 5)), np.rint(noise(5, 7, 1) * 4) / 4
    given[:, 1] = np.rint(given[:, 1] * 4) / 4
    run_call = partial(
        look_up, "depth2d<float>", described=texture("depth32Float", depth), sampler=sampler, given=given
    )
    filtered, _ = run_call("float4(t.sample_compare(s, p.xy, a.x))")
    fours, _ = run_call("t.gather_compare(s, p.xy, a.x)")
    for one, four, (p, a, _) in zip(filtered[:, 0], fours, given, strict=True):
        passes = partial(COMPARISONS[function], a[0])
        assert one == pytest.approx(sampled([depth], p[:2], 0, sampler, convert=passes)[0], abs=TOLERANCE)
        assert four.tolist() == passes(gathered(depth, p[:2], sampler)[:, 0]).tolist()


def test_srgb_is_filtered_in_linear_light():
    given, image = inputs(0, 1), (noise(6, 6, 4) * 256).astype(np.uint8)
    out, _ = look_up(
        "texture2d<float>", "t.sample(s, p.xy)", texture("bgra8Unorm_srgb", image), BILINEAR, given
    )
    linear = np.dstack([twin.to_linear(image[..., :3] / 255), image[..., 3] / 255])
    np.testing.assert_allclose(
        out, [sampled([linear], p[:2], 0, BILINEAR) for p, _, _ in given], atol=TOLERANCE
    )


def test_the_border_of_a_format_without_alpha_is_opaque():
    sampler = addressed(BILINEAR, AddressMode.CLAMP_TO_ZERO)
    out, _ = look_up(
        "texture2d<float>", "t.sample(s, p.xy)", texture("rg8Unorm", noise(4, 4, 2)), sampler, inputs(2, 3)
    )
    assert (out == [0, 0, 0, 1]).all()


@pytest.mark.parametrize("mode", AddressMode)
@pytest.mark.parametrize(
    ("kind", "shape", "name", "call"),
    [
        (
            TextureType.TYPE_2D_ARRAY,
            (2, 5, 9),
            "2d_array",
            "p.xy, as_type<uint>(p.z), gradient2d(a.xy, b.xy)",
        ),
        (TextureType.TYPE_3D, (3, 5, 9), "3d", "p.xyz, level(a.x)"),
        (TextureType.CUBE, (6, 9, 9), "cube", "p.xyz, gradientcube(a.xyz, b.xyz)"),
    ],
)
def test_wild_coordinates_give_only_the_textures_own_values(kind, shape, name, call, mode):
    wild = np.array([np.nan, np.inf, -np.inf, 3e38, -3e38, 2**31, -(2**24), 1e-45, 0, 1, 0.3], np.float32)
    given = np.random.default_rng(4).choice(wild, (2000, 3, 4))
    sampler = replace(addressed(TRILINEAR, mode), max_anisotropy=16)
    described = texture("rgba32Float", np.full((*shape, 4), 7, np.float32), kind=kind, levels=4)
    out, _ = look_up(f"texture{name}<float>", f"t.sample(s, {call})", described, sampler, given)
    assert out.max() == pytest.approx(7)
    assert out.min() >= (0 if mode >= AddressMode.CLAMP_TO_ZERO else 6.999)


def test_lanes_may_choose_different_textures_and_samplers():
    source = """kernel void k(texture2d<float> a, texture2d<float> b, texture2d<float> none,
                              device float* out, uint i [[thread_position_in_grid]]) {
        constexpr sampler edge(address::clamp_to_edge), around(address::repeat);
        texture2d<float> t = i % 3 == 0 ? a : i % 3 == 1 ? b : none;
        out[i] = t.sample(i & 1 ? around : edge, float2(1.25, 0.5)).r + 100 * is_null_texture(t);
    }"""
    pair, out = np.array([[[1], [2]]], np.float32), np.zeros(6, np.float32)
    memory = memory_of(texture("r32Float", pair), texture("r16Float", 10 * pair), buffers=[out])
    run(source, memory, [memory.textures.whole(0), memory.textures.whole(1), None, 0], [6])
    assert out.tolist() == [2, 10, 100, 1, 20, 100]
