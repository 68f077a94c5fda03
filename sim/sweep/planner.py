"""Checks every configuration of a sweep before any is computed, and gives the plan."""

import logging
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from numpy.typing import ArrayLike

from scenarios.files.load import load_scenario
from scenarios.scalars import comparable
from sim.errors import MetalLimitError
from sim.execute import Profile, profile_of
from sim.store import ids
from sim.sweep.custom import Custom
from sim.sweep.hardware import BaseChip, Hardware, Settings
from sim.sweep.needs import kernel_families
from sim.sweep.plan import Fault, Plan, Recipe, Work
from sim.sweep.points import Point, exclusions_met, points, run_count
from sim.sweep.reporter import Reporter
from sim.sweep.spec import Name, Section, Source, Spec
from sim.sweep.staging import StagingArea
from sim.sweep.warnings import Warner
from sim.workload import prepare
from sim.workload.model import Workload
from tilesim.errors import InputError

MAX_RUNS = 1_000_000
_MOST_LIBRARIES = 64

_log = logging.getLogger("tilesim")


def make_plan(
    spec: Spec,
    staging: StagingArea,
    reporter: Reporter,
    custom: Custom,
    buffers: Mapping[str, ArrayLike] | None = None,
    max_runs: int = MAX_RUNS,
) -> Plan:
    """Raises a mistake that all of a scenario's points share. One that only some have is their fault."""
    if (count := run_count(spec)) > max_runs:
        raise spec.document.error(
            f"this sweep has {count:,} runs, and the limit is {max_runs:,}. "
            f"Draw a {'smaller ' * bool(spec.sample)}`sample`, or raise the limit with --max-runs."
        )
    if custom.scheduler and (factor := spec.factors.get(Name("set", "scheduler"))):
        raise factor.node.error("a scheduler class replaces this field, so give one or the other")
    created_at = datetime.now(UTC)
    requests = _gather(spec, _declared_params(spec, buffers))
    if not any(requests):
        raise spec.document["exclude"].error("the exclusions leave no run")
    reporter.start("Checking", sum(map(len, requests)))
    works: list[Work] = []
    for source, by_params in zip(spec.scenarios, requests, strict=True):
        found = _Works(spec, source, staging, buffers).prepare_all(by_params, reporter)
        if twins := {work.scenario for work in found} & {work.scenario for work in works}:
            raise spec.document["scenarios"].error(
                f"two scenarios are called {min(twins)}; give one of them another `name`"
            )
        works += found
    return Plan(works, custom, spec.exact, created_at)


def _declared_params(spec: Spec, buffers: Mapping[str, ArrayLike] | None) -> list[set[str]]:
    """Of several scenarios, each takes the swept parameters that it declares."""
    swept = {name.name: factor for name, factor in spec.factors.items() if name.section == "params"}
    if len(spec.scenarios) == 1:
        return [set(swept)]
    declared = [set(load_scenario(source, {}, buffers).params) for source in spec.scenarios]
    known = sorted(set().union(*declared))
    for name, factor in swept.items():
        if name not in known:
            raise factor.node.unknown("parameter", name, known)
    return declared


def _settings(point: Point, section: Section) -> Settings:
    return tuple((name.name, value) for name, value in point.items() if name.section == section)


def _gather(spec: Spec, declared: list[set[str]]) -> list[dict[Settings, list[Hardware]]]:
    """For each scenario, the hardware on which each set of parameters runs."""
    requests: list[dict[Settings, list[Hardware]]] = [{} for _ in spec.scenarios]
    chips, unused = _Chips(spec), set(spec.exclusions)
    for whole_point in points(spec):
        for position, names in enumerate(declared):
            point = {n: value for n, value in whole_point.items() if n.section == "set" or n.name in names}
            params, overrides = _settings(point, "params"), _settings(point, "set")
            for name in chips.bases:
                if met := exclusions_met(spec, position, name, point):
                    unused -= met
                else:
                    requests[position].setdefault(params, []).append(chips.hardware(name, overrides))
    for exclusion in spec.exclusions:
        if exclusion in unused and not spec.sample:
            _log.warning("%s", exclusion.node.error("no run meets this, so it leaves out nothing"))
    return requests


