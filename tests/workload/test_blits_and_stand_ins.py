import re

import pytest

from hwmodels.operations import OperationClass
from scenarios.errors import ScenarioError
from sim.errors import BindingError, MetalLimitError
from sim.workload.arguments import BufferArgument
from sim.workload.passes import BufferRange, Fill, GenerateMipmaps, OptimizeForGpuAccess
from tests.workload.frames import TARGET, first_encoder, frame, produce

TEXTURES = {
    "chain": TARGET | {"mipmaps": True},
    "short": TARGET | {"mipmaps": 2},
    "half": TARGET | {"format": "rgba16Float"},
    "msaa": TARGET | {"samples": 4},
    "astc": TARGET | {"format": "astc_4x4_ldr", "mipmaps": True},
    "layers": TARGET | {"array_length": 2},
    "tile": TARGET | {"storage": "memoryless"},
}


def blit(**command):
    return first_encoder({"blit": "b", "commands": [command]}, textures=TEXTURES).commands[0]


def test_copies():
    assert blit(copy={"buffer": "a", "offset": 16}, to="b").size == (240, 1, 1)
    whole = blit(copy="chain", to="short")
    assert (whole.size, whole.source.view.levels, whole.destination.view.levels) == ((16, 8, 1), 2, 2)
    part = blit(copy={"texture": "chain", "level": 1}, to={"texture": "x", "origin": [8, 4]})
    assert (part.size, part.source.view.first_level, part.destination.origin) == ((8, 4, 1), 1, (8, 4, 0))
    assert blit(copy="a", to="x", size=[4, 2]).source == BufferRange(BufferArgument(0, 0), 16, 32)
    assert blit(copy="astc", to="b").destination == BufferRange(BufferArgument(1, 0), 64, 128)


def test_the_other_commands():
    fill = blit(fill={"buffer": "b", "offset": 6}, value="0xFF")
    assert fill == Fill("fill b", BufferArgument(1, 6), 250, 255, fill.place)
    assert isinstance(blit(generate_mipmaps="chain"), GenerateMipmaps)
    optimize = blit(optimize_for_gpu_access="y", label="tidy")
    assert optimize == OptimizeForGpuAccess("tidy", 1, optimize.place)


def test_an_encoder_with_no_commands_is_dropped():
    assert first_encoder({"blit": "b", "commands": {"fill": "a", "repeat": 0}}, produce()).label == "produce"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (
            {"copy": "a", "to": {"buffer": "b", "offset": 4}},
            "covers 256 bytes, but buffer 'b' after offset 4 has 252",
        ),
        ({"copy": "a", "to": {"buffer": "a", "offset": 4}, "size": 8}, "overlap"),
        ({"copy": "x", "to": {"texture": "x", "origin": 3}, "size": [4, 4]}, "overlap"),
        ({"copy": "x", "to": "half"}, "a copy converts nothing"),
        ({"copy": "msaa", "to": "x"}, "differ in their sample counts"),
        ({"copy": "msaa", "to": "a"}, "resolve it first"),
        ({"copy": "layers", "to": "x"}, "have 2 and 1 slices"),
        ({"copy": "x", "to": {"texture": "y", "origin": [1, 0]}}, "outside 'y'"),
        ({"copy": "x", "to": "a"}, "covers 512 bytes"),
        ({"copy": "x", "to": {"buffer": "a", "bytes_per_row": 8}}, "at least 64"),
        ({"copy": "astc", "to": "a", "size": [6, 4]}, "cuts through the blocks"),
        ({"copy": "tile", "to": "x"}, "memoryless"),
        ({"fill": "a", "size": 0}, "covers 0 bytes"),
        ({"fill": "a", "size": 257}, "covers 257 bytes"),
        ({"generate_mipmaps": "x"}, "has one level"),
        ({"generate_mipmaps": "astc"}, "which astc_4x4_ldr is not"),
    ],
)
def test_what_metal_refuses(command, message):
    with pytest.raises(BindingError, match=re.escape(message)):
        blit(**command)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ({"fill": "x"}, "fills only buffers"),
        ({"generate_mipmaps": "a"}, "expected a texture"),
        ({"generate_mipmap": "x"}, "did you mean 'generate_mipmaps'"),
        ({"copy": "a"}, "to: a value is required"),
        (
            {"copy": "a", "to": {"buffer": "b", "bytes_per_row": 8}},
            "to.bytes_per_row: this is only for a copy",
        ),
        ({"fill": {"buffer": "a", "bytes_per_image": 8}}, "fill.bytes_per_image: this is only for a copy"),
        ({"generate_mipmaps": {"texture": "chain", "origin": 2}}, "origin: this is only for a copy"),
    ],
)
def test_mistakes(command, message):
    with pytest.raises(ScenarioError, match=re.escape(message)):
        blit(**command)


def test_a_stand_in():
    keys = {"stand_in": "upscale", "threads": [16, 8], "reads": {"x": 4, "a": 0.5}, "writes": {"y": 1}}
    workload = frame(keys | {"operations": {"F16": 90, "reciprocalRoot": 2}})
    (made,), (submission,) = workload.command_buffers[0].encoders, workload.schedule.submissions
    assert made.operations == {OperationClass.F16: 90, OperationClass.RECIPROCAL_ROOT: 2}
    assert [(each.is_write, each.per_thread) for each in made.accesses] == [
        (False, 4),
        (False, 0.5),
        (True, 1),
    ]
    assert (made.threadgroup, submission.reads, submission.writes) == ((16, 16, 1), {0, 3}, {4})
    with pytest.raises(BindingError, match="unknown value 'device_load'"):
        frame(keys | {"operations": {"device_load": 1}})
    with pytest.raises(MetalLimitError, match="has 4,096 threads"):
        frame(keys | {"threadgroup": [64, 64]})
