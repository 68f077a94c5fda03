"""Keeps Ray's workers busy: one task for each trace, and batches of replays that fan out from it.

A trace goes from its task to the replays through the object store, and never to the driver. A new trace is
begun only when no replay is waiting, so both the tasks in flight and the live traces stay few. Ray may run a
task twice, so only the driver writes.
"""

import math
import pickle
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray
from ray.exceptions import RayError

from hwmodels.chip import Chip
from scenarios.limits import changed_limits
from sim.store.ids import model_version
from sim.sweep.needs import data_bytes
from sim.sweep.plan import Plan, Run
from sim.sweep.ray.nodes import Capacity, check_version, fault_of_loss, prepare_to_execute
from sim.sweep.ray.shipping import pack
from sim.sweep.recorder import Recorder
from sim.sweep.reporter import Reporter
from sim.sweep.signals import signals_held
from sim.sweep.staging import StagingArea, unpack
from sim.sweep.tasks import Replayed, Traced, make_trace, replay_runs
from sim.trace import Trace

_SHORTEST_BATCH_S = 1.0
_DRIVER_S_PER_TASK = 0.01
_BATCH_GROWTH = 4
_LARGEST_BATCH = 256


@ray.remote(num_returns=2)
def _trace_task(
    version: str, limits: Mapping[str, str], recipe: bytes, arrays: Mapping[str, Any], detail: bool
) -> tuple[Trace | None, Traced]:
    """`arrays` has references to the object store."""
    prepare_to_execute(version, limits)
    trace, traced = make_trace(unpack(recipe, lambda name: ray.get(arrays[name])), detail)
    large: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(trace, protocol=5, buffer_callback=large.append)
    return trace, replace(traced, size_bytes=len(rest) + sum(each.raw().nbytes for each in large))


@ray.remote
def _replay_task(
    version: str, trace: Trace, chips: Mapping[str, Chip], custom: bytes, detail: bool
) -> Replayed:
    check_version(version)
    return replay_runs(trace, chips, pickle.loads(custom), detail)


def next_batch_size(runs: int, seconds: float, tasks_in_flight: int) -> int:
    """After so many runs took so long. On a large cluster batches are longer, so that the driver keeps up."""
    wanted_s = max(_SHORTEST_BATCH_S, _DRIVER_S_PER_TASK * tasks_in_flight)
    fitting = int(wanted_s * runs / max(seconds, 1e-3))
    return max(1, min(fitting, _BATCH_GROWTH * runs, _LARGEST_BATCH))


@dataclass
class _Source:
    """A trace, and the runs on it that are yet to be handed out."""

    trace: Any  # its reference in the object store
    runs: deque[Run]
    size_bytes: int = 0
    batch_size: int = 1


class FanOut:
    def __init__(
        self,
        plan: Plan,
        staging: StagingArea,
        recorder: Recorder,
        reporter: Reporter,
        detail: bool,
        workers: int | None,
    ) -> None:
        self._plan, self._staging, self._recorder = plan, staging, recorder
        self._detail, self._capacity = detail, Capacity(reporter, workers)
        self._custom = ray.put(pack(plan.custom, plan.custom))
        self._ready: deque[_Source] = deque()
        self._suspects: deque[tuple[_Source, Run]] = deque()  # of batches that were lost, to be run alone
        self._in_flight: dict[Any, tuple[_Source, list[Run] | None]] = {}  # no runs: it makes the trace
        # Those of the last trace, by name. Traces that share an array come one after another.
        self._arrays: dict[str, Any] = {}
        self._unsent = 0
        self._first_batch_size = 1

    def run(self, replays: Mapping[str, list[Run]]) -> None:
        unstarted = deque(replays.items())
        self._unsent = sum(map(len, replays.values()))
        with signals_held() as obey_signals:
            while unstarted or self._ready or self._suspects or self._in_flight:
                obey_signals()
                self._fill_window(unstarted)
                ray.wait(list(self._in_flight), timeout=1)
                finished, _ = ray.wait(list(self._in_flight), num_returns=len(self._in_flight), timeout=0)
                for task in finished:
                    self._collect(task)
                self._recorder.write_if_due()

    def _fill_window(self, unstarted: deque[tuple[str, list[Run]]]) -> None:
        self._capacity.survey()
        while len(self._in_flight) < self._capacity.window:
            if self._suspects:
                source, run = self._suspects.popleft()
                self._send(source, [run])
            elif self._ready:
                self._send_batch()
            elif unstarted:
                self._send_trace(*unstarted.popleft())
            else:
                break

    def _send_trace(self, trace_id: str, runs: list[Run]) -> None:
        earlier, self._arrays = self._arrays, {}

        def shipped(name: str) -> NDArray[np.uint8]:
            array = self._staging.array(name)
            self._arrays[name] = earlier.get(name) or self._arrays.get(name) or ray.put(array)
            return array

        recipe = self._staging.packed(trace_id)
        held_bytes = data_bytes(unpack(recipe, shipped).workload)
        task: Any = _trace_task.options(memory=self._capacity.memory_bytes(held_bytes))
        trace, traced = task.remote(model_version(), changed_limits(), recipe, self._arrays, self._detail)
        self._in_flight[traced] = (_Source(trace, deque(runs)), None)

    def _send_batch(self) -> None:
        source = self._ready[0]
        # Batches shrink toward the end, so that the workers finish together.
        size = min(source.batch_size, len(source.runs), math.ceil(self._unsent / self._capacity.window))
        self._unsent -= size
        self._send(source, [source.runs.popleft() for _ in range(size)])
        if not source.runs:
            self._ready.popleft()

    def _send(self, source: _Source, runs: list[Run]) -> None:
        chips = {self._plan.run_id(run): run.hardware.chip for run in runs}
        task = _replay_task.options(memory=self._capacity.memory_bytes(source.size_bytes))
        sent = task.remote(model_version(), source.trace, chips, self._custom, self._detail)
        self._in_flight[sent] = (source, runs)

    def _collect(self, task: Any) -> None:
        source, runs = self._in_flight.pop(task)
        try:
            answer = ray.get(task)
        except RayError as error:
            self._lost(source, runs, error)
            return
        if runs is None:
            self._traced(source, answer)
        else:
            self._recorder.add_runs(runs, answer)
            source.batch_size = next_batch_size(len(runs), answer.seconds, self._capacity.window)
            # Another trace may take far longer, so its first batches stay small.
            self._first_batch_size = min(source.batch_size, _BATCH_GROWTH)

    def _traced(self, source: _Source, traced: Traced) -> None:
        if traced.fault:
            self._unsent -= len(source.runs)
            self._recorder.add_fault(list(source.runs), traced.fault)
            return
        self._recorder.add(traced.tables)
        self._recorder.warn(traced.warnings)
        source.size_bytes, source.batch_size = traced.size_bytes, self._first_batch_size
        if source.runs:
            self._ready.append(source)

    def _lost(self, source: _Source, runs: list[Run] | None, error: RayError) -> None:
        fault = fault_of_loss(error)
        if runs is None:
            self._traced(source, Traced(fault))
        elif len(runs) > 1:
            self._suspects.extend((source, run) for run in runs)
        else:
            self._recorder.add_fault(runs, fault)
