"""Where a stage's workgroups repeat: the same templates again and again, at addresses that slide on."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.replay.addresses.last_touches import port_bounds
from sim.trace import Stage, streams_of


class Repetition(NamedTuple):
    period: int  # in workgroups: one, a row or a plane, or as many of those as keep their alignment
    end: int
    # Two ports that slide at different rates reach the same bytes, so what they share changes on the way.
    ports_cross: bool


def repetitions_at(stage: Stage, number: int) -> Iterator[Repetition]:
    """Those that go on from this workgroup, one for each axis along which there is any."""
    sample = stage.trace.sample
    shape = sample.shape.tolist()
    for axis, side in enumerate(shape):
        stride = math.prod(shape[axis + 1 :])
        start = number - number % stride
        slab = sample.templates[start : start + stride]
        if slab.max() < len(sample.firsts):
            present = np.flatnonzero(np.bincount(slab))
            slabs_left = int(sample.lasts[present, axis].min()) + 1 - number // stride % side
            period = stride * int(sample.periods[present, axis].max())
            yield Repetition(period, start + slabs_left * stride, _ports_cross(stage, present.tolist(), axis))


def _ports_cross(stage: Stage, templates: list[int], axis: int) -> bool:
    recording, slopes_bytes = stage.trace.recording, stage.trace.sample.slopes_bytes
    used = {
        (port, slopes_bytes[template, axis, port])
        for template in templates
        for port in np.unique(recording.streams["port"][streams_of(recording, template)]).tolist()
    }
    ports, slopes = np.array([*used], np.int64).reshape(-1, 2).T
    lows, highs = (stage.addresses + port_bounds(stage.trace))[:, ports]
    return bool(((lows[:, None] < highs) & (lows < highs[:, None]) & (slopes[:, None] != slopes)).any())
