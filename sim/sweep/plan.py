"""Every run of a sweep, checked and named before any is computed."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from hwmodels.chip import Chip
from hwmodels.chips import describe_chip, load_chip
from scenarios import load_scenario
from sim.errors import MetalLimitError, SimulationError
from sim.execute import Profile, profile_of
from sim.results import ids
from sim.results.schemas import CHIP_FIELDS, as_text
from sim.sweep.custom import Custom
from sim.sweep.needs import kernel_families
from sim.sweep.points import Point, is_excluded, points, run_count
from sim.sweep.reporter import Reporter
from sim.sweep.spec import Name, Section, Source, Spec, comparable
from sim.sweep.spool import Spool
from sim.workload import prepare
from sim.workload.model import Workload
from tilesim_yaml import InputError

MAX_RUNS = 1_000_000
_MOST_LIBRARIES = 64

_Settings = tuple[tuple[str, object], ...]
_log = logging.getLogger("tilesim")


@dataclass(frozen=True, eq=False)
class BaseChip:
    chip: Chip
    chip_id: str
    definition: list[dict[str, str]]  # its rows of `chip_definitions`


@dataclass(frozen=True, slots=True, eq=False)
class Hardware:
    """A chip as its differences from a named one, since a sweep may have a million."""

    base: BaseChip
    changes: Mapping[str, object]

    @property
    def chip(self) -> Chip:
        return self.base.chip.model_copy(update=self.changes)


class Fault(NamedTuple):
    status: str  # invalid or failed
    error: str


@dataclass(eq=False)
class Work:
    """The runs of one scenario and set of parameters that share a trace, or a fault."""

    scenario: str
    params: Mapping[str, object]
    trace_id: str | None = None
    sources_id: str | None = None
    kernels: frozenset[str] = frozenset()
    fault: Fault | None = None
    hardware: dict[Hardware, None] = field(default_factory=dict)  # an ordered set


class Recipe(NamedTuple):
    """All that is needed to make one trace."""

    trace_id: str
    workload: Workload
    profile: Profile
    exact: bool


class Run(NamedTuple):
    work: Work
    hardware: Hardware


@dataclass(frozen=True)
class Plan:
    """The recipe of each trace id, and the text of each sources id, is in the spool."""

    works: list[Work]
    custom: Custom
    exact: bool
    created_at: datetime

    def __len__(self) -> int:
        return sum(len(work.hardware) for work in self.works)

    def runs(self) -> Iterator[Run]:
        return (Run(work, hardware) for work in self.works for hardware in work.hardware)

    def overrides(self, run: Run) -> dict[str, object]:
        return {**run.hardware.changes, **self.custom.labels}

    def point_id(self, run: Run) -> str:
        return ids.point_id(
            run.work.scenario, run.work.params, run.hardware.base.chip.name, self.overrides(run)
        )

    def run_id(self, run: Run) -> str:
        work = (run.work.trace_id, run.work.sources_id, run.work.fault)
        return ids.run_id(self.point_id(run), work, (run.hardware.base.chip_id, self.custom.digest))


def make_plan(
    spec: Spec,
    spool: Spool,
    reporter: Reporter,
    custom: Custom,
    buffers: Mapping[str, ArrayLike] | None = None,
    max_runs: int = MAX_RUNS,
) -> Plan:
    """Raises a mistake that all of a scenario's points share. One that only some have is their fault."""
    if (count := run_count(spec)) > max_runs:
        raise spec.document.error(
            f"this sweep has {count:,} runs, and the limit is {max_runs:,}. "
            "Draw a `sample`, or raise the limit with --max-runs."
        )
    if custom.scheduler and (factor := spec.factors.get(Name("set", "scheduler"))):
        raise factor.node.error("a scheduler class replaces this field, so give one or the other")
    created_at = datetime.now(UTC)
    chips = _Chips(spec)
    requests = _gather(spec, chips, _declared_params(spec, buffers))
    if not any(requests):
        raise spec.document["exclude"].error("the exclusions leave no run")
    reporter.start("Checking", sum(map(len, requests)))
    works: list[Work] = []
    for source, by_params in zip(spec.scenarios, requests, strict=True):
        found = _Works(spec, source, spool, buffers).prepare_all(by_params, reporter)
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


def _settings(point: Point, section: Section) -> _Settings:
    return tuple((name.name, value) for name, value in point.items() if name.section == section)