class _Chips:
    """Makes each distinct chip once, however it is written."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.bases: dict[str, BaseChip] = {}  # by name
        self._by_request: dict[tuple[str, Settings], Hardware] = {}
        self._by_value: dict[tuple[str, Settings], Hardware] = {}
        for base in map(BaseChip, spec.chips):
            if self.bases.setdefault(base.chip.name, base).chip_id != base.chip_id:
                raise spec.document["chips"].error(f"two different chips are called {base.chip.name}")

    def hardware(self, name: str, overrides: Settings) -> Hardware:
        if (name, overrides) not in self._by_request:
            base = self.bases[name]
            try:
                changes = base.changes(overrides)
            except InputError as error:
                raise _at_factor(self._spec, "set", error, f"{name} with {_show(overrides)}") from None
            found = self._by_value.setdefault((name, changes), Hardware(base, dict(changes)))
            self._by_request[name, overrides] = found
        return self._by_request[name, overrides]


class _Works:
    """Prepares one scenario with each of its sets of parameters."""

    def __init__(
        self, spec: Spec, source: Source, staging: StagingArea, buffers: Mapping[str, ArrayLike] | None
    ) -> None:
        self._spec, self._source, self._staging, self._buffers = spec, source, staging, buffers
        self._libraries: dict[str, Any] = {}
        self._warner = Warner()
        self._first_mistake: Exception | None = None

    def prepare_all(self, requests: Mapping[Settings, list[Hardware]], reporter: Reporter) -> list[Work]:
        works: dict[str, Work] = {}
        for params, hardware in requests.items():
            for work in self._prepare(dict(params), hardware):
                key = ids.content_id(work.params, work.trace_id, work.fault)
                works.setdefault(key, work).hardware.update(work.hardware)
            reporter.advance(1)
        loaded = next((work for work in works.values() if work.trace_id), None)
        if self._first_mistake and not loaded:
            raise self._first_mistake
        for work in works.values():
            if loaded and not work.scenario:
                work.scenario = loaded.scenario
        return list(works.values())

    def _prepare(self, params: dict[str, object], hardware: list[Hardware]) -> list[Work]:
        name = ""
        values: Mapping[str, object] = {key: _typed(value) for key, value in params.items()}
        if len(self._libraries) > _MOST_LIBRARIES:
            self._libraries.clear()
        try:
            scenario = load_scenario(self._source, params, self._buffers)
            name, values = scenario.name, scenario.params
            return self._by_trace(name, values, prepare(scenario, self._libraries), hardware)
        except MetalLimitError as error:
            fault = Fault("invalid", str(error))
        except InputError as error:
            if error.line is None and error.field.startswith("params"):
                raise _at_factor(self._spec, "params", error, error.file) from None
            self._first_mistake = self._first_mistake or error
            fault = Fault("failed", str(error))
        return [Work(name, values, fault=fault, hardware=dict.fromkeys(hardware))]

    def _by_trace(
        self, name: str, params: Mapping[str, object], workload: Workload, hardware: list[Hardware]
    ) -> list[Work]:
        """Chips that look alike to execution share a trace."""
        self._warner.warn(workload.warnings)
        sources_id = ids.content_id(dict(workload.sources))
        self._staging.put(sources_id, dict(workload.sources))
        works: dict[Profile, Work] = {}
        invalid: list[Work] = []
        for each in hardware:
            try:
                profile = profile_of(workload, each.chip)
            except MetalLimitError as error:
                invalid.append(Work(name, params, fault=Fault("invalid", str(error)), hardware={each: None}))
                continue
            if profile not in works:
                trace_id = ids.trace_id(workload.digest, repr(profile), self._spec.exact)
                self._staging.put(trace_id, Recipe(trace_id, workload, profile, self._spec.exact))
                works[profile] = Work(name, params, trace_id, sources_id, kernel_families(workload))
            works[profile].hardware[each] = None
        return [*works.values(), *invalid]


def _typed(value: object) -> object:
    """For a point whose scenario did not load, and so could not give the value its type."""
    return value if isinstance(typed := comparable(value), str) else typed


def _show(settings: Settings) -> str:
    return " ".join(f"{name}={value}" for name, value in settings)


def _at_factor(spec: Spec, section: Section, error: InputError, context: str) -> InputError:
    """An error about a swept value, moved to the line of the sweep file that gave the value."""
    factors = {name.name: factor for name, factor in spec.factors.items() if name.section == section}
    named = (
        name for name in factors if name == error.field.rpartition(".")[2] or f"'{name}'" in error.problem
    )
    name = next(named, None)
    node = factors[name].node if name else spec.document[section]
    return node.error(f"{error.problem} ({context})")
