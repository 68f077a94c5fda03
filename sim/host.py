"""How much of the machine one run may use."""

import contextlib
import math
import os
from pathlib import Path

from sim.errors import SimulationError

THREADS_VARIABLE = "TILESIM_THREADS"

_CGROUP = Path("/sys/fs/cgroup")
# The files that give a container's quota and its period, under each version of Linux's control groups.
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def thread_count() -> int:
    text = os.environ.get(THREADS_VARIABLE)
    if text is None:
        return _usable_cpus()
    if not (text.isdecimal() and int(text)):
        raise SimulationError(f"{THREADS_VARIABLE} must be a whole number from 1 up, not '{text}'")
    return int(text)


def _usable_cpus() -> int:
    """Within the affinity and a container's quota. joblib knows it too, but takes 0.14 s to load."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        # No quota is written as `max` or as -1.
        with contextlib.suppress(OSError, ValueError):
            quota, period = (int(word) for name in names for word in (_CGROUP / name).read_text().split())
            if quota > 0:
                return min(cpus, math.ceil(quota / period))
    return cpus
