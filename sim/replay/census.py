"""How often each part of a shader runs in a whole dispatch. No chip changes this."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sim.compiler.program import Program
from sim.execute.trace import DispatchTrace, Recording

Reals = NDArray[np.float64]


@dataclass(frozen=True)
class Census:
    stretch_weights: Reals  # how many stretches of the dispatch each recorded one stands for
    visits: Reals  # for each operation, by SIMD groups
    active_lanes: Reals


def entry_paths(recording: Recording) -> NDArray[np.int64]:
    """The path to which each path entry belongs."""
    return np.repeat(np.arange(len(recording.paths)), recording.paths["end"] - recording.paths["first"])


def take_census(dispatch: DispatchTrace, program: Program) -> Census:
    recording, entries = dispatch.recording, dispatch.recording.path_entries
    stretch_counts = recording.threadgroups["end"] - recording.threadgroups["first"]
    stretch_weights = np.repeat(dispatch.weights, stretch_counts).astype(np.float64)
    path_weights = np.bincount(recording.stretches["path"], stretch_weights, len(recording.paths))
    entry_weights, lengths = path_weights[entry_paths(recording)], [len(block) for block in program.blocks]
    visits, active_lanes = (
        np.repeat(np.bincount(entries["block"], entries[name] * entry_weights, len(lengths)), lengths).astype(
            np.float64
        )
        for name in ("visits", "active_lanes")
    )
    return Census(stretch_weights, visits, active_lanes)
