"""Times the command line on large sampled work, and exact execution beside Oclgrind.

    python benchmarks/speed.py [--n 256] [--repeats 3]

It exits with status 1 if a figure misses its target. The method is in docs/performance.md.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from figures import MAXRSS_UNIT_BYTES, Figure, report
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

TILESIM = Path(sys.executable).with_name("tilesim")
SIDE = 16
SAMPLED_RUNS = {
    "tiled 4096^3 multiply": ("matmul-tiled", "--param", "n=4096"),
    "1024^2 stencil, 100 steps": ("stencil", "--param", "n=1024", "--param", "steps=100"),
}


class Usage(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_bytes: int
    output: str


def run(*command: str | Path, folder: Path | None = None) -> Usage:
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{text}")
    return Usage(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_UNIT_BYTES, text)


def fresh_run(arguments: Sequence[str], cache: Path) -> Usage:
    """Of the cache, only Numba's part is left: no compiled shader, and no trace."""
    for entry in cache.iterdir():
        if entry.name != "numba":
            shutil.rmtree(entry)
    with tempfile.TemporaryDirectory() as results:
        return run(TILESIM, "run", *arguments, "--chip", "m3", "--out", results)


def command_line_figures(cache: Path, repeats: int) -> Iterator[Figure]:
    first = fresh_run(("saxpy", "--param", "n=1024"), cache)
    yield Figure("first run, which compiles the kernels", f"{first.wall_s:.1f} s")
    help_s = median(run(TILESIM, "--help").wall_s for _ in range(repeats))
    yield Figure("tilesim --help", f"{help_s:.2f} s", "under 0.5 s", help_s < 0.5)
    for name, arguments in SAMPLED_RUNS.items():
        usages = [fresh_run(arguments, cache) for _ in range(repeats)]
        wall_s, peak_gb = median(u.wall_s for u in usages), max(u.peak_bytes for u in usages) / 1e9
        yield Figure(f"{name}: time", f"{wall_s:.1f} s", "under 10 s", wall_s < 10)
        yield Figure(f"{name}: peak memory", f"{peak_gb:.2f} GB", "under 2 GB", peak_gb < 2)


def check_product(who: str, found: Matrix, a: Matrix, b: Matrix) -> None:
    if found.size != a.size or not np.allclose(found.reshape(a.shape), a @ b, rtol=1e-4):
        sys.exit(f"{who}'s product differs from NumPy's")


def tilesim_wall_s(a: Matrix, b: Matrix, repeats: int) -> float:
    # Imported only now: a child process's peak memory starts from its parent's.
    from hwmodels.chips import load_chip
    from scenarios import load_scenario
    from sim.execute import execute
    from sim.replay import replay
    from sim.results.measured import measure
    from sim.workload import prepare

    inputs = {"a": a.ravel(), "b": b.ravel()}
    workload = prepare(load_scenario("matmul-naive", {"n": len(a), "side": SIDE}, inputs))
    chip, times_s = load_chip("m3"), []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        execution = execute(workload, exact=True, keep=["c"])
        measure(execution.trace, chip, replay(execution.trace, chip))
        times_s.append(time.perf_counter() - start)
        check_product("tilesim", execution.outputs["c"], a, b)
    # The first loads the kernels.
    return median(times_s[1:])


def oclgrind_run(a: Matrix, b: Matrix, extent: int) -> Usage:
    """Computes `extent` x `extent` elements of the product."""
    lines = [
        "matmul_naive.cl",
        "matmul_naive",
        f"{extent} {extent} 1",
        f"{SIDE} {SIDE} 1",
        *(f"<size={m.nbytes}> {' '.join(map(str, m.flat))}" for m in (a, b)),
        f"<size={a.nbytes} fill=0 dump>",
        f"<size=4> {len(a)}",
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".sim") as launch:
        print(*lines, sep="\n", file=launch, flush=True)
        return run("oclgrind-kernel", "--num-threads", "1", launch.name, folder=Path(__file__).parent)


def peer_figures(n: int, repeats: int) -> Iterator[Figure]:
    a, b = np.random.default_rng(0).random((2, n, n), np.float32)
    # One work-group bears all the start-up: compiling, reading the inputs and printing the result.
    start_up, whole = oclgrind_run(a, b, SIDE), oclgrind_run(a, b, n)
    check_product("Oclgrind", np.array(re.findall(r"c\[\d+\] = (\S+)", whole.output), np.float32), a, b)
    theirs = (n**2 - SIDE**2) * n / (whole.cpu_s - start_up.cpu_s)
    ours = n**3 / tilesim_wall_s(a, b, repeats)
    yield Figure(f"naive {n}^3 multiply: Oclgrind", f"{theirs / 1e6:.2f} M iterations/s")
    yield Figure(f"naive {n}^3 multiply: tilesim, exact", f"{ours / 1e6:.0f} M iterations/s")
    yield Figure("tilesim over Oclgrind", f"{ours / theirs:.0f} times", "at least 100", ours >= 100 * theirs)


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure tilesim's speed against its targets.")
    parser.add_argument("--n", type=int, default=256, help="side of the matrices in the comparison")
    parser.add_argument("--repeats", type=int, default=3, help="runs of tilesim behind each median")
    options = parser.parse_args()
    if options.n < 2 * SIDE or options.n % SIDE or options.repeats < 1:
        parser.error(f"--n must be a multiple of {SIDE} from {2 * SIDE} up, and --repeats at least 1")
    if not shutil.which("oclgrind-kernel"):
        parser.error("oclgrind-kernel is not on the PATH: install Debian's package oclgrind")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TILESIM_CACHE_DIR"] = cache
        figures = [
            *command_line_figures(Path(cache), options.repeats),
            *peer_figures(options.n, options.repeats),
        ]
    return report(figures)


if __name__ == "__main__":
    sys.exit(main())
