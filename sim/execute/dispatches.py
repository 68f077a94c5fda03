"""Executes dispatches in order, and makes each distinct trace once."""

import hashlib
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from weakref import WeakValueDictionary

import numpy as np

from scenarios.frozen import frozen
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
from sim.execute.machine.threadgroups import positions_of, threadgroups_of
from sim.execute.parallel.dispatch_parts import ThreadgroupRunner
from sim.execute.sampling.dependence import resources_of, uses_textures
from sim.execute.sampling.probe import Probe
from sim.execute.sampling.selection import Selection, is_worth_a_probe, select
from sim.execute.spare_machines import SpareMachines
from sim.memo import recent
from sim.trace import SEGMENT_BYTES, Sample, Stage, StageTrace
from sim.trace_detail import Launch
from sim.workload.model import Dispatch

_REMEMBERED_BYTES = 256 * 2**20


@frozen
class _Traced:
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
        self, encodings: Sequence[Encoding], memory: Memory, is_exact: bool, observer: Observer | None
    ) -> None:
        self._encodings, self._memory, self._is_exact, self._observer = encodings, memory, is_exact, observer
        self._machines = SpareMachines()
        self._versions: Counter[int | None] = Counter()
        # The latest for each way of steering: the versions of the resources that steered it, and its traces.
        self._traced = recent(
            _REMEMBERED_BYTES, lambda known: sum(each.trace.size_bytes for each in known[1])
        )
        self._traces_by_content: WeakValueDictionary[Hashable, StageTrace] = WeakValueDictionary()

    def note_writes(self, resources: Iterable[int]) -> None:
        self._versions.update(resources)

    def forget(self, resource: int) -> None:
        del self._versions[resource]

    def run(self, dispatch: Dispatch, in_full: bool) -> Stage:
        encoding, dispatch = self._encodings[dispatch.pipeline], sized_dispatch(dispatch, self._memory)
        signature, size = self._memory.inventory.pipelines[dispatch.pipeline].signature, dispatch.imageblock
        imageblock = imageblock_regions(signature, *size) if size else None
        regions = bind_regions(encoding.program, dispatch.arguments, self._memory, imageblock)
        command = BoundCommand(encoding, dispatch.pipeline, regions, dispatch.place)
        if not all(dispatch.threads):
            idle = ThreadgroupRunner(dispatch, command, self._memory)
            if self._observer:
                self._observer.note_dispatch(dispatch, Launch(dispatch.pipeline, np.zeros(0, SIMD_GROUP)))
            return replace(idle.machine.stage(idle.simdgroups), after_barrier=dispatch.after_barrier)
        steering, versions = self._steering_of(dispatch, regions)
        known_versions, earlier = self._traced.get(steering, (None, ()))
        earlier = earlier if known_versions == versions else ()
        traced = next((known for known in reversed(earlier) if known.holds_for(regions)), None)
        executed_fraction, has_run = 0.0, False
        # First, since one that faults may have written too.
        flow = encoding.program.data_flow
        self.note_writes(resources_of((dispatch.arguments[i] for i in flow.written), self._memory))
        if traced is None:
            traced, selection = self._trace(dispatch, command, in_full)
            if not uses_textures(dispatch):
                self._traced[steering] = versions, (*earlier, traced)
            has_run = selection is None
            executed_fraction = 1 if selection is None else _share_of_threads(selection, dispatch)
        if in_full and not has_run:
            executed_fraction = 1
            with self._machines.runner(dispatch, command, self._memory) as runner:
                runner.machine.record_no_addresses()
                _run(runner, dispatch, None)
        if self._observer and traced.launch:
            self._observer.note_dispatch(dispatch, traced.launch)
        stage = place_stage(traced.trace, [regions], self._memory)
        return Stage(stage.trace, stage.addresses, stage.resources, dispatch.after_barrier, executed_fraction)

    def _steering_of(self, dispatch: Dispatch, regions: Sequence[BoundRegion]) -> tuple[Hashable, Hashable]:
        """All that can change the dispatch's branches and addresses: what it is given, and their versions."""
        program = self._encodings[dispatch.pipeline].program
        steering = [regions[1 + i] for i in sorted(program.data_flow.steering)]
        steering += (
            regions[i] for i, each in enumerate(program.regions) if each.kind is RegionKind.DISPLACEMENTS
        )
        # What it writes through one parameter may steer it through another.
        resources = {region.resource for region in steering}
        steering += (
            regions[1 + i] for i in sorted(program.data_flow.written) if regions[1 + i].resource in resources
        )
        contents = tuple((r.resource, r.start_bytes, r.data) for r in steering)
        tile = tuple(region for region in regions if region.space is Space.TILE)
        versions = tuple(self._versions[region.resource] for region in steering)
        return (dispatch.pipeline, dispatch.threads, dispatch.threadgroup, contents, tile), versions

    def _trace(
        self, dispatch: Dispatch, command: BoundCommand, in_full: bool
    ) -> tuple[_Traced, Selection | None]:
        """Buffers change only if it is wanted in full and has no selection.

        Whether a dispatch has one never depends on later work.
        """
        selection, probed_bytes = None, [0] * len(command.regions)
        grid = threadgroups_of(dispatch.threads, dispatch.threadgroup)
        may_sample = not self._is_exact and is_worth_a_probe(grid)
        blank = self._steering_alone(dispatch) if may_sample or not in_full else None
        if may_sample and blank:
            probe = Probe(dispatch, command, blank)
            if selection := select(probe, grid):
                probed_bytes = probe.runner.machine.reach_bytes
        memory = blank if blank and (selection or not in_full) else self._memory
        if memory is blank and not selection:  # zeros take memory once they are written over
            written = self._encodings[dispatch.pipeline].program.data_flow.written
            memory.check_room_for(resources_of((dispatch.arguments[i] for i in written), memory))
        journal = self._observer.journal if self._observer else None
        with self._machines.runner(dispatch, command, memory, journal) as runner:
            _run(runner, dispatch, selection)
            machine, held_bytes = runner.machine, tile_bytes(command.regions)
            recording, ports = machine.recording()
            sample = selection.sample_for(ports) if selection else Sample.whole(math.prod(grid))
            weights = selection.weights if selection else np.ones(math.prod(grid), np.int64)
            trace = machine.trace(recording, ports, sample, weights, runner.simdgroups, held_bytes)
            reach_bytes = list(map(max, machine.reach_bytes, probed_bytes))
        identity = _content_of(trace, dispatch)
        traced = _Traced(
            self._traces_by_content.setdefault(identity, replace(trace, identity=identity)),
            reach_bytes,
            {i: command.regions[i].start_bytes % SEGMENT_BYTES for i in ports["region"].tolist()},
            self._observer.end_dispatch(dispatch, selection) if self._observer else None,
        )
        return traced, selection

    def _steering_alone(self, dispatch: Dispatch) -> Memory | None:
        """With only the contents that steer it. None if its threadgroups may steer each other."""
        flow = self._encodings[dispatch.pipeline].program.data_flow
        bound, steering, written = (
            resources_of((dispatch.arguments[i] for i in parameters), self._memory)
            for parameters in (range(len(dispatch.arguments)), flow.steering, flow.written)
        )
        if uses_textures(dispatch) or flow.steered_by_atomics or steering & written:
            return None
        return self._memory.with_only(steering, blank=bound - steering)


