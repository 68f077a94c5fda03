"""Small scenarios of the shaders in `stress.metal`."""

from pathlib import Path

from scenarios.files.load import load_scenario
from sim.workload import prepare
from tests.frames.work import render, target
from tests.rays.tracing import of_triangles, soup
from tests.support import dispatch, floats, frame_result

SHADERS = Path(__file__).with_name("stress.metal")
SOURCE = SHADERS.read_text()
SIDE = 64  # of the attachments of the `everything` fixture


def scenario(encoders, textures=None, kib=1024, **more):
    resources = {"buffers": {"data": floats(256 * kib)}, "textures": textures or {}}
    return {"shaders": [str(SHADERS)], **resources, "command_buffers": [{"encoders": encoders}], **more}


def run(described, chip="m3", **overrides):
    return frame_result(prepare(load_scenario(described)), chip, **overrides)


def kernels(*functions, trips=8, threads=2**15, threadgroup=256, repeat=1, **more):
    bind = {"data": "data", "trips": trips}
    dispatches = [dispatch(bind, threads, threadgroup, name, repeat=repeat) for name in functions]
    return scenario([{"compute": "stress", "dispatches": dispatches}], **more)


def rays(threads):
    """A dispatch, and the scenario's keys that it needs."""
    structures = {"world": of_triangles(soup(2000, 0.3))}
    return dispatch({"data": "data", "world": "world"}, threads, 32, "rays"), {
        "acceleration_structures": structures
    }


def triangles(count=1, size=2, tip_depth=0.5, fragment="plain", bind=None, **state):
    bind = {"size": size, "tip_depth": tip_depth, **(bind or {})}
    return {"vertex": "corners", "fragment": fragment, "vertices": 3 * count, "bind": bind, **state}


def one_pass(draw, format="r8Unorm", textures=None, store="dontCare", side=512, **more):
    color = target(format, side)
    return scenario(
        [render("stress", "color", [draw], store=store)], {"color": color, **(textures or {})}, **more
    )
