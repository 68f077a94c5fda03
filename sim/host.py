"""How much of the machine one run may use."""

import os

from sim.errors import SimulationError

THREADS_VARIABLE = "TILESIM_THREADS"


def thread_count() -> int:
    """By default, the CPUs within the process's affinity and its container's quota."""
    text = os.environ.get(THREADS_VARIABLE)
    if text is None:
        # Imported here, since it takes 50 ms and a small run never asks.
        import joblib

        return int(joblib.cpu_count())
    if not (text.isdecimal() and int(text)):
        raise SimulationError(f"{THREADS_VARIABLE} must be a whole number from 1 up, not '{text}'")
    return int(text)
