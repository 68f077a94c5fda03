"""Raster order groups. Fragments always run in order here; this finds what that would make them wait for.

A SIMD group's *turn* comes after that of each earlier one which has any of its samples in any of its groups.
Turns count on from tile to tile, so the planes that hold them are never cleared.
"""

from typing import Any

from sim.execute.kernels.raw import lowest_bit, peek_i32, peek_i64, poke_32
from sim.execute.kernels.recorder import count, tally
from sim.execute.kernels.state import PLANE_BYTES
from sim.execute.render.kernels.layout import MOST_SAMPLES
from sim.jit import inlined_kernel, inner_kernel
from sim.trace import Statistic, Tally


@inner_kernel
def _raise_turns(frame: Any, groups: int, least: int) -> int:
    """Of the samples in `frame.lane_masks`. Gives the highest."""
    highest = least
    while groups:
        for sample in range(frame.samples):
            plane = frame.turns + (lowest_bit(groups) * MOST_SAMPLES + sample) * PLANE_BYTES
            lanes = peek_i64(frame.lane_masks + 8 * sample)
            while lanes:
                place = plane + peek_i32(frame.places + 4 * lowest_bit(lanes))
                highest = max(highest, peek_i32(place))
                poke_32(place, max(least, peek_i32(place)))
                lanes &= lanes - 1
        groups &= groups - 1
    return highest


@inlined_kernel
def join_line(machine: Any, frame: Any, groups: int) -> None:
    """For the SIMD group that is about to run. `groups` has a bit for each."""
    before = _raise_turns(frame, groups, frame.first_turn)
    _raise_turns(frame, groups, before + 1)
    count(machine, Statistic.ORDERED_WAITS, 1 if before > frame.first_turn else 0)
    if before == frame.last_turn:
        frame.last_turn += 1
        tally(machine, Tally.ORDERED_TURNS, 1)
