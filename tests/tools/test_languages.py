"""GLSL, HLSL and SPIR-V, through the real glslang and SPIRV-Cross."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tilesim
from tests.sweep.project import need

REVERSE = """\
#version 450
#extension GL_GOOGLE_include_directive : require
#include "lib/shape.glsl"
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Given { float x[]; };
layout(binding = 1) buffer Made { float y[]; } made;
layout(push_constant) uniform Push { float a; };
shared float held[64];
void main() {
    held[gl_LocalInvocationIndex] = x[gl_GlobalInvocationID.x];
    barrier();
    made.y[gl_GlobalInvocationID.x] = shape(a * held[63 - gl_LocalInvocationIndex]) + BIAS;
}
"""
SHAPE = "float shape(float v) {\n    return sqrt(v);\n}\n"
SCENARIO = """\
shaders: [%s]
compile: {defines: {BIAS: 3}}
buffers:
  x: {type: float, count: 128, fill: random, output: true}
  y: {type: float, count: 128, output: true}
command_buffers:
  - encoders:
      - compute: go
        dispatches:
          - {function: reverse_comp, threads: 128, threadgroup: %d, bind: {Given: x, made: y, Push: {a: 2}}}
"""
EFFECT = """\
cbuffer Look : register(b0) { float4 tint; };
RWStructuredBuffer<float> y : register(u1);
struct Corner { float4 place : SV_Position; float2 uv : TEXCOORD0; };
Corner corner(uint i) {
    Corner made;
    made.uv = float2(i == 1 ? 2 : 0, i == 2 ? 2 : 0);
    made.place = float4(made.uv * 2 - 1, 0, 1);
    return made;
}
Corner VSMain(uint i : SV_VertexID) { return corner(i); }
void PSMain(Corner given, out float4 color : SV_Target) { color = tint * given.uv.x; }
#if 0
float4 Unused() : SV_Target { return 0; }
#endif
[numthreads(8, 8, 1)]
void CSMain(uint3 id : SV_DispatchThreadID) { y[id.x] *= 2; }
"""
OPENGL = """\
#version 330 core
in vec2 uv;
out vec4 color;
uniform sampler2D picture;
uniform float gain;
void main() { color = texture(picture, uv) * gain; }
"""


@pytest.fixture(autouse=True)
def sources(project):
    need(shutil.which("glslangValidator") and shutil.which("spirv-cross"), "glslang and SPIRV-Cross")
    Path("my shaders/lib").mkdir(parents=True)
    Path("my shaders/reverse.comp").write_text(REVERSE)
    Path("my shaders/lib/shape.glsl").write_text(SHAPE)


def reversed_by(command, shader):
    Path("s.yaml").write_text(SCENARIO % (shader, 64))
    ran = command("run", "s.yaml", "--dump", "x=x.npy", "--dump", "y=y.npy")
    assert ran.status == 0, ran.err
    expected = np.sqrt(2 * np.load("x.npy").reshape(2, 64)[:, ::-1].ravel()) + 3
    np.testing.assert_allclose(np.load("y.npy"), expected, 1e-5)
    return tilesim.sql("results", "SELECT DISTINCT file, line FROM shader_lines").to_pylist()


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_glsl_gives_right_values_and_its_own_lines(command, encoding, newline):
    Path("my shaders/reverse.comp").write_text(REVERSE, encoding, newline=newline)

    lines = {(row["file"], row["line"]) for row in reversed_by(command, "my shaders/reverse.comp")}

    assert lines >= {
        ("my shaders/lib/shape.glsl", 2),
        *(("my shaders/reverse.comp", n) for n in (10, 11, 12)),
    }
    assert max(line for _, line in lines) <= REVERSE.count("\n")


def test_spirv_gives_the_same_values(command):
    compiling = ["glslangValidator", "-V", "-DBIAS=3", "my shaders/reverse.comp", "-o", "reverse.spv"]
    subprocess.run(compiling, check=True, capture_output=True)

    assert {row["file"] for row in reversed_by(command, "reverse.spv")} == {"reverse.spv"}


def test_another_threadgroup_than_the_shaders_is_refused(command):
    Path("s.yaml").write_text(SCENARIO % ("my shaders/reverse.comp", 32))

    ran = command("run", "s.yaml")

    assert ran.status != 0
    assert "required_threads_per_threadgroup(64, 1, 1)" in ran.err


@pytest.mark.parametrize("name", ["effect.hlsl", "effect.frag"])
def test_the_entry_functions_of_hlsl_are_found(name):
    Path(name).write_text(EFFECT)

    rows = tilesim.shader(name).to_pylist()

    assert [(row["function"], row["stage"], [each["name"] for each in row["bindings"]]) for row in rows] == [
        ("VSMain", "vertex", []),
        ("PSMain", "fragment", ["Look"]),
        ("CSMain", "kernel", ["y"]),
    ]


def test_new_draws_with_a_pair_of_hlsl_functions(command):
    Path("effect.hlsl").write_text(EFFECT)

    made = command("new", "effect.hlsl", "--function", "PSMain")
    ran = command("run", "PSMain.yaml", "--param", "side=16", "--dump", "color0=color.npy")

    assert (made.status, ran.status) == (0, 0)
    assert "vertex: VSMain" in Path("PSMain.yaml").read_text()
    assert (np.diff(np.load("color.npy").sum(axis=2, dtype=float), axis=1) > 0).all()


def test_new_takes_opengls_glsl(command):
    Path("2 glow.fs").write_text(OPENGL)

    made = command("new", "2 glow.fs", "--out", "s.yaml")

    assert (made.status, command("run", "s.yaml", "--param", "side=16").status) == (0, 0)
    assert "fragment: _2_glow_fs_frag" in Path("s.yaml").read_text()
    assert "uniforms: {gain:" in Path("s.yaml").read_text()


def test_metal_that_is_named_by_its_stage_is_still_metal():
    Path("a.comp").write_text("kernel void k(device int* x, uint i [[thread_position_in_grid]]) { x[i]++; }")

    assert tilesim.shader("a.comp")["function"].to_pylist() == ["k"]


def test_a_folder_stands_for_its_metal_if_it_has_any():
    Path("all").mkdir()
    Path("all/glow.frag").write_text(OPENGL)
    alone = tilesim.shader("all")["function"].to_pylist()
    Path("all/k.metal").write_text("kernel void k(device int* x) { x[0]++; }")

    assert (alone, tilesim.shader("all")["function"].to_pylist()) == (["glow_frag"], ["k"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.frag", OPENGL.replace("* gain", "* gian"), "a.frag:6: 'gian' : undeclared identifier\n    void"),
        ("a.glsl", OPENGL, "a.glsl: the name of a GLSL file must give its stage, as in a.frag.glsl"),
        ("a.wgsl", "@compute fn main() {}", "a.wgsl: this is WGSL, which is not read. Convert it with `naga"),
        ("a.spv", "OpCapability Shader", "a.spv: this is not binary SPIR-V"),
        ("a.hlsl", "float twice(float x) { return 2 * x; }", "a.hlsl: no vertex, pixel or compute function"),
        (
            "a.geom",
            "#version 450\nlayout(points) in; layout(points, max_vertices = 1) out; void main() {}",
            "a.geom: 'main' is of the stage geom",
        ),
    ],
)
def test_a_fault_names_its_place_and_cause(name, text, message):
    Path(name).write_text(text)

    [row] = tilesim.shader(name).to_pylist()

    assert row["error"].startswith(message)


def test_a_fault_in_an_include_names_that_file():
    Path("my shaders/lib/shape.glsl").write_text(SHAPE.replace("(v)", "(w)"))

    [row] = tilesim.shader("my shaders/reverse.comp").to_pylist()

    assert row["error"].startswith("my shaders/lib/shape.glsl:2: 'w' : undeclared identifier")


def test_a_missing_program_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")

    [row] = tilesim.shader("my shaders/reverse.comp").to_pylist()

    assert "apt install glslang-tools" in row["error"]


def test_a_device_says_that_it_takes_only_metal():
    with pytest.raises(tilesim.InputError, match="is GLSL, and a device's library takes only Metal"):
        tilesim.Device("m3").library(Path("my shaders/reverse.comp"))


def test_a_suffix_in_capitals_gives_the_same_function():
    Path("idle.COMP").write_text("#version 450\nvoid main() {}\n")

    assert tilesim.shader("idle.COMP")["function"].to_pylist() == ["idle_comp"]
