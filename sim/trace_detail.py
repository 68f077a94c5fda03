"""What is kept of each SIMD group that ran, and of the textures that each encoder left."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios.model.metal import Size

Table = NDArray[Any]


class StepKind(IntEnum):
    BLOCK = 0
    LOOP = 1  # trips that ran the same blocks, which follow it one level deeper
    UNORDERED = 2  # all visits to one block after the history, or a loop's, was cut
    TRAVERSAL = 3  # the same in the loop that walks an acceleration structure, which is not the user's


@dataclass(frozen=True, eq=False)
class Launch:
    """One function, as a dispatch or the draws of a render pass ran it. Work that repeats shares one."""

    pipeline: int
    groups: Table | None  # SIMD_GROUP, in the order of ending; None if there were too many to keep
    vertices: Table | None = None  # VERTEX, for each lane of each group in turn
    weights: NDArray[np.int64] | None = None  # for each executed threadgroup of a sampled dispatch
    # Of the same: [cell, (the threadgroup that ran, the cell's first, the one past its last), axis].
    cells: NDArray[np.int64] | None = None


class Use(NamedTuple):
    """One command's part of a launch."""

    command: int
    launch: Launch
    draw: int  # as the launch's groups have it
    extent: Size | None = None  # in pixels or threads
    threadgroup: Size | None = None


class Picture(NamedTuple):
    png: bytes
    width: int
    height: int
    step: int  # texels from one of its pixels to the next
    low: float  # the value that is black
    high: float
    curve: str


class View(NamedTuple):
    """A texture as an encoder left it."""

    resource: str
    role: str
    level: int
    slice: int
    is_stored: bool
    picture: Picture


class EncoderDetail(NamedTuple):
    uses: tuple[Use, ...]
    views: tuple[View, ...]


class TraceDetail(NamedTuple):
    encoders: tuple[EncoderDetail, ...]  # one for each submission
    paths: Table  # PATH
    steps: Table  # STEP

    @property
    def launches(self) -> dict[Launch, int]:
        """Each with its number."""
        distinct = dict.fromkeys(use.launch for encoder in self.encoders for use in encoder.uses)
        return {launch: number for number, launch in enumerate(distinct)}
