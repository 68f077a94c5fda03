"""Suits Python to a command, which loads much and soon ends. A user's own process is left as it is."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path

_OBJECTS_BETWEEN_COLLECTIONS = 500_000
_STACK_WORDS = 1 << 16
_SETTINGS = {
    "OPENBLAS_THREAD_TIMEOUT": "4",  # or its idle threads spin, on cores that clang and the shaders need
    "PYDANTIC_DISABLE_PLUGINS": "__all__",  # to look for them, it reads every installed package's metadata
}

_kept_to_the_end: list[object] = []


def run_tuned(command: Callable[[], object]) -> None:
    for name, value in _SETTINGS.items():
        os.environ.setdefault(name, value)
    # Nearly all objects last to the end. Searching them for cycles, often and again at exit, takes seconds.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(_end_quickly)

    def roomy() -> None:
        command()

    # Python maps and unmaps memory whenever a call crosses the end of its 16 KiB of frames, as imports do
    # thousands of times. After one large frame, there is as much room again.
    roomy.__code__ = roomy.__code__.replace(co_stacksize=_STACK_WORDS)
    roomy()


def skip_teardown(results: object) -> None:
    """For a command that has succeeded, and has run no code of the user's, which might leave a file open.

    To free every module, and the database of its `results`, would take a twentieth of a small run.
    """
    sys.stdout.flush()
    started_as = sys.orig_argv[1:3]  # a program that calls the command has an exit status of its own
    if started_as == ["-m", "tilesim"] or (started_as and Path(started_as[0]).name == "tilesim"):
        _kept_to_the_end.append(results)


def _end_quickly() -> None:
    """Threads have been joined, and what the command registered with `atexit` has run."""
    if _kept_to_the_end:
        os._exit(0)
    if "OpenImageIO" not in sys.modules:  # which would print all that is left as leaks
        gc.freeze()
