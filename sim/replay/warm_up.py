"""Fills Numba's cache ahead of time, so that a sweep's workers do not each compile the same kernels."""

import numpy as np

from hwmodels import cache_kernels
from sim.execute.kernels import state
from sim.execute.trace import (
    EXTRAPOLATION,
    PATH_ENTRY,
    PATTERN,
    POPULAR,
    SPAN,
    STREAM,
    STRETCH,
    Recording,
    Sample,
    read_only,
)
from sim.replay.kernels import WALK, expand


def compile_kernels() -> None:
    """Calls each kernel with nothing to do."""
    # Imported here, since a worker that only replays needs none of the executor.
    from sim.execute.kernels.popularity import count_visitors
    from sim.execute.kernels.threadgroups import run_threadgroups

    flat, table, cube = (np.zeros((0,) * dimensions, np.int64) for dimensions in (1, 2, 3))
    cells, rules = np.zeros(0, np.int32), np.zeros(0, EXTRAPOLATION)
    recording = Recording(
        *(np.zeros(0, kind) for kind in (SPAN, STRETCH, STREAM, PATTERN, np.int64, SPAN, PATH_ENTRY))
    )
    sample = Sample(
        cells, cells, cells, cube.astype(np.int32), table, rules, cells, np.zeros(0, POPULAR), flat
    )
    run_threadgroups(np.zeros(1, state.MACHINE))
    count_visitors(recording, rules, cells, cells)
    expand(read_only(recording), read_only(sample), flat, np.zeros(1, WALK), flat, table, table, flat)
    cache_kernels.access_l1(flat, table, cube, cube, table, 1, 1, flat, table, flat)
    cache_kernels.access_shared(flat, table, 0, flat, 0, flat, table, flat)
