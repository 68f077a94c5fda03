"""The same geometry through Mesa's llvmpipe, which shares no code with us.

Both snap vertices to 1/256 of a pixel, but llvmpipe projects in 32 bits and clips to the edge of the screen.
So a few pixels on edges differ, and the tests say how many may.
"""

import os

import numpy as np
import pytest

from tests.render.drawing import DEPTH_TEST, draw, render, scatter

SIZE = (250, 170)
VERTEX = """#version 330
in vec4 position, color;
{qualifier} out vec4 shade;
void main() {{
    // With y turned over, OpenGL's rows and sample positions are Metal's.
    gl_Position = vec4(position.x, -position.y, 2 * position.z - position.w, position.w);
    gl_PointSize = 7;
    {clipping}
    shade = color;
}}"""
FRAGMENT = """#version 330
{qualifier} in vec4 shade;
uniform sampler2D image;
out vec4 result;
void main() {{ result = {result}; }}"""
CLIPPING = "gl_ClipDistance[0] = color.r - 0.3; gl_ClipDistance[1] = color.g - 0.3;"
CLIP_DISTANCES, DEPTH_CLAMP = (0x3000, 0x3001), 0x864F


@pytest.fixture(scope="module")
def gl():
    try:
        import moderngl

        context = moderngl.create_standalone_context(backend="egl", require=330)
    except Exception as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"needs moderngl, and Mesa with EGL: {error}")
    if "llvmpipe" not in context.info["GL_RENDERER"]:
        pytest.skip("the tolerances are llvmpipe's; set LIBGL_ALWAYS_SOFTWARE=1")
    context.provoking_vertex = context.FIRST_VERTEX_CONVENTION
    yield context
    context.release()


def mesa(
    gl, positions, colors, mode="TRIANGLES", qualifier="", result="shade", flags=0, enable=(), samples=0
):
    clipping = CLIPPING if enable == CLIP_DISTANCES else ""
    shaders = (
        text.format(qualifier=qualifier, result=result, clipping=clipping) for text in (VERTEX, FRAGMENT)
    )
    vertices = gl.buffer(np.hstack([positions, colors]).astype("f4").tobytes())
    array = gl.vertex_array(gl.program(*shaders), [(vertices, "4f 4f", "position", "color")])
    color, depth = gl.texture(SIZE, 4, dtype="f4"), gl.depth_texture(SIZE)
    target = resolved = gl.framebuffer([color], depth)
    if samples:
        target = gl.framebuffer(
            [gl.renderbuffer(SIZE, dtype="f4", samples=samples)], gl.depth_renderbuffer(SIZE, samples=samples)
        )
    target.use()
    target.clear(depth=1)
    gl.enable_only(gl.DEPTH_TEST | gl.PROGRAM_POINT_SIZE | flags)
    for switch in enable:
        gl.enable_direct(switch)
    array.render(getattr(gl, mode))
    for switch in enable:
        gl.disable_direct(switch)
    if samples:
        gl.copy_framebuffer(resolved, target)
    shape = SIZE[::-1]
    return np.frombuffer(color.read(), "f4").reshape(*shape, 4), np.frombuffer(depth.read(), "f4").reshape(
        shape
    )


def ours(positions, colors, samples=1, textures=None, **keys):
    picture = render([draw(positions, colors, **DEPTH_TEST, **keys)], SIZE, samples, textures=textures)
    return (picture.color if samples == 1 else picture.resolved), picture.depth


def share_differing(mine, theirs, tolerance):
    """Of the pixels that are drawn."""
    drawn = theirs.any(axis=-1).sum()
    assert drawn > 1000
    return (abs(mine - theirs).max(axis=-1) > tolerance).sum() / drawn


@pytest.mark.parametrize(("count", "spread"), [(30, 0.6), (3000, 0.04)])
def test_coverage_and_depth_are_equal(gl, count, spread):
    positions, colors = scatter(count, seed=1, reach=0.4 if count == 30 else 0.95, spread=spread)
    (mine, my_depth), (theirs, their_depth) = (
        ours(positions, colors, fragment="flat"),
        mesa(gl, positions, colors, qualifier="flat"),
    )
    assert share_differing(mine, theirs, 0) < 0.001
    errors = abs(my_depth - their_depth)[(mine == theirs).all(axis=-1) & (my_depth < 1)]
    # Depth is steep across a small triangle, and llvmpipe takes its slope from before the snap.
    assert np.percentile(errors, 99) < (2e-4 if count == 30 else 5e-3)


