import numpy as np
import pytest

from scenarios.model.formats import FORMATS
from scenarios.model.metal import TextureType, TextureUsage
from tests.textures import twin
from tests.textures.bench import memory_of, run, texture

TYPES = {"float": np.float32, "int": np.int32, "uint": np.uint32}
PLAIN = [name for name, each in FORMATS.items() if each.is_color and not each.is_block_compressed]


def written_and_read(name, values):
    scalar, out = FORMATS[name].shader_type, np.zeros_like(values)
    source = f"""kernel void k(texture2d<{scalar}, access::read_write> t, device const {scalar}4* given,
                               device {scalar}4* out, uint i [[thread_position_in_grid]]) {{
        t.write(given[i], uint2(i, 0));
        t.fence();
        out[i] = t.read(uint2(i, 0));
    }}"""
    memory = memory_of(
        texture(name, size=(len(values), 1), usage=TextureUsage.UNKNOWN), buffers=[values, out]
    )
    run(source, memory, [memory.textures.whole(0), 0, 1], [len(values)])
    return out, memory.textures


@pytest.mark.parametrize("name", PLAIN)
def test_values_are_clamped_and_rounded_to_the_format(name):
    pixel_format, random = FORMATS[name], np.random.default_rng(1)
    if pixel_format.shader_type == "float":
        values = np.vstack([random.uniform(-1.2, 1.2, (200, 4)), 2 ** random.uniform(-26, 15.9, (200, 4))])
    else:
        values = random.integers(-(2**31), 2**31, (400, 4)) >> random.integers(0, 32, (400, 4))
    values = values.astype(TYPES[pixel_format.shader_type])
    out, _ = written_and_read(name, values)
    is_off = ~np.isclose(out, twin.rounded(pixel_format, values), rtol=2e-7, atol=0)
    # sRGB is encoded by a table, which may round the other way very near to half a step.
    assert is_off.mean() <= (0.01 if pixel_format.is_srgb else 0.002 if "16" in name else 0)
    np.testing.assert_allclose(
        out, twin.rounded(pixel_format, values), atol=0.01 if pixel_format.is_srgb else 4e-5
    )


@pytest.mark.parametrize(
    ("name", "value", "bits"),
    [
        ("rgba8Unorm", (1, 0.2, 0, 0.4), 0x660033FF),
        ("bgra8Unorm", (1, 0.2, 0, 0.4), 0x66FF3300),
        ("rgba8Unorm_srgb", (0.5, 0, 1, 0.5), 0x80FF00BC),
        ("rg8Snorm", (-1, np.nan, 0, 0), 0x0081),
        ("a8Unorm", (0, 0, 0, 1), 0xFF),
        ("r8Unorm", (np.nan, 0, 0, 0), 0),
        ("rgb10a2Unorm", (1, 0, 0, 2 / 3), 0x800003FF),
        ("bgr10a2Unorm", (1, 0, 0, 0), 0x3FF00000),
        ("b5g6r5Unorm", (1, 0, 0, 0), 0xF800),
        ("rg11b10Float", (1, 1e9, np.inf, 0), 15 << 6 | 0x7BF << 11 | 31 << 27),
        ("rg11b10Float", (np.nan, -1, 0, 0), 31 << 6 | 1),
        ("rgb9e5Float", (1, 0.5, 0, 0), 256 | 128 << 9 | 16 << 27),
        ("rgb9e5Float", (0.9999, 0, 0, 0), 256 | 16 << 27),
    ],
)
def test_bit_layouts(name, value, bits):
    _, store = written_and_read(name, np.array([value], np.float32))
    assert int.from_bytes(store.texels(store.whole(0)).tobytes(), "little") == bits


def test_every_srgb_code_survives_being_read_and_written():
    codes = np.arange(256).repeat(4).reshape(256, 4)
    _, store = written_and_read("rgba8Unorm_srgb", twin.to_linear(codes / 255).astype(np.float32))
    assert store.contents(0)[0, :, 0].tolist() == list(range(256))


@pytest.mark.parametrize(
    ("name", "dtype", "expected"),
    [
        ("bgra8Unorm_srgb", "u1", [255, 51, 0, 255]),
        ("rg16Unorm", "u2", [65535, 13107]),
        ("r8Snorm", "i1", [127]),
        ("rgba16Float", "f2", [1, 0.2, 0, 1]),
        ("rgba8Uint", "u1", [255, 51, 0, 1]),
        ("rg11b10Float", "f4", [1, 0.19921875, 0]),
        ("depth32Float_stencil8", "f4", [1, 0]),
        ("etc2_rgb8", "u1", [255, 51, 0]),
        ("astc_6x6_hdr", "f2", [1, 0.2, 0, 1]),
    ],
)
def test_an_image_files_bytes_come_back_in_the_formats_own_type(name, dtype, expected):
    contents = memory_of(texture(name, np.tile(np.uint8([255, 51, 0]), (2, 3, 1)))).textures.contents(0)
    assert contents.dtype == dtype
    np.testing.assert_array_equal(contents, np.tile(np.array(expected, dtype), (2, 3, 1)))


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({"kind": TextureType.CUBE, "slices": 6}, (6, 4, 4, 2)),
        ({"kind": TextureType.TYPE_2D_ARRAY}, (1, 4, 4, 2)),
        ({"kind": TextureType.TYPE_3D, "size": (4, 3, 5)}, (5, 3, 4, 2)),
        ({"kind": TextureType.TYPE_2D_MULTISAMPLE, "samples": 2}, (2, 4, 4, 2)),
        ({"kind": TextureType.TYPE_2D_MULTISAMPLE_ARRAY, "slices": 3, "samples": 2}, (3, 2, 4, 4, 2)),
    ],
)
def test_contents_have_leading_axes_only_where_the_type_does(options, shape):
    assert memory_of(texture("rg8Unorm", **{"size": (4, 4)} | options)).textures.contents(0).shape == shape


@pytest.mark.parametrize(
    ("name", "bits_a_texel"),
    [("astc_4x4_ldr", 8), ("astc_8x8_hdr", 2), ("bc1_rgba", 4), ("bc7_rgbaUnorm", 8), ("pvrtc_rgb_2bpp", 2)],
)
def test_block_formats_take_their_footprint(name, bits_a_texel):
    assert memory_of(texture(name, size=(1024, 1024))).textures.size_bytes(0) == 1024**2 * bits_a_texel // 8


@pytest.mark.parametrize("name", [name for name, each in FORMATS.items() if each.encoding.name == "UNORM"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_fractions_that_are_copied_equal_those_that_are_converted(name, dtype):
    top = np.iinfo(dtype).max
    for channels in (1, 3, 4):
        image = np.random.default_rng(0).integers(0, top + 1, (8, 40, channels), dtype)
        store = memory_of(texture(name, image), texture(name, image / np.float32(top))).textures
        np.testing.assert_array_equal(store.texels(store.whole(0)), store.texels(store.whole(1)))
