"""Times a lit 1080p pass beside Mesa's software renderers, and the command line on glTF models.

    python benchmarks/frames.py [--model FILE.gltf] [--model-4k FILE.glb] [--repeats 3]

It exits with status 1 if a figure misses its target. The method is in docs/rendering.md.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, TypeVar

import numpy as np
from figures import Figure, report
from numpy.typing import NDArray
from speed import fresh_run

Picture = NDArray[np.uint8]
Result = TypeVar("Result")

HERE = Path(__file__).parent
WIDTH, HEIGHT = 1920, 1080
CHIPS = ("m3", "a17-pro", "m3-pro", "m3-max")
TOLERANCE = 4  # of 255, in any channel of any pixel


class Target(NamedTuple):
    width: int
    height: int
    seconds: int
    gigabytes: int


FULL_HD, ULTRA_HD = Target(WIDTH, HEIGHT, 15, 2), Target(3840, 2160, 60, 4)


def in_own_process(function: Callable[..., Result], *arguments: Any) -> Result:
    """Mesa chooses its driver once. A child's peak memory starts from its parent's, so ours stays small."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def wall_s(work: Callable[[], object], repeats: int) -> float:
    """The median, after one run that loads and compiles."""
    times_s = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - start)
    return median(times_s[1:])


def lit_inputs() -> tuple[Picture, NDArray[np.float32]]:
    """The texture, and a position and a colour for each light."""
    random = np.random.default_rng(0)
    blocks = random.integers(0, 224, (64, 64, 4)).repeat(16, 0).repeat(16, 1)
    lights = random.random((8, 2, 4)) * [[1, 1, 0.3, 0], [0.5, 0.5, 0.5, 0]] + [[0, 0, 0.1, 0], [0, 0, 0, 0]]
    return (blocks + random.integers(0, 32, blocks.shape)).astype(np.uint8), lights.reshape(16, 4).astype(
        np.float32
    )


def lit_by_mesa(driver: str, repeats: int) -> tuple[float, Picture]:
    os.environ.update(LIBGL_ALWAYS_SOFTWARE="1", GALLIUM_DRIVER=driver, LP_NUM_THREADS="0")
    import moderngl

    gl = moderngl.create_standalone_context(backend="egl", require=330)
    if driver not in gl.info["GL_RENDERER"]:
        sys.exit(f"Mesa gave {gl.info['GL_RENDERER']} in the place of {driver}")
    image, lights = lit_inputs()
    program = gl.program((HERE / "lit.vert").read_text(), (HERE / "lit.frag").read_text())
    program["lights"].write(lights.tobytes())
    gl.texture(image.shape[:2], 4, image.tobytes()).use()
    target, triangle = gl.framebuffer([gl.texture((WIDTH, HEIGHT), 4)]), gl.vertex_array(program, [])
    target.use()

    def render() -> None:
        triangle.render(vertices=3)
        gl.finish()

    return wall_s(render, repeats), np.frombuffer(target.read(components=4), np.uint8).reshape(
        HEIGHT, WIDTH, 4
    )


def lit_by_tilesim(repeats: int) -> tuple[float, Picture]:
    from hwmodels.chips import load_chip
    from scenarios import load_scenario
    from sim.execute import execute, profile_of
    from sim.replay import replay
    from sim.results.measured import measure
    from sim.workload import prepare

    image, lights = lit_inputs()
    draw = {
        "vertex": "cover_screen",
        "fragment": "light",
        "vertices": 3,
        "bind": {"image": "image", "lights": "lights"},
    }
    scenario = {
        "shaders": [str(HERE / "lit.metal")],
        "buffers": {"lights": lights},
        "textures": {
            "image": {"values": image, "format": "rgba8Unorm"},
            "picture": {"size": [WIDTH, HEIGHT], "format": "rgba8Unorm"},
        },
        "command_buffers": [{"encoders": [{"render": "lit", "color": ["picture"], "draws": [draw]}]}],
    }
    workload, chip, outputs = prepare(load_scenario(scenario)), load_chip(CHIPS[0]), {}

    def simulate() -> None:
        execution = execute(workload, True, ["picture"], profile_of(workload, chip))
        measure(execution.trace, chip, replay(execution.trace, chip))
        outputs.update(execution.outputs)

    return wall_s(simulate, repeats), outputs["picture"]