def _content_of(trace: StageTrace, dispatch: Dispatch) -> bytes:
    shape = (
        dispatch.pipeline,
        dispatch.threads,
        dispatch.threadgroup,
        trace.tile_bytes,
        trace.hottest_atomic_share,
        trace.stack_bytes,
    )
    content = hashlib.sha256(repr(shape).encode())
    for array in (*trace.recording, trace.ports, *trace.sample, trace.statistics, *trace.site_passes):
        content.update(np.ascontiguousarray(array).data)
    return content.digest()


def _run(runner: ThreadgroupRunner, dispatch: Dispatch, selection: Selection | None) -> None:
    """The selected threadgroups, or all."""
    grid = threadgroups_of(dispatch.threads, dispatch.threadgroup)
    if selection is None:
        runner.run_last(positions_of(np.arange(math.prod(grid)), grid))
        return
    positions, weights = positions_of(selection.executed, grid), selection.weights
    for weight in np.unique(weights[weights > 1])[::-1].tolist():
        with runner.machine.counting(weight):
            runner.run(positions[weights == weight])
    runner.run_last(positions[weights == 1])


def _share_of_threads(selection: Selection, dispatch: Dispatch) -> float:
    positions = positions_of(selection.executed, threadgroups_of(dispatch.threads, dispatch.threadgroup))
    left = np.array(dispatch.threads) - positions * dispatch.threadgroup
    return float(np.minimum(left, dispatch.threadgroup).prod(axis=1).sum() / np.prod(dispatch.threads))
