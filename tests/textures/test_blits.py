from dataclasses import replace

import numpy as np
import pytest

from scenarios.model.formats import FORMATS
from scenarios.model.metal import StorageMode, TextureType, TextureUsage
from sim.execute.scripted.blits import run_blit
from sim.trace import Access
from sim.workload.arguments import BufferArgument
from sim.workload.passes import BufferRange, Copy, Fill, GenerateMipmaps, OptimizeForGpuAccess, TextureRegion
from tests.textures.bench import blocks, memory_of, tallied, texture, touched

ORIGIN = (0, 0, 0)
PLAIN = TextureUsage.UNKNOWN


def noise(*shape):
    return np.random.default_rng(1).integers(1, 256, shape, np.uint8)


def copy(memory, source, destination, size):
    return run_blit(Copy("copy", source, destination, size, "test:1"), memory)


def whole(memory, index, origin=ORIGIN):
    return TextureRegion(memory.textures.whole(index), origin)


def bytes_of(stage, resource, access):
    return sorted(
        byte for start, size in touched(stage, resource, access) for byte in range(start, start + size)
    )


def test_fill():
    data = np.zeros(50_000, np.uint8)
    stage = run_blit(Fill("fill", BufferArgument(0, 8), 40_000, 7, "test:1"), memory_of(buffers=[data]))
    assert data.tolist() == [0] * 8 + [7] * 40_000 + [0] * 9_992
    assert bytes_of(stage, 0, Access.EMIT) == list(range(40_000))
    assert len(stage.trace.recording.workgroups) == 3


def test_copy_between_buffers():
    source, destination = noise(30_000), np.zeros(20_004, np.uint8)
    ends = BufferRange(BufferArgument(0, 100)), BufferRange(BufferArgument(1, 4))
    stage = copy(memory_of(buffers=[source, destination]), *ends, (20_000, 1, 1))
    assert destination.tolist() == [0] * 4 + source[100:20_100].tolist()
    assert bytes_of(stage, 0, Access.FETCH) == bytes_of(stage, 1, Access.EMIT) == list(range(20_000))


def test_copy_a_box_between_volumes():
    image, options = noise(4, 30, 100, 4), {"kind": TextureType.TYPE_3D, "usage": PLAIN}
    memory = memory_of(
        texture("rgba8Unorm", image, **options), texture("rgba8Unorm", size=(90, 20, 3), **options)
    )
    stage = copy(memory, whole(memory, 0, (4, 8, 2)), whole(memory, 1, (8, 4, 1)), (80, 12, 2))
    expected = np.zeros((3, 20, 90, 4), np.uint8)
    expected[1:, 4:16, 8:88] = image[2:, 8:20, 4:84]
    np.testing.assert_array_equal(memory.textures.contents(1), expected)
    assert (
        len(blocks(stage, 0, Access.TEXTURE))
        == len(set(blocks(stage, 1, Access.EMIT)))
        == 80 * 12 * 2 * 4 // 64
    )


def test_copy_all_levels_and_slices_and_compress_them_on_the_way():
    options = {"kind": TextureType.CUBE, "levels": 3}
    source = texture(
        "rgba8Unorm", noise(6, 1, 64, 4).repeat(64, 1) // 64, storage=StorageMode.SHARED, **options
    )
    memory = memory_of(source, texture("rgba8Unorm", size=(64, 64), slices=6, **options))
    stage = copy(memory, whole(memory, 0), whole(memory, 1), (64, 64, 1))
    for level in range(3):
        np.testing.assert_array_equal(memory.textures.contents(1, level), memory.textures.contents(0, level))
    read, written = len(blocks(stage, 0, Access.TEXTURE)), len(blocks(stage, 1, Access.EMIT))
    assert read == 6 * (256 + 64 + 16)
    assert read / 4 < written < read / 2