@pytest.mark.parametrize(("fragment", "qualifier"), [("smooth", ""), ("no_perspective", "noperspective")])
def test_interpolation_agrees(gl, fragment, qualifier):
    scene = scatter(30, seed=2, reach=0.4, spread=0.6)
    assert (
        share_differing(ours(*scene, fragment=fragment)[0], mesa(gl, *scene, qualifier=qualifier)[0], 1e-3)
        < 0.003
    )


def test_a_textured_picture_agrees(gl):
    scene, image = scatter(30, seed=3), np.random.default_rng(0).integers(0, 256, (8, 8, 4), np.uint8)
    gl.texture((8, 8), 4, image.tobytes()).use()
    theirs = mesa(gl, *scene, result="texture(image, 3 * shade.rg) * (0.5 + 0.5 * shade.b)")[0]
    textures = {"image": {"values": image, "format": "rgba8Unorm"}}
    mine = ours(*scene, textures=textures, fragment="textured", bind={"image": "image"})[0]
    assert share_differing(mine, theirs, 3 / 255) < 0.005


@pytest.mark.parametrize("depth_clip", ["clip", "clamp"])
def test_near_and_far_planes_agree(gl, depth_clip):
    scene = scatter(12, seed=4, spread=1.5, depths=(-0.5, 1.5))
    theirs = mesa(gl, *scene, enable=[DEPTH_CLAMP] * (depth_clip == "clamp"))[0]
    assert share_differing(ours(*scene, depth_clip=depth_clip)[0], theirs, 2e-3) < 0.003


def test_triangles_that_reach_behind_the_eye_agree(gl):
    random = np.random.default_rng(5)
    points, near = random.uniform(-20, 20, (30, 3)), 0.001
    positions = np.column_stack([points[:, :2], 0.9 * (points[:, 2] - near), points[:, 2]])
    colors = random.random((30, 4))
    assert share_differing(ours(positions, colors)[0], mesa(gl, positions, colors)[0], 2e-3) < 0.01


def test_clip_distances_agree(gl):
    scene = scatter(30, seed=6)
    theirs = mesa(gl, *scene, enable=CLIP_DISTANCES)[0]
    assert share_differing(ours(*scene, vertex="clipped_by_color")[0], theirs, 2e-3) < 0.005


def test_culling_of_a_strip_agrees(gl):
    scene = scatter(8, seed=7, reach=0.5)
    theirs = mesa(gl, *scene, "TRIANGLE_STRIP", "flat", flags=gl.CULL_FACE)[0]
    mine = ours(*scene, fragment="flat", primitive="triangleStrip", cull="back")[0]
    assert share_differing(mine, theirs, 0) < 0.002


def test_blending_in_order_agrees(gl):
    scene = scatter(60, seed=8)
    gl.blend_func = gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ONE, gl.ONE_MINUS_SRC_ALPHA
    assert share_differing(ours(*scene, blend="alpha")[0], mesa(gl, *scene, flags=gl.BLEND)[0], 2e-3) < 0.005


def test_multisampling_agrees(gl):
    scene = scatter(40, seed=9, reach=0.5)
    theirs = mesa(gl, *scene, qualifier="flat", samples=4)[0]
    assert share_differing(ours(*scene, samples=4, fragment="flat")[0], theirs, 1e-5) < 0.005


def test_points_agree(gl):
    scene = scatter(30, seed=10, reach=0.4)
    mine = ours(*scene, vertex="sized", primitive="point", bind={"size": 7})[0]
    assert share_differing(mine, mesa(gl, *scene, "POINTS")[0], 1e-5) < 0.005


def test_lines_agree_but_for_their_ends(gl):
    scene = scatter(20, seed=11, reach=0.4, spread=0.6)
    mine = ours(*scene, fragment="flat", primitive="line")[0]
    assert share_differing(mine, mesa(gl, *scene, "LINES", "flat")[0], 0) < 0.03
