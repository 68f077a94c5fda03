"""Masks of lanes, as both the texture unit and the rasteriser make and count them."""

from typing import Any

from scenarios.model.metal import CompareFunction
from sim.execute.kernels.raw import popcount
from sim.execute.kernels.state import ALL_LANES
from sim.jit import inlined_kernel


@inlined_kernel
def quad_count(mask: int) -> int:
    """Of the quads that have any lane in the mask."""
    pairs = mask | mask >> 1
    return int(popcount((pairs | pairs >> 2) & 0x11111111))


@inlined_kernel
def passing_lanes(function: int, new: Any, old: Any) -> int:
    """`function` is a `CompareFunction`."""
    if function == CompareFunction.ALWAYS:
        return ALL_LANES
    passed = 0
    if function & CompareFunction.LESS.value:
        passed |= new < old
    if function & CompareFunction.EQUAL.value:
        passed |= new == old
    if function & CompareFunction.GREATER.value:
        passed |= new > old
    return passed
