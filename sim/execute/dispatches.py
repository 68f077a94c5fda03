"""Executes dispatches in order, and makes each distinct trace once."""

import hashlib
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sim.compiler.program import RegionKind
from sim.execute.detail.kernels.layout import SIMD_GROUP
from sim.execute.detail.observer import Observer
from sim.execute.indirect import sized_dispatch
from sim.execute.kernels.state import Space
from sim.execute.machine.encoding import Encoding
from sim.execute.machine.imageblocks import imageblock_regions
from sim.execute.machine.machine import BoundCommand, place_stage
from sim.execute.machine.memory import Memory
from sim.execute.machine.regions import BoundRegion, bind_regions, tile_bytes
from sim.execute.machine.threadgroups import threadgroups_of
from sim.execute.parallel.dispatch_parts import ThreadgroupRunner
from sim.execute.sampling.dependence import resources_of, uses_textures
from sim.execute.sampling.extrapolation import extrapolate
from sim.execute.sampling.probing import list_shifts
from sim.execute.sampling.selection import Selection, run_all, run_sample
from sim.trace import SEGMENT_BYTES, Stage, StageTrace
from sim.trace_detail import Launch
from sim.workload.model import Dispatch


@dataclass(frozen=True)
class _Precedent:
    """An execution whose trace holds for any later dispatch with the same branches and addresses."""

    trace: StageTrace
    reach_bytes: Sequence[int]
    phases: dict[int, int]  # of the regions that have address streams
    launch: Launch | None

    def holds_for(self, regions: Sequence[BoundRegion]) -> bool:
        fits = all(
            reach <= region.size_bytes for reach, region in zip(self.reach_bytes, regions, strict=True)
        )
        return fits and all(
            regions[i].start_bytes % SEGMENT_BYTES == phase for i, phase in self.phases.items()
        )


class DispatchRunner:
    def __init__(
        self, encodings: Sequence[Encoding], memory: Memory, budget_operations: int, observer: Observer | None
    ) -> None:
        self._observer = observer
        self._encodings, self._memory, self._budget_operations = encodings, memory, budget_operations
        self._versions: Counter[int | None] = Counter()
        self._precedents: dict[Hashable, list[_Precedent]] = {}
        self._traces_by_content: dict[bytes, StageTrace] = {}

    def note_writes(self, resources: Iterable[int]) -> None:
        self._versions.update(resources)

    def run(self, dispatch: Dispatch, in_full: bool) -> Stage:
        encoding, dispatch = self._encodings[dispatch.pipeline], sized_dispatch(dispatch, self._memory)
        signature, size = self._memory.workload.pipelines[dispatch.pipeline].signature, dispatch.imageblock
        imageblock = imageblock_regions(signature, *size) if size else None
        regions = bind_regions(encoding.program, dispatch.arguments, self._memory, imageblock)
        command = BoundCommand(encoding, dispatch.pipeline, regions, dispatch.place)
        if not all(dispatch.threads):
            idle = ThreadgroupRunner(dispatch, command, self._memory)
            if self._observer:
                self._observer.note_dispatch(dispatch, Launch(dispatch.pipeline, np.zeros(0, SIMD_GROUP)))
            return replace(idle.machine.stage(idle.simdgroups), after_barrier=dispatch.after_barrier)
        precedents = (
            []
            if uses_textures(dispatch)
            else self._precedents.setdefault(self._course_of(dispatch, regions), [])
        )
        precedent = next((known for known in reversed(precedents) if known.holds_for(regions)), None)
        executed_fraction = float(in_full)
        if precedent is None:
            precedent, executed_fraction = self._trace(dispatch, command, in_full)
            precedents.append(precedent)
        elif in_full:
            runner = ThreadgroupRunner(dispatch, command, self._memory)
            runner.machine.record_no_addresses()
            run_all(runner, threadgroups_of(dispatch.threads, dispatch.threadgroup))
        self.note_writes(
            resources_of((dispatch.arguments[i] for i in encoding.program.data_flow.written), self._memory)
        )
        if self._observer and precedent.launch:
            self._observer.note_dispatch(dispatch, precedent.launch)
        stage = place_stage(precedent.trace, [regions], self._memory)
        return replace(stage, after_barrier=dispatch.after_barrier, executed_fraction=executed_fraction)

    def _course_of(self, dispatch: Dispatch, regions: Sequence[BoundRegion]) -> Hashable:
        """All that can change the dispatch's branches and addresses."""
        program = self._encodings[dispatch.pipeline].program
        steering = [regions[1 + i] for i in sorted(program.data_flow.steering)]
        steering += (
            regions[i] for i, each in enumerate(program.regions) if each.kind is RegionKind.DISPLACEMENTS
        )
        contents = tuple((r.resource, r.start_bytes, self._versions[r.resource], r.data) for r in steering)
        tile = tuple(region for region in regions if region.space is Space.TILE)
        return dispatch.pipeline, dispatch.threads, dispatch.threadgroup, contents, tile

    def _trace(self, dispatch: Dispatch, command: BoundCommand, in_full: bool) -> tuple[_Precedent, float]:
        journal = self._observer.journal if self._observer else None
        runner, grid = (
            ThreadgroupRunner(dispatch, command, self._memory, journal),
            threadgroups_of(dispatch.threads, dispatch.threadgroup),
        )
        selection = run_all(runner, grid) if in_full else run_sample(runner, grid, self._budget_operations)
        machine, held_bytes = runner.machine, tile_bytes(command.regions)
        recording, ports = machine.recording()
        shape = (
            dispatch.pipeline,
            dispatch.threads,
            dispatch.threadgroup,
            held_bytes,
            machine.recorder.hottest_atomic_share(recording),
        )
        content = hashlib.sha256(repr(shape).encode())
        for array in (*recording, ports, selection.positions, machine.statistics):
            content.update(array.reshape(-1).view(np.uint8).data)
        if (trace := self._traces_by_content.get(content.digest())) is None:
            sample = extrapolate(recording, ports, selection, grid)
            sample = list_shifts(
                sample, recording, ports, lambda: ThreadgroupRunner(dispatch, command, self._memory)
            )
            trace = machine.trace(recording, ports, sample, selection.weights, runner.simdgroups, held_bytes)
            self._traces_by_content[content.digest()] = trace
        phases = {i: command.regions[i].start_bytes % SEGMENT_BYTES for i in ports["region"].tolist()}
        launch = self._observer.end_dispatch(dispatch, selection) if self._observer else None
        return _Precedent(trace, machine.reach_bytes, phases, launch), _share_of_threads(selection, dispatch)


def _share_of_threads(selection: Selection, dispatch: Dispatch) -> float:
    left = np.array(dispatch.threads) - selection.positions * dispatch.threadgroup
    return float(np.minimum(left, dispatch.threadgroup).prod(axis=1).sum() / np.prod(dispatch.threads))
