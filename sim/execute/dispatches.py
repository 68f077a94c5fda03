"""Executes dispatches in order, and makes each distinct trace once."""

import hashlib
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.recfunctions import repack_fields

from sim.execute.dependence import buffers_of
from sim.execute.encoding import encode
from sim.execute.extrapolation import extrapolate
from sim.execute.kernels.state import Space
from sim.execute.machine import Machine
from sim.execute.regions import BoundRegion, BufferStore, bind_regions, tile_bytes
from sim.execute.sampling import Selection, run_all, run_sample
from sim.execute.trace import SEGMENT_BYTES, Command, DispatchTrace, Size
from sim.workload.model import Dispatch, Workload

_PAGE_BYTES = 16_384


@dataclass(frozen=True)
class _Precedent:
    """An execution whose trace holds for any later dispatch with the same branches and addresses."""

    trace: int
    reach_bytes: Sequence[int]
    phases: dict[int, int]  # of the regions that have address streams

    def holds_for(self, regions: Sequence[BoundRegion]) -> bool:
        fits = all(
            reach <= region.size_bytes for reach, region in zip(self.reach_bytes, regions, strict=True)
        )
        return fits and all(
            regions[i].start_bytes % SEGMENT_BYTES == phase for i, phase in self.phases.items()
        )


class DispatchRunner:
    def __init__(self, workload: Workload, budget_operations: int) -> None:
        self.store = BufferStore(workload.buffers)
        self.traces: list[DispatchTrace] = []
        self._workload, self._budget_operations = workload, budget_operations
        self._encodings = [encode(pipeline.program) for pipeline in workload.pipelines]
        self._versions: Counter[int | None] = Counter()
        self._precedents: dict[Hashable, list[_Precedent]] = {}
        self._traces_by_content: dict[bytes, int] = {}
        self._addresses: dict[int | bytes, int] = {}
        self._next_address = _PAGE_BYTES
        for index, buffer in enumerate(workload.buffers):
            self._place(index, buffer.size_bytes)

    def run(self, dispatch: Dispatch, in_full: bool) -> Command:
        program = self._encodings[dispatch.pipeline].program
        regions = bind_regions(program, dispatch, self._workload.buffers)
        precedents = self._precedents.setdefault(self._course_of(dispatch, regions), [])
        precedent = next((known for known in precedents if known.holds_for(regions)), None)
        executed_threads = int(np.prod(dispatch.threads)) if in_full else 0
        if precedent is None:
            precedent, executed_threads = self._trace(dispatch, regions, in_full)
            precedents.append(precedent)
        elif in_full:
            machine = Machine(self._encodings[dispatch.pipeline], dispatch, regions, self.store)
            machine.record_no_addresses()
            run_all(machine, _grid_of(dispatch))
        self._versions.update(buffers_of(dispatch, program.data_flow.written))
        addresses = tuple(
            self._address(region) if i in precedent.phases else 0 for i, region in enumerate(regions)
        )
        return Command(dispatch.label, precedent.trace, addresses, dispatch.after_barrier, executed_threads)

    def _course_of(self, dispatch: Dispatch, regions: Sequence[BoundRegion]) -> Hashable:
        """All that can change the dispatch's branches and addresses."""
        steering = (
            regions[1 + i] for i in sorted(self._encodings[dispatch.pipeline].program.data_flow.steering)
        )
        contents = tuple((r.buffer, r.start_bytes, self._versions[r.buffer], r.data) for r in steering)
        tile = tuple(region for region in regions if region.space is Space.TILE)
        return dispatch.pipeline, dispatch.threads, dispatch.threadgroup, contents, tile

    def _trace(
        self, dispatch: Dispatch, regions: Sequence[BoundRegion], in_full: bool
    ) -> tuple[_Precedent, int]:
        encoding, grid = self._encodings[dispatch.pipeline], _grid_of(dispatch)
        machine = Machine(encoding, dispatch, regions, self.store)
        selection = run_all(machine, grid) if in_full else run_sample(machine, grid, self._budget_operations)
        recording = machine.recording()
        content = hashlib.sha256(
            repr((dispatch.pipeline, dispatch.threads, dispatch.threadgroup, tile_bytes(regions))).encode()
        )
        for array in (
            *recording,
            selection.positions,
            machine.site_passes,
            np.array(machine.hottest_atomic_share),
        ):
            content.update(repack_fields(array).data)
        index = self._traces_by_content.setdefault(content.digest(), len(self.traces))
        if index == len(self.traces):
            self.traces.append(
                DispatchTrace(
                    pipeline=dispatch.pipeline,
                    threads=dispatch.threads,
                    threadgroup=dispatch.threadgroup,
                    tile_bytes=tile_bytes(regions),
                    recording=recording,
                    sample=extrapolate(recording, selection, grid, len(encoding.sites), len(regions)),
                    weights=selection.weights,
                    site_passes=machine.site_passes,
                    hottest_atomic_share=machine.hottest_atomic_share,
                )
            )
        traced = np.flatnonzero(np.bincount(recording.streams["region"])).tolist()
        phases = {i: regions[i].start_bytes % SEGMENT_BYTES for i in traced}
        return _Precedent(index, machine.reach_bytes.tolist(), phases), _threads_in(selection, dispatch)

    def _address(self, region: BoundRegion) -> int:
        return (
            self._place(region.data if region.buffer is None else region.buffer, region.size_bytes)
            + region.start_bytes
        )

    def _place(self, owner: int | bytes, size_bytes: int) -> int:
        if owner not in self._addresses:
            self._addresses[owner] = self._next_address
            self._next_address += size_bytes + -size_bytes % _PAGE_BYTES
        return self._addresses[owner]


def _grid_of(dispatch: Dispatch) -> Size:
    x, y, z = (
        -(-threads // size) for threads, size in zip(dispatch.threads, dispatch.threadgroup, strict=True)
    )
    return x, y, z


def _threads_in(selection: Selection, dispatch: Dispatch) -> int:
    left = np.array(dispatch.threads) - selection.positions * dispatch.threadgroup
    return int(np.minimum(left, dispatch.threadgroup).prod(axis=1).sum())
