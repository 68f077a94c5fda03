"""Takes a walk through a stage's addresses all the way down the caches, in one call from Python."""

from enum import IntEnum, auto
from typing import NamedTuple

from hwmodels.cache_kernels import L1State, SharedState, access_l1, access_shared
from hwmodels.requests import Requests
from sim.jit import entry_kernel, inlined_kernel, inner_kernel
from sim.replay.expansion import Integers, expand
from sim.replay.pinning import Pointer
from sim.trace import Recording, Sample, Table, record

COUNTS = record(fed="i8", passed_l1="i8")


class Depth(IntEnum):
    """How far down the kernel takes the requests."""

    NOWHERE = 0
    L1 = auto()  # Python has the shared levels
    SLC = auto()


class Pause(IntEnum):
    FINISHED = 0
    UNFINISHED = auto()
    NEEDS_ROOM = auto()  # one stretch has more requests than the buffers hold


class Buffers(NamedTuple):
    """A request can cause two in the next level."""

    active: Table
    spans: Integers
    requests: Requests
    from_llc: Requests
    from_slc: Requests


class Feed(NamedTuple):
    recording: Recording
    sample: Sample
    addresses: Integers
    wave_cores: Integers
    depth: int  # the deepest that kernels can go
    walks: Table
    counts: Table
    buffers: Buffers
    l1s: L1State
    llc: SharedState
    slc: SharedState
    by_port: Integers
    recent: Integers


@inner_kernel
def _walk_on(feeds: Pointer[Feed], depth: int) -> int:
    feed = feeds[0]
    walk, counts, buffers = feed.walks[0], feed.counts[0], feed.buffers
    while True:
        is_finished = expand(
            feed.recording,
            feed.sample,
            feed.addresses,
            walk,
            feed.wave_cores,
            buffers.active,
            buffers.spans,
            buffers.requests,
        )
        counts.fed += walk.requests
        counts.passed_l1 = 0
        if walk.spans == 0 and not is_finished:
            return Pause.NEEDS_ROOM.value
        if depth != Depth.NOWHERE.value:
            spans = buffers.spans[: walk.spans]
            counts.passed_l1 = access_l1(buffers.requests, spans, feed.l1s, feed.by_port, feed.recent)
        if depth == Depth.SLC.value:
            requests = buffers.requests[: counts.passed_l1]
            count = access_shared(requests, feed.llc, buffers.from_llc, feed.by_port, feed.recent)
            access_shared(buffers.from_llc[:count], feed.slc, buffers.from_slc, feed.by_port, feed.recent)
        if is_finished:
            return Pause.FINISHED.value
        if depth == Depth.L1.value:
            return Pause.UNFINISHED.value


@entry_kernel(allocates=False)
def look_up(
    requests: Requests, cache: SharedState, out: Requests, by_port: Integers, totals: Integers
) -> int:
    return access_shared(requests, cache, out, by_port, totals)


@entry_kernel(allocates=False)
def walk_on(feeds: Pointer[Feed], depth: int) -> int:
    """Goes on with the feed's walk, and gives the `Pause` that stopped it."""
    return _walk_on(feeds, depth)


@inlined_kernel
def feed_stretches(feeds: Pointer[Feed], threadgroup: int, first: int, end: int, core: int) -> bool:
    """Some of one threadgroup's, numbered from its first. False if Python has to finish the walk."""
    walk, depth = feeds[0].walks[0], feeds[0].depth
    walk.wave = walk.threadgroup = threadgroup
    walk.end, walk.stretch, walk.end_stretch, walk.core = threadgroup + 1, first, end, core
    walk.counted = walk.period = 1
    walk.wave_is_unfinished = walk.step = walk.counted_segments = 0
    return depth == Depth.SLC.value and _walk_on(feeds, depth) == Pause.FINISHED.value