def _gather(spec: Spec, chips: "_Chips", declared: list[set[str]]) -> list[dict[_Settings, list[Hardware]]]:
    """For each scenario, the hardware on which each set of parameters runs."""
    requests: list[dict[_Settings, list[Hardware]]] = [{} for _ in spec.scenarios]
    for whole_point in points(spec):
        for position, names in enumerate(declared):
            point = {n: value for n, value in whole_point.items() if n.section == "set" or n.name in names}
            params, overrides = _settings(point, "params"), _settings(point, "set")
            for source, base in chips.bases.items():
                if not is_excluded(spec, position, base.chip.name, point):
                    requests[position].setdefault(params, []).append(chips.hardware(source, overrides))
    return requests


class _Chips:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.bases: dict[str, BaseChip] = {}
        self._by_request: dict[tuple[str, _Settings], Hardware] = {}
        self._by_value: dict[tuple[str, _Settings], Hardware] = {}
        for source in spec.chips:
            base = _base_chip(source)
            twin = next((other for other in self.bases.values() if other.chip.name == base.chip.name), None)
            if twin is None:
                self.bases[source] = base
            elif twin.chip_id != base.chip_id:
                raise spec.document["chips"].error(f"two different chips are called {base.chip.name}")

    def hardware(self, source: str, overrides: _Settings) -> Hardware:
        """Setting a field to the value that it has is no change, and so gives the same run."""
        if (source, overrides) not in self._by_request:
            base = self.bases[source]
            try:
                chip = load_chip(source, dict(overrides))
            except InputError as error:
                raise _at_factor(
                    self._spec, "set", error, f"{base.chip.name} with {_show(overrides)}"
                ) from None
            values = ((name, getattr(chip, name)) for name in CHIP_FIELDS)
            changes = tuple((name, value) for name, value in values if value != getattr(base.chip, name))
            found = self._by_value.setdefault((source, changes), Hardware(base, dict(changes)))
            self._by_request[source, overrides] = found
        return self._by_request[source, overrides]


def _base_chip(source: str) -> BaseChip:
    definition = [
        {
            "parameter": entry.field,
            "value": as_text(entry.value),
            "unit": entry.unit,
            "grade": entry.grade,
            "source": entry.source,
            "description": entry.description,
        }
        for entry in describe_chip(source)
    ]
    chip = load_chip(source)
    chip_id = ids.content_id(chip.model_dump(), definition)
    return BaseChip(chip, chip_id, [row | {"chip_id": chip_id} for row in definition])


class _Works:
    """Prepares one scenario with each of its sets of parameters."""

    def __init__(
        self, spec: Spec, source: Source, spool: Spool, buffers: Mapping[str, ArrayLike] | None
    ) -> None:
        self._spec, self._source, self._spool, self._buffers = spec, source, spool, buffers
        self._libraries: dict[str, Any] = {}
        self._warned: set[str] = set()
        self._first_mistake: Exception | None = None

    def prepare_all(self, requests: Mapping[_Settings, list[Hardware]], reporter: Reporter) -> list[Work]:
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
        except (InputError, SimulationError) as error:
            if isinstance(error, InputError) and error.line is None and error.field.startswith("params"):
                raise _at_factor(self._spec, "params", error, error.file) from None
            self._first_mistake = self._first_mistake or error
            fault = Fault("failed", str(error))
        return [Work(name, values, fault=fault, hardware=dict.fromkeys(hardware))]

    def _by_trace(
        self, name: str, params: Mapping[str, object], workload: Workload, hardware: list[Hardware]
    ) -> list[Work]:
        """Chips that look alike to execution share a trace."""
        for warning in workload.warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                _log.warning("%s", warning)
        sources_id = ids.content_id(dict(workload.sources))
        self._spool.put(sources_id, dict(workload.sources))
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
                self._spool.put(trace_id, Recipe(trace_id, workload, profile, self._spec.exact))
                works[profile] = Work(name, params, trace_id, sources_id, kernel_families(workload))
            works[profile].hardware[each] = None
        return [*works.values(), *invalid]


def _typed(value: object) -> object:
    """For a point whose scenario did not load, and so could not give the value its type."""
    return value if isinstance(typed := comparable(value), str) else typed


def _show(settings: _Settings) -> str:
    return " ".join(f"{name}={value}" for name, value in settings)


def _at_factor(spec: Spec, section: Section, error: InputError, context: str) -> InputError:
    """An error about a swept value, moved to the line of the sweep file that gave the value."""
    factors = {name.name: factor for name, factor in spec.factors.items() if name.section == section}
    named = (
        name for name in factors if name == error.field.rpartition(".")[2] or f"'{name}'" in error.problem
    )
    name = next(named, None)
    node = factors[name].node if name else spec.document[section]
    return error if node.lines.line is None else node.error(f"{error.problem} ({context})")
