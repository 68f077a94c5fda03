"""Finds whether parts of a dispatch that ran side by side can have met each other's writes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sim.trace import RUN_LENGTH_BITS, Access, Recording, Table

WRITES = (Access.STORE, Access.ATOMIC, Access.EMIT)
_MOST_SPANS = 1 << 22  # past this, looking costs more than it could save

Integers = NDArray[np.int64]


def are_apart(recordings: Sequence[Recording], region: int) -> bool:
    """Whether no byte of the region that one part wrote was touched by another. It errs toward no."""
    parts = [(each, each.streams[each.streams["region"] == region]) for each in recordings]
    if not _overlap([_envelope(*part) for part in parts]):
        return True
    spans = sum(
        int(streams["count"] @ each.patterns["run_count"][streams["pattern"]].astype(np.int64))
        for each, streams in parts
    )
    return spans <= _MOST_SPANS and not _overlap([_spans(*part) for part in parts])


def _envelope(recording: Recording, streams: Table) -> Integers:
    """One span round all the reads, and one round all the writes. A span is (start, end, whether written)."""
    last = streams["base"] + streams["step"] * (streams["count"] - 1)
    starts = np.minimum(streams["base"], last)
    ends = np.maximum(streams["base"], last) + recording.patterns["span_bytes"][streams["pattern"]]
    is_write = np.isin(streams["access"], WRITES)
    kinds = ((chosen, flag) for flag in (False, True) if (chosen := is_write == flag).any())
    return np.array(
        [(starts[chosen].min(), ends[chosen].max(), flag) for chosen, flag in kinds], np.int64
    ).reshape(-1, 3)


def _spans(recording: Recording, streams: Table) -> Integers:
    patterns = recording.patterns[streams["pattern"]]
    counts = streams["count"].astype(np.int64) * patterns["run_count"]
    owners = np.repeat(np.arange(len(streams)), counts)
    trips, places = np.divmod(
        np.arange(len(owners)) - (counts.cumsum() - counts)[owners], patterns["run_count"][owners]
    )
    offsets, lengths = np.divmod(recording.runs[patterns["first_run"][owners] + places], 1 << RUN_LENGTH_BITS)
    starts = streams["base"][owners] + trips * streams["step"][owners] + offsets
    return np.stack([starts, starts + lengths, np.isin(streams["access"], WRITES)[owners]], axis=1)


def _overlap(spans_by_part: Sequence[Integers]) -> bool:
    """Overlapping spans form a chain. True if one has a write, and spans of two parts."""
    spans = np.concatenate(spans_by_part)
    if len(spans) == 0:
        return False
    order = np.argsort(spans[:, 0])
    starts, ends, is_write = spans[order].T
    owners = np.repeat(np.arange(len(spans_by_part)), [len(each) for each in spans_by_part])[order]
    chains = np.flatnonzero(np.append(True, starts[1:] >= np.maximum.accumulate(ends)[:-1]))
    is_shared = np.minimum.reduceat(owners, chains) < np.maximum.reduceat(owners, chains)
    return bool((is_shared & (np.maximum.reduceat(is_write, chains) > 0)).any())
