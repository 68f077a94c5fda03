"""What work that is not replayed leaves in the shared caches: the lines that it touched last.

Workgroups are taken in waves, all of which do one stretch before any does the next. The search goes backward
from the end, and stops once it has found more lines than the caches can hold.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodels.memory.requests import ATOMIC, KIND_MASK, LINE_SHIFT, LOAD, STORE, Requests
from sim.jit import entry_kernel, inlined_kernel
from sim.memo import while_alive
from sim.replay.addresses.expansion import Expander, Integers, expand, expander_of, locate
from sim.replay.addresses.kept import kept_of
from sim.replay.pinning import Pinned, Pointer, bind
from sim.trace import Stage, StageTrace, port_spans

_READ, _WRITTEN = 1, 2
_REQUESTS, _LINES = range(2)


class LaunchRange(NamedTuple):
    """Some of a stage's workgroups."""

    stage: Stage
    first: int
    end: int
    wave: int  # how many are resident at once


class _Found(NamedTuple):
    marks: NDArray[np.uint8]  # for each line
    requests: Requests  # the last first; there is room for two for each line
    counts: Integers  # of those requests, and of their lines
    needless: Integers  # for each stretch of a template, a bit for each set of axes that leaves it no stream


@while_alive
def port_bounds(trace: StageTrace) -> Integers:
    """The first byte that each port reaches, and the one past its last, from its own address."""
    lows, highs = port_spans(trace)
    return np.array([lows.min(axis=0), highs.max(axis=0, initial=0)])


def last_touches(spans: Sequence[LaunchRange], line_bytes: int, most_lines: int) -> tuple[Requests, int]:
    """The last read and the last write of each line, in order; and how many lines those are."""
    spans = [span for span in spans if len(span.stage.addresses)]
    end_bytes = max(((stage.addresses + port_bounds(stage.trace)[1]).max() for stage, *_ in spans), default=0)
    marks = np.zeros(end_bytes // line_bytes + 1, np.uint8)
    requests, counts = np.empty(2 * most_lines, np.int64), np.zeros(2, np.int64)
    for stage, first, end, wave in reversed(spans):
        templates = stage.trace.recording.workgroups[: len(stage.trace.sample.firsts)]
        needless = np.zeros(templates["end"].max(initial=0), np.int64)
        expander = expander_of(stage, line_bytes, kept_of(stage, line_bytes))
        pinned = Pinned(expander), Pinned(_Found(marks, requests, counts, needless))
        if bind(_search, *pinned)(first, end, wave):
            break
    return requests[: counts[_REQUESTS]][::-1].copy(), int(counts[_LINES])


@inlined_kernel
def _axes_with_a_successor(expander: Expander, template: int, room: int) -> int:
    """What does not move along one of these is touched again, less than `room` workgroups later."""
    sample, axes, stride = expander.sample, 0, 1
    for axis in range(len(sample.shape) - 1, -1, -1):
        is_last = sample.firsts[template, axis] + expander.offsets[axis] == sample.lasts[template, axis]
        axes |= (not is_last and sample.periods[template, axis] * stride < room) << axis
        stride *= sample.shape[axis]
    return axes


@inlined_kernel
def _note(found: _Found, requests: Requests) -> bool:
    """Whether that makes enough lines."""
    marks, counts = found.marks, found.counts
    for position in range(len(requests) - 1, -1, -1):
        request = requests[position]
        line, kind = np.uint64(request >> LINE_SHIFT), request & KIND_MASK
        use = _WRITTEN if kind in (STORE, ATOMIC) else _READ
        if not marks[line] & use:
            found.requests[counts[_REQUESTS]] = request & ~KIND_MASK | LOAD if use == _READ else request
            counts[_REQUESTS] += 1
            counts[_LINES] += marks[line] == 0
            marks[line] |= use
            if 2 * counts[_LINES] == len(found.requests):
                return True
    return False


@entry_kernel(allocates=False)
def _search(expanders: Pointer[Expander], founds: Pointer[_Found], first: int, end: int, wave: int) -> bool:
    expander, found = expanders[0], founds[0]
    workgroups, templates = expander.recording.workgroups, expander.sample.templates
    for wave_start in range(first + (end - first - 1) // wave * wave, first - 1, -wave):
        wave_end, longest = min(wave_start + wave, end), 0
        for number in range(wave_start, wave_end):
            longest = max(longest, workgroups[templates[number]].end - workgroups[templates[number]].first)
        for turn in range(longest - 1, -1, -1):
            for number in range(wave_end - 1, wave_start - 1, -1):
                index, axes = workgroups[templates[number]].first + turn, 0
                if index >= workgroups[templates[number]].end:
                    continue
                template = locate(expander, number)
                if index < len(found.needless):
                    axes = _axes_with_a_successor(expander, template, end - number)
                    if found.needless[index] >> axes & 1:
                        continue
                length = expand(expanders, template, index, axes)
                if length == 0 and index < len(found.needless):
                    found.needless[index] |= 1 << axes
                if _note(found, expander.requests[:length]):
                    return True
    return False
