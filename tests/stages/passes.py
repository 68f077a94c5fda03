"""Short ways to run a pass with the shaders beside this file."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scenarios.files.chips import load_chip
from scenarios.files.load import load_scenario
from sim.execute import execute, profile_of
from sim.workload import prepare
from tests.render.drawing import Picture

WIDTH, HEIGHT = 72, 40  # which leave partial tiles


def texture(pixel_format="rgba32Float", size=(WIDTH, HEIGHT), **keys):
    return {"format": pixel_format, "size": list(size), **keys}


def noise(seed=0, size=(WIDTH, HEIGHT)):
    return np.random.default_rng(seed).random((*size[::-1], 4), np.float32)


def rectangle(fragment, left=0, top=0, right=WIDTH, bottom=HEIGHT, depth=0.5, bind=None, **keys):
    bounds = [2 * left / WIDTH - 1, 1 - 2 * top / HEIGHT, 2 * right / WIDTH - 1, 1 - 2 * bottom / HEIGHT]
    bind = {"bounds": bounds, "depth": depth, **(bind or {})}
    return {
        "vertex": "rectangle",
        "fragment": fragment,
        "primitive": "triangleStrip",
        "vertices": 4,
        "bind": bind,
        **keys,
    }


def render(draws, **keys):
    return {"render": "test", "color": ["color"], "draws": draws, **keys}


def run(file, encoder, textures=None, buffers=None, chip="m3", **profile):
    textures, buffers = {"color": texture()} | (textures or {}), buffers or {}
    scenario = {
        "shaders": [str(Path(__file__).with_name(file))],
        "textures": textures,
        "buffers": buffers,
        "command_buffers": [{"encoders": [encoder]}],
    }
    workload = prepare(load_scenario(scenario))
    return Picture(
        execute(
            workload, True, [*textures, *buffers], replace(profile_of(workload, load_chip(chip)), **profile)
        )
    )
