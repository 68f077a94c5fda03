"""Follows a workload's execution, and sorts the SIMD groups that ran into launches."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from scenarios.model.metal import Size
from sim.cache import digest
from sim.execute.detail.journal import Journal, loop_table
from sim.execute.detail.pictures import Camera, ComingView
from sim.execute.kernels.state import LANES
from sim.execute.machine.memory import Memory
from sim.execute.machine.threadgroups import positions_of, threadgroups_of
from sim.execute.sampling.selection import Selection
from sim.trace import EncoderTrace, Table
from sim.trace_detail import EncoderDetail, Launch, TraceDetail, Use
from sim.workload.model import Dispatch, Encoder, Workload
from sim.workload.passes import RenderPass
from sim.workload.schedule import Submission

_BLOCK_WIDTH, _BLOCK_HEIGHT, _BLOCK_QUADS = 8, 4, 0x13121110_03020100


class Observer:
    def __init__(self, workload: Workload, memory: Memory) -> None:
        self._pipelines = workload.pipelines
        self.journal = Journal([loop_table(pipeline.program) for pipeline in self._pipelines])
        self.camera = Camera(workload, memory, self.journal)
        self._launches_by_content: dict[str, Launch] = {}
        self._uses: list[Use] = []
        # By the trace's identity.
        self._encoders: dict[int, tuple[EncoderTrace, tuple[Use, ...], tuple[ComingView, ...]]] = {}

    def end_dispatch(self, dispatch: Dispatch, selection: Selection | None) -> Launch:
        """Of all that its machine has run."""
        taken = self.journal.take()
        if taken is None:
            return Launch(dispatch.pipeline, None)
        groups, sample = taken[0], (selection.weights, _cells_of(selection, dispatch)) if selection else ()
        key = digest(str(dispatch.pipeline), groups.view(np.uint8).data, *(each.data for each in sample))
        if key not in self._launches_by_content:
            self.journal.state["groups_left"] -= len(groups)
            self._launches_by_content[key] = Launch(dispatch.pipeline, groups, None, *sample)
        return self._launches_by_content[key]

    def note_dispatch(self, dispatch: Dispatch, launch: Launch) -> None:
        """The next command of its encoder."""
        self._uses.append(Use(len(self._uses), launch, 0, dispatch.threads, dispatch.threadgroup))

    def end_encoder(self, encoder: Encoder, submission: Submission, trace: EncoderTrace) -> None:
        views = self.camera.views(encoder, submission)
        uses = tuple(self._draws(encoder, trace) if isinstance(encoder, RenderPass) else self._uses)
        self._uses = []
        self._encoders[id(trace)] = trace, uses, views

    def finish(self, encoders: Sequence[EncoderTrace]) -> TraceDetail:
        paths, steps = (self.journal.view(name).copy() for name in ("paths", "steps"))
        self.camera.background.finish()
        details = {
            key: EncoderDetail(uses, tuple(view() for view in views))
            for key, (_, uses, views) in self._encoders.items()
        }
        return TraceDetail(tuple(details[id(trace)] for trace in encoders), paths, steps)

    def _draws(self, render_pass: RenderPass, trace: EncoderTrace) -> Iterator[Use]:
        used = dict.fromkeys(
            (command, pipeline)
            for stage in trace.stages
            for command, pipeline in enumerate(stage.trace.pipelines)
            if pipeline is not None
        )
        launches = self._split(list(dict.fromkeys(pipeline for _, pipeline in used)))
        for command, pipeline in used:
            launch, stage = launches[pipeline], self._pipelines[pipeline].signature.stage
            if stage == "vertex":
                yield Use(command, launch, command)
            elif stage == "fragment":
                yield Use(command, launch, command, (render_pass.width, render_pass.height, 1))
            else:
                yield Use(command, launch, command, *_grid_of(launch, command))

    def _split(self, pipelines: Sequence[int]) -> dict[int, Launch]:
        taken = self.journal.take()
        if taken is None:
            return {pipeline: Launch(pipeline, None) for pipeline in pipelines}
        groups, vertices = taken
        self.journal.state["groups_left"] -= len(groups)
        owners = self.journal.view("paths")["pipeline"][groups["path"]]
        launches = {}
        for pipeline in pipelines:
            own = _rows_of(groups, np.flatnonzero(owners == pipeline))
            signature = self._pipelines[pipeline].signature
            if signature.stage == "tile" and signature.has_slots:
                _place_in_quads(own)
            is_vertex = signature.stage == "vertex"
            launches[pipeline] = Launch(pipeline, own, _vertices_of(own, vertices) if is_vertex else None)
        return launches


def _rows_of(table: Table, rows: NDArray[np.int64]) -> Table:
    """They are in order. Most of the table in one run needs no copy. Indexing would be slow."""
    is_one_run = 2 * len(rows) > len(table) and rows[-1] - rows[0] == len(rows) - 1
    return table[rows[0] : rows[-1] + 1] if is_one_run else table.take(rows)


def _vertices_of(groups: Table, vertices: Table) -> Table:
    lanes = np.bitwise_count(groups["covered"]).astype(np.int64)
    shifts = np.repeat(groups["first_vertex"] - lanes.cumsum() + lanes, lanes)
    return _rows_of(vertices, np.arange(len(shifts)) + shifts)


def _place_in_quads(groups: Table) -> None:
    """A SIMD group of a tile function that is a fragment function has a block of 8x4 pixels to itself."""
    bands, blocks = np.divmod(groups["first_thread"] // LANES, groups["width"] // _BLOCK_WIDTH)
    groups["x"], groups["y"] = groups["x"] + _BLOCK_WIDTH * blocks, groups["y"] + _BLOCK_HEIGHT * bands
    groups["width"], groups["height"], groups["first_thread"] = _BLOCK_WIDTH, _BLOCK_HEIGHT, 0
    groups["quads"] = _BLOCK_QUADS


def _grid_of(launch: Launch, command: int) -> tuple[Size | None, Size | None]:
    """The extent and the threadgroup, which in a render pass are known only from what ran."""
    if launch.groups is None or not len(own := launch.groups[launch.groups["draw"] == command]):
        return None, None
    sides = [own[name] for name in ("width", "height", "depth")]
    x, y, z = (int((own[axis] + side).max()) for axis, side in zip("xyz", sides, strict=True))
    width, height, depth = (int(side.max()) for side in sides)
    return (x, y, z), (width, height, depth)


def _cells_of(selection: Selection, dispatch: Dispatch) -> NDArray[np.int64]:
    """Cuts the grid wherever the threadgroup that stands in changes."""
    grid = threadgroups_of(dispatch.threads, dispatch.threadgroup)
    origins = selection.box_origins.reshape(grid[::-1]).T
    changes = (np.diff(origins.swapaxes(0, axis), axis=0).any(axis=(1, 2)) for axis in range(3))
    edges = [np.flatnonzero(np.concatenate([[True], each, [True]])) for each in changes]
    places = np.indices([len(edge) - 1 for edge in edges]).reshape(3, -1)
    firsts, ends = (
        np.stack([edge[place + past] for edge, place in zip(edges, places, strict=True)], axis=1)
        for past in (0, 1)
    )
    return np.stack([positions_of(origins[tuple(firsts.T)].astype(np.int64), grid), firsts, ends], axis=1)
