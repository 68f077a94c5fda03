"""Folds the blocks that a SIMD group enters into a history, while it runs.

Each trip of a loop is a LOOP step, followed by its body one level deeper. A trip that ran the same blocks as
the one before it is added to that one, whatever its lanes. So is a last trip that left early:

    A B C B C B D    becomes    A, loop x3 (B x3, C x2), D

A loop that takes too many steps has its remaining trips summed by block, and so has the whole history.
"""

from typing import Any

from sim.execute.detail.kernels.layout import NONE, loop_at, open_loop_at, step_at
from sim.execute.kernels.raw import peek_i32, peek_i64, poke_32
from sim.jit import inlined_kernel, inner_kernel
from sim.trace_detail import StepKind

_LOOPS_IN_HISTORY = 4  # one loop may take this share of the steps
_LAST_BLOCK = 2**31


@inlined_kernel
def _append(history: Any, kind: int, block: int, lanes: int) -> None:
    step = step_at(history.steps, history.count)
    step.kind, step.block, step.depth, step.visits = kind, block, history.depth, 1
    step.trips = kind == StepKind.LOOP
    step.active_lanes = step.fewest_lanes = step.most_lanes = lanes
    history.count += 1


@inlined_kernel
def _add(step: Any, visits: int, active_lanes: int, fewest_lanes: int, most_lanes: int) -> None:
    step.visits += visits
    step.active_lanes += active_lanes
    step.fewest_lanes = min(int(step.fewest_lanes), fewest_lanes)
    step.most_lanes = max(int(step.most_lanes), most_lanes)


@inlined_kernel
def _repeats_fold(history: Any, loop: Any, goes_round: bool) -> bool:
    length = history.count - loop.trip
    if loop.fold == NONE or loop.trip - loop.fold < length:
        return False
    left_out = step_at(history.steps, loop.fold + length)
    if loop.trip - loop.fold > length and (goes_round or left_out.depth > history.depth + 1):
        return False
    trips = step_at(history.steps, loop.fold).trips
    for position in range(1, length):
        old, new = step_at(history.steps, loop.fold + position), step_at(history.steps, loop.trip + position)
        if old.block != new.block or old.kind != new.kind or old.visits != trips * new.visits:
            return False
    return True


@inlined_kernel
def _end_trip(history: Any, goes_round: bool) -> None:
    history.depth -= 1
    loop = open_loop_at(history.loops, history.depth)
    if not _repeats_fold(history, loop, goes_round):
        loop.fold = loop.trip
        return
    for position in range(history.count - loop.trip):
        old, new = step_at(history.steps, loop.fold + position), step_at(history.steps, loop.trip + position)
        _add(old, new.visits, new.active_lanes, new.fewest_lanes, new.most_lanes)
    step_at(history.steps, loop.fold).trips += 1
    history.count = loop.trip


@inlined_kernel
def _add_unordered(history: Any, block: int, lanes: int) -> None:
    # `unordered` is never cleared, so what it says of a block is checked.
    position = peek_i32(history.unordered + 4 * block)
    if history.cut <= position < history.count and step_at(history.steps, position).block == block:
        _add(step_at(history.steps, position), 1, lanes, lanes, lanes)
    else:
        poke_32(history.unordered + 4 * block, history.count)
        _append(history, history.cut_kind, block, lanes)


@inlined_kernel
def _cut(history: Any, kind: int, first_block: int, last_block: int) -> None:
    history.cut, history.cut_kind = history.count, kind
    history.cut_first, history.cut_last = first_block, last_block


@inlined_kernel
def _end_cut(history: Any) -> None:
    if history.cut != NONE and history.cut_first != NONE:
        history.depth -= 1
    history.cut = NONE


@inlined_kernel
def _enter_in_order(history: Any, loops: int, most_steps: int, block: int, lanes: int) -> None:
    goes_round = False
    while history.depth:
        loop = open_loop_at(history.loops, history.depth - 1)
        if loop.first_block < block <= loop.last_block:
            break
        goes_round = block == loop.first_block
        _end_trip(history, goes_round)
    started = loop_at(loops, block)
    if history.count >= most_steps:
        history.depth = 0
        _cut(history, StepKind.UNORDERED.value, NONE, _LAST_BLOCK)
    elif started.last_block != NONE:
        loop = open_loop_at(history.loops, history.depth)
        loop.trip = history.count
        if not goes_round:
            loop.first_block, loop.last_block = block, started.last_block
            loop.start, loop.fold = history.count, NONE
        _append(history, StepKind.LOOP.value, block, lanes)
        history.depth += 1
        if started.is_traversal or loop.trip - loop.start >= most_steps // _LOOPS_IN_HISTORY:
            kind = StepKind.TRAVERSAL.value if started.is_traversal else StepKind.UNORDERED.value
            _cut(history, kind, block, started.last_block)


@inner_kernel
def extend(history: Any, loops: int, most_steps: int, visits: int, count: int) -> None:
    for position in range(count):
        visit = peek_i64(visits + 8 * position)
        block, lanes = visit >> 32, visit & 255
        if history.cut == NONE or not history.cut_first <= block <= history.cut_last:
            _end_cut(history)
            _enter_in_order(history, loops, most_steps, block, lanes)
        elif block == history.cut_first:
            trips = step_at(history.steps, history.cut - 1)
            trips.trips += 1
            _add(trips, 1, lanes, lanes, lanes)
        if history.cut == NONE:
            _append(history, StepKind.BLOCK.value, block, lanes)
        else:
            _add_unordered(history, block, lanes)


@inner_kernel
def close(history: Any) -> None:
    """A discard can end a SIMD group inside a loop."""
    _end_cut(history)
    while history.depth:
        _end_trip(history, False)
