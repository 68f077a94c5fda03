"""Keeps Ray's workers busy: one task for each trace, and batches of replays that fan out from it.

A trace goes from its task to the replays through the object store, and never to the driver. A new trace is
begun only when no replay is waiting, so both the tasks in flight and the live traces stay few. Ray may run a
task twice, so only the driver writes.
"""

import math
import os
import pickle
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from hwmodels.chip import Chip
from scenarios.limits import adopt_limits, changed_limits
from sim.host import THREADS_VARIABLE
from sim.store.ids import model_version
from sim.sweep.needs import data_bytes
from sim.sweep.plan import Fault, Plan, Recipe, Run
from sim.sweep.ray.shipping import pack
from sim.sweep.recorder import Recorder
from sim.sweep.reporter import Reporter
from sim.sweep.staging import StagingArea
from sim.sweep.tasks import Replayed, Traced, make_trace, replay_runs
from sim.trace import Trace
from tilesim.errors import ClusterError

_TASKS_PER_WORKER = 2  # one runs while the next one travels
_SHORTEST_BATCH_S = 1.0
_DRIVER_S_PER_TASK = 0.01
_BATCH_GROWTH = 4
_LARGEST_BATCH = 256
_WORKER_BYTES = 512 * 2**20  # Python, Numba and the state of the caches
_MEMORY_STEP_BYTES = 128 * 2**20
_SURVEY_EVERY_S = 5.0


def _check_version(expected: str) -> None:
    if model_version() != expected:
        raise ClusterError(f"it has model version {model_version()}, and this machine has {expected}")


@ray.remote(num_returns=2)
def _trace_task(
    version: str, limits: Mapping[str, str], recipe: Recipe, detail: bool
) -> tuple[Trace | None, Traced]:
    _check_version(version)
    adopt_limits(limits)
    os.environ[THREADS_VARIABLE] = "1"  # a task has one CPU
    return make_trace(recipe, detail)


@ray.remote
def _replay_task(
    version: str, trace: Trace, chips: Mapping[str, Chip], custom: bytes, detail: bool
) -> Replayed:
    _check_version(version)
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
        self._plan, self._staging, self._recorder, self._reporter = plan, staging, recorder, reporter
        self._detail, self._most_workers = detail, workers
        self._custom = ray.put(pack(plan.custom, plan.custom))
        self._ready: deque[_Source] = deque()
        self._suspects: deque[tuple[_Source, Run]] = deque()  # of batches that were lost, to be run alone
        self._in_flight: dict[Any, tuple[_Source, list[Run] | None]] = {}  # no runs: it makes the trace
        self._unsent = 0
        self._window = self._first_batch_size = 1
        self._node_bytes = math.inf
        self._surveyed = -math.inf

    def run(self, replays: Mapping[str, list[Run]]) -> None:
        unstarted = deque(replays)
        self._unsent = sum(map(len, replays.values()))
        while unstarted or self._ready or self._suspects or self._in_flight:
            self._survey()
            while len(self._in_flight) < self._window:
                if self._suspects:
                    source, run = self._suspects.popleft()
                    self._send(source, [run])
                elif self._ready:
                    self._send_batch()
                elif unstarted:
                    trace_id = unstarted.popleft()
                    self._send_trace(trace_id, replays[trace_id])
                else:
                    break
            ray.wait(list(self._in_flight), timeout=1)
            finished, _ = ray.wait(list(self._in_flight), num_returns=len(self._in_flight), timeout=0)
            for task in finished:
                self._collect(task)
            self._recorder.write_if_due()

    def _survey(self) -> None:
        """Clusters grow and shrink."""
        if time.monotonic() - self._surveyed < _SURVEY_EVERY_S:
            return
        alive = (node["Resources"] for node in ray.nodes() if node["Alive"])  # type: ignore[no-untyped-call]
        nodes = [node for node in alive if node.get("CPU")]
        if not nodes and self._surveyed == -math.inf:
            self._reporter.note("The cluster has no CPUs. Waiting for nodes to join.")
        cpus = int(sum(node["CPU"] for node in nodes))
        self._window = _TASKS_PER_WORKER * max(cpus, 1)
        if self._most_workers and self._most_workers < cpus:
            self._window = self._most_workers
        self._node_bytes = max((node.get("memory", 0) for node in nodes), default=math.inf)
        self._surveyed = time.monotonic()

    def _memory(self, held_bytes: int) -> int:
        # Ray leases workers anew for each distinct amount, so amounts are rounded.
        rounded_bytes = math.ceil(2 * held_bytes / _MEMORY_STEP_BYTES) * _MEMORY_STEP_BYTES
        # A task that asks for more than any node has would wait for ever.
        return int(min(_WORKER_BYTES + rounded_bytes, self._node_bytes))

    def _send_trace(self, trace_id: str, runs: list[Run]) -> None:
        recipe = self._staging.get(trace_id)
        task: Any = _trace_task.options(memory=self._memory(data_bytes(recipe.workload)))
        trace, traced = task.remote(model_version(), changed_limits(), recipe, self._detail)
        self._in_flight[traced] = (_Source(trace, deque(runs)), None)

    def _send_batch(self) -> None:
        source = self._ready[0]
        # Batches shrink toward the end, so that the workers finish together.
        size = min(source.batch_size, len(source.runs), math.ceil(self._unsent / self._window))
        self._unsent -= size
        self._send(source, [source.runs.popleft() for _ in range(size)])
        if not source.runs:
            self._ready.popleft()

    def _send(self, source: _Source, runs: list[Run]) -> None:
        chips = {self._plan.run_id(run): run.hardware.chip for run in runs}
        task = _replay_task.options(memory=self._memory(source.size_bytes))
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
            source.batch_size = next_batch_size(len(runs), answer.seconds, self._window)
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
        """Ray has already tried the task four times."""
        cause = error.cause if isinstance(error, RayTaskError) else error
        # The tasks catch what a run raises, so any other exception is about the worker's installation.
        if not isinstance(cause, RayError) or isinstance(cause, ray.exceptions.RaySystemError):
            raise ClusterError(
                f"a worker cannot run this tilesim; install the same one on all nodes: {cause}"
            )
        fault = Fault("failed", f"{type(cause).__name__}: {str(cause).strip().splitlines()[0]}")
        if runs is None:
            self._traced(source, Traced(fault))
        elif len(runs) > 1:
            self._suspects.extend((source, run) for run in runs)
        else:
            self._recorder.add_fault(runs, fault)
