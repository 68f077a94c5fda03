"""Small frames for the timing tests."""

from pathlib import Path

from scenarios.files.load import load_scenario
from sim.workload import prepare
from tests.support import frame_result

SIDE = 512


def target(format="rgba8Unorm", side=SIDE, **more):
    return {"format": format, "size": [side, side], **more}


def layer(fragment="gradient", depth=0.5, bind=None, **state):
    return {
        "vertex": "screen",
        "fragment": fragment,
        "vertices": 3,
        "bind": {"depth": depth, **(bind or {})},
        **state,
    }


def render(label, texture, draws, load="clear", store="store", **more):
    return {
        "render": label,
        "color": [{"texture": texture, "load": load, "store": store}],
        "draws": draws,
        **more,
    }


def run(textures, encoders, chip=None, **scenario):
    """`chip` holds overrides."""
    shaders = [str(Path(__file__).with_name("passes.metal"))]
    whole = {"shaders": shaders, "textures": textures, "command_buffers": [{"encoders": encoders}]} | scenario
    return frame_result(prepare(load_scenario(whole)), **(chip or {}))


def counters(result, encoder=0):
    return result.tables["encoder_counters"][encoder]


def traffic(result, resource):
    rows = [row for row in result.tables["command_resources"] if row["resource"] == resource]
    assert rows
    return sum(row["bytes_read"] for row in rows), sum(row["bytes_written"] for row in rows)