def test_depth_and_stencil_are_copied_together_but_reach_a_buffer_apart():
    depth, stencil = np.zeros((4, 4), np.float32), np.zeros((4, 4), np.uint8)
    described = texture("depth32Float_stencil8", np.full((4, 4, 1), 0.5))
    memory = memory_of(described, replace(described, image=None), buffers=[depth, stencil])
    memory.textures.texels(memory.textures.plane_views(memory.textures.whole(0))[1])[:] = 9
    copy(memory, whole(memory, 0), whole(memory, 1), (4, 4, 1))
    stencil_view = replace(memory.textures.whole(1), format=FORMATS["x32_stencil8"])
    copy(memory, whole(memory, 1), BufferRange(BufferArgument(0, 0)), (4, 4, 1))
    copy(memory, TextureRegion(stencil_view, ORIGIN), BufferRange(BufferArgument(1, 0)), (4, 4, 1))
    assert (depth == 0.5).all()
    assert (stencil == 9).all()


def test_rows_go_through_a_texture_and_back_with_their_own_strides():
    source, destination = noise(3, 400), np.zeros((3, 70, 4), np.uint8)
    memory = memory_of(texture("bgra8Unorm", size=(80, 8)), buffers=[source, destination])
    region = whole(memory, 0, (5, 2, 0))
    stage = copy(memory, BufferRange(BufferArgument(0, 0), 400, 1200), region, (70, 3, 1))
    copy(memory, region, BufferRange(BufferArgument(1, 0), 280, 840), (70, 3, 1))
    np.testing.assert_array_equal(destination.reshape(3, -1), source[:, :280])
    np.testing.assert_array_equal(memory.textures.contents(0)[2:5, 5:75], destination[..., [2, 1, 0, 3]])
    assert bytes_of(stage, 0, Access.FETCH) == [400 * row + byte for row in range(3) for byte in range(280)]


def test_an_upload_of_compressed_blocks_moves_their_footprint():
    memory = memory_of(texture("astc_6x6_ldr", size=(120, 72)), buffers=[noise(20 * 12 * 16)])
    stage = copy(memory, BufferRange(BufferArgument(0, 0), 320, 3840), whole(memory, 0), (120, 72, 1))
    assert bytes_of(stage, 0, Access.FETCH) == list(range(3840))
    assert len(blocks(stage, 1, Access.EMIT)) == 3840 // 64


def test_generate_mipmaps():
    memory = memory_of(texture("r32Float", size=(256, 128), levels=4, usage=PLAIN))
    view, image = memory.textures.whole(0), noise(128, 256).astype(np.float32)
    memory.textures.texels(view).view(np.float32)[0, 0, ..., 0] = image
    stage = run_blit(GenerateMipmaps("mips", view, "test:1"), memory)
    np.testing.assert_allclose(
        memory.textures.contents(0, 3)[..., 0], image.reshape(16, 8, 32, 8).mean(axis=(1, 3))
    )
    assert blocks(stage, 0, Access.TEXTURE) == list(range(2048 + 512 + 128))
    assert blocks(stage, 0, Access.EMIT) == list(range(2048, 2048 + 512 + 128 + 32))
    assert (
        tallied(stage, "texture_passes") == tallied(stage, "texture_write_quads") == (8192 + 2048 + 512) // 4
    )


def test_optimising_compresses_a_shared_texture_once():
    memory = memory_of(texture("rgba8Unorm", np.full((64, 64, 4), 0.5), storage=StorageMode.SHARED))
    first, second = (run_blit(OptimizeForGpuAccess("optimise", 0, "test:1"), memory) for _ in range(2))
    assert memory.textures.compression(0) == "lossless"
    assert (len(blocks(first, 0, Access.TEXTURE)), len(blocks(first, 0, Access.EMIT))) == (256, 256 // 8 + 2)
    assert len(second.trace.recording.workgroups) == 0


@pytest.mark.parametrize("usage", [TextureUsage.SHADER_WRITE, TextureUsage.UNKNOWN])
def test_optimising_does_not_lift_the_other_rules(usage):
    memory = memory_of(texture("rgba8Unorm", size=(64, 64), storage=StorageMode.SHARED, usage=usage))
    run_blit(OptimizeForGpuAccess("optimise", 0, "test:1"), memory)
    assert memory.textures.compression(0) == "none"
