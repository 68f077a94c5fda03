"""Fills Numba's cache before any work, so that the wait is explained.

Run as a module, it is the second process that takes a share of the compiling. Each kernel has a lock, so the
two divide the work just by wanting the kernels in different orders.
"""

import contextlib
import importlib
import os
import subprocess
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from scenarios.files.chips import load_chip
from scenarios.files.chips.names import DEFAULT_CHIP
from scenarios.files.load import load_scenario
from sim.cache import cache_directory
from sim.execute import execute, profile_of
from sim.host import thread_count
from sim.jit import kernel_cache
from sim.replay import replay
from sim.sweep.reporter import Reporter
from sim.workload import prepare

_PRIMERS = Path(__file__).parent / "primers"
_ENGINE = (
    *("sim.compiler.lowering", "numba", "sim.execute.frames", "sim.replay.command_buffers"),
    *("sim.counters.measured", "sim.counters.graph.tables", "sim.counters.detail.tables"),
)


def compile_once(families: Collection[str], reporter: Reporter) -> None:
    """`families` are those of `kernel_families`."""
    cold = [family for family in (*sorted(families), "compute") if not _marker(family).exists()]
    if not cold:
        return
    reporter.note("Compiling the simulator's kernels. This happens once, and takes about a minute.")
    with _second_process() if "textures" in cold and thread_count() > 1 else contextlib.nullcontext():
        for family in cold:
            _prime(family)
            with contextlib.suppress(OSError):  # a cache that cannot be written costs only time
                _marker(family).touch()


def loading_the_engine() -> Iterator[object]:
    """A step at a time, for a process that has to wait anyway. Kernels that need compiling are left."""
    if _marker("compute").exists():
        yield from map(importlib.import_module, _ENGINE)


def _prime(family: str) -> None:
    primer, chip = prepare(load_scenario(_PRIMERS / f"{family}.yaml")), load_chip(DEFAULT_CHIP)
    replay(execute(primer, profile=profile_of(primer, chip), detail=True).trace, chip)


def _marker(family: str) -> Path:
    return kernel_cache(__name__) / family


@contextlib.contextmanager
def _second_process() -> Iterator[None]:
    """If it fails, this process compiles everything."""
    with subprocess.Popen(
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parents[2],  # where no sim.py of the user's can hide ours
        env=os.environ | {"TILESIM_CACHE_DIR": str(cache_directory().absolute())},
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            yield
        finally:
            process.kill()


if __name__ == "__main__":
    # The first process starts with the interpreter.
    importlib.import_module("sim.execute.kernels.texturing.operations")
    _prime("compute")
    _prime("textures")
