"""Keeps the requests of a stage that runs again, since they are the same on every chip with the same lines.

An irregular stage has only a few requests for each stream, and to expand those is a fifth of its replay.
They may take as much memory as its trace does.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodels.memory.requests import Requests
from sim.memo import while_alive
from sim.trace import Stage, StageTrace

NOT_KEPT = -1
_LEAST_STREAMS = 4096


class Kept(NamedTuple):
    """One run fills it, with the stretches that fit. Then it no longer changes, and threads can share it."""

    requests: Requests
    spans: NDArray[np.int64]  # [stretch, (first, end)], or NOT_KEPT
    filled: NDArray[np.int64]


def _room_for(requests: int, stretches: int) -> Kept:
    return Kept(np.empty(requests, np.int64), np.full((stretches, 2), NOT_KEPT), np.zeros(1, np.int64))


_NOTHING = _room_for(0, 0)


def kept_of(stage: Stage, line_bytes: int) -> Kept:
    """What is there to be read."""
    return (
        _last_run(stage.trace).get(_key(stage, line_bytes), _NOTHING)
        if _is_worth_it(stage.trace)
        else _NOTHING
    )


def kept_for_run(stage: Stage, line_bytes: int) -> Kept:
    """A stage's second run fills a new one."""
    trace = stage.trace
    if _is_worth_it(trace) and _last_run(trace).get(_key(stage, line_bytes)) is _NOTHING:
        return _room_for(trace.size_bytes // _NOTHING.requests.itemsize, len(trace.recording.stretches))
    return kept_of(stage, line_bytes)


def note_run(stage: Stage, line_bytes: int, kept: Kept) -> None:
    """Once it has ended."""
    if _is_worth_it(stage.trace):
        last, key = _last_run(stage.trace), _key(stage, line_bytes)
        if last.get(key, _NOTHING) is _NOTHING:
            last.clear()
            last[key] = kept


def _is_worth_it(trace: StageTrace) -> bool:
    """A template's requests differ from one of its workgroups to the next."""
    return len(trace.recording.streams) >= _LEAST_STREAMS and not len(trace.sample.firsts)


def _key(stage: Stage, line_bytes: int) -> Hashable:
    return stage.addresses.tobytes(), line_bytes


@while_alive
def _last_run(trace: StageTrace) -> dict[Hashable, Kept]:
    return {}