def further_chip_s(model: Path, repeats: int) -> float:
    """For the slowest of the other chips, on the first one's trace."""
    from hwmodels.chips import load_chip
    from scenarios import load_scenario
    from sim.execute import profile_of, trace_of
    from sim.replay import replay
    from sim.results.measured import measure
    from sim.workload import prepare

    workload = prepare(load_scenario(model, {"width": WIDTH, "height": HEIGHT}))
    first, *others = map(load_chip, CHIPS)
    if any(profile_of(workload, chip) != profile_of(workload, first) for chip in others):
        sys.exit(f"the chips {', '.join(CHIPS)} do not share a trace")
    trace = trace_of(workload, profile=profile_of(workload, first))
    return max(
        wall_s(lambda chip=chip: measure(trace, chip, replay(trace, chip)), repeats) for chip in others
    )


def lit_figures(repeats: int) -> Iterator[Figure]:
    ours_s, picture = in_own_process(lit_by_tilesim, repeats)
    yield Figure("lit pass: tilesim, executed and replayed", f"{ours_s:.3f} s")
    mesa_s = {}
    for driver in ("softpipe", "llvmpipe"):
        mesa_s[driver], theirs = in_own_process(lit_by_mesa, driver, repeats)
        if (error := abs(picture.astype(int) - theirs).max()) > TOLERANCE:
            sys.exit(f"our picture differs from {driver}'s by {error} of 255")
        yield Figure(f"lit pass: {driver}", f"{mesa_s[driver]:.3f} s")
    speed = mesa_s["softpipe"] / ours_s
    yield Figure("tilesim's speed over softpipe's", f"{speed:.1f} times", "at least 5", speed >= 5)
    yield Figure("tilesim's time over llvmpipe's, on one thread", f"{ours_s / mesa_s['llvmpipe']:.1f} times")


def model_figures(model: Path, target: Target, cache: Path, repeats: int) -> Iterator[Figure]:
    arguments = (str(model), "--param", f"width={target.width}", "--param", f"height={target.height}")
    # The first may still have kernels to compile.
    usages = [fresh_run(arguments, cache) for _ in range(1 + repeats)][1:]
    wall_s, peak_gb = median(u.wall_s for u in usages), max(u.peak_bytes for u in usages) / 1e9
    name = f"{model.stem} at {target.width}x{target.height}"
    yield Figure(f"{name}: time", f"{wall_s:.1f} s", f"under {target.seconds} s", wall_s < target.seconds)
    yield Figure(
        f"{name}: peak memory",
        f"{peak_gb:.2f} GB",
        f"under {target.gigabytes} GB",
        peak_gb < target.gigabytes,
    )
    if target is FULL_HD:
        chip_s = in_own_process(further_chip_s, model, repeats)
        yield Figure(f"{name}: each further chip", f"{chip_s:.2f} s", "under 1 s", chip_s < 1)


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure the speed of frames against their targets.")
    parser.add_argument("--model", type=Path, action="append", default=[], help="to draw at 1080p")
    parser.add_argument("--model-4k", type=Path, action="append", default=[], help="to draw at 4K")
    parser.add_argument("--repeats", type=int, default=3, help="runs behind each median")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    models = [(model, FULL_HD) for model in options.model] + [(model, ULTRA_HD) for model in options.model_4k]
    for model, _ in models:
        if not model.is_file():
            parser.error(f"{model} is not a file")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TILESIM_CACHE_DIR"] = cache
        figures = list(lit_figures(options.repeats))
        for model, target in models:
            figures += model_figures(model, target, Path(cache), options.repeats)
    return report(figures)


if __name__ == "__main__":
    sys.exit(main())
