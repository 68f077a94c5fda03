"""The model's time for each case. Traces and times are cached, and scenarios are spread over processes."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import joblib

from hwmodels.chip import Chip
from scenarios.files.load import load_scenario
from sim.cache import cached, digest, engine_digest, source_digest
from sim.counters.error_range import kind_of
from sim.counters.tables.work_rows import work_rows
from sim.execute import profile_of, trace_of
from sim.execute.profile import Profile
from sim.host import thread_count
from sim.replay import replay
from sim.replay.pricing.block_counts import Reals
from sim.replay.roofline import stage_traffic
from sim.sweep.needs import RENDER_FAMILIES
from sim.sweep.priming import compile_once
from sim.sweep.reporter import Reporter
from sim.sweep.tasks import fault_of
from sim.trace import Trace
from sim.workload import prepare
from tilesim.errors import RunError
from tilesim.studies.cases import Case, Params

_Job = TypeVar("_Job")
_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Prediction:
    gpu_us: float
    kind: str
    top_limiter: str | None
    top_stall: str | None
    traffic: Reals  # [stage, Traffic]


@dataclass(frozen=True)
class Failure:
    error: str


class Work:
    """One scenario with its parameters. It is traced only if an answer is not in the cache."""

    def __init__(self, scenario: str, params: Params) -> None:
        self._workload = prepare(load_scenario(scenario, dict(params)))
        self._traces: dict[Profile, Trace] = {}

    def trace(self, chip: Chip) -> Trace:
        if (profile := profile_of(self._workload, chip)) not in self._traces:
            self._traces[profile] = trace_of(self._workload, profile=profile)
        return self._traces[profile]

    def predict(self, chip: Chip) -> Prediction:
        code = engine_digest(), source_digest("tilesim/studies")
        key = digest(self._workload.digest, chip.model_dump_json(), *code)
        return cached("predictions", key, partial(self._replay, chip))

    def _replay(self, chip: Chip) -> Prediction:
        trace = self.trace(chip)
        timing = replay(trace, chip)
        run = work_rows(trace, chip, timing).run
        return Prediction(
            run["gpu_time_us"], kind_of(trace), run["top_limiter"], run["top_stall"], stage_traffic(timing)
        )


@dataclass(frozen=True)
class Pool:
    workers: int | None  # None: one for each core
    reporter: Reporter

    def predict(self, chips: Mapping[Case, Chip]) -> dict[Case, Prediction | Failure]:
        return self.map("Simulating", Work.predict, chips)

    def map(
        self, stage: str, function: Callable[[Work, _Job], _Answer], jobs: Mapping[Case, _Job]
    ) -> dict[Case, _Answer | Failure]:
        """Cases that share their work go to one process."""
        groups: dict[tuple[str, Params], dict[Case, _Job]] = defaultdict(dict)
        for case, job in jobs.items():
            groups[case.scenario, case.params][case] = job
        compile_once(RENDER_FAMILIES if any(case.kind == "render" for case in jobs) else (), self.reporter)
        self.reporter.start(stage, len(jobs))
        workers = max(min(thread_count() if self.workers is None else self.workers, len(groups)), 1)
        parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        answers: dict[Case, _Answer | Failure] = {}
        try:
            for own in parallel(joblib.delayed(_answer)(function, *key, own) for key, own in groups.items()):
                answers |= own
                self.reporter.advance(len(own))
        except BrokenExecutor:
            raise RunError("a worker was lost, perhaps for lack of memory; try fewer workers") from None
        return {case: answers[case] for case in jobs}


def _answer(
    function: Callable[[Work, _Job], _Answer], scenario: str, params: Params, jobs: Mapping[Case, _Job]
) -> dict[Case, _Answer | Failure]:
    answers: dict[Case, _Answer | Failure] = {}
    work = None
    for case, job in jobs.items():
        try:
            work = work or Work(scenario, params)
            answers[case] = function(work, job)
        except Exception as error:
            answers[case] = Failure(fault_of(error).error)
    return answers
