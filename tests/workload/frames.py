"""Small frames for the tests of this folder. One library serves them all, so that it is compiled once."""

from pathlib import Path

from scenarios.files.load import load_scenario
from sim.workload import prepare

SHADER = Path(__file__).with_name("frame.metal")
TARGET = {"format": "rgba8Unorm", "size": [16, 8]}
_LIBRARIES = {}


def scenario(*encoders, buffers=None, textures=None, **settings):
    """It has the buffers a, b and c, and the textures x, y and z, unless they are given."""
    return {
        "shaders": [SHADER],
        "buffers": {name: {"type": "float", "count": 64} for name in "abc"} | (buffers or {}),
        "textures": dict.fromkeys("xyz", TARGET) | (textures or {}),
        "command_buffers": [{"encoders": list(encoders)}],
        **settings,
    }


def frame(*encoders, **settings):
    return prepare(load_scenario(scenario(*encoders, **settings)), _LIBRARIES)


def draw(fragment="white", vertex="cover", **keys):
    return {"vertex": vertex, "fragment": fragment, **({} if "indices" in keys else {"vertices": 3}), **keys}


def render(*draws, color="x", label="pass", **keys):
    return {"render": label, "color": color, "draws": list(draws), **keys}


def dispatch(function, **bind):
    return {"function": function, "threads": 1, "threadgroup": 1, "bind": bind}


def produce(data="a", label="produce", **keys):
    return {"compute": label, "dispatches": [dispatch("produce", data=data)], **keys}


def consume(data="a", result="b", label="consume", **keys):
    return {"compute": label, "dispatches": [dispatch("consume", data=data, result=result)], **keys}


def first_encoder(*encoders, **settings):
    return frame(*encoders, **settings).command_buffers[0].encoders[0]
