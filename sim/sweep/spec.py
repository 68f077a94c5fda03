"""What a sweep asks for, read from a sweep file or from the arguments that stand for one."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from scenarios.captures import CAPTURE_SUFFIX
from scenarios.files.chips import field_value, load_chip, match_chips
from scenarios.files.chips.names import DEFAULT_CHIP
from scenarios.files.load import example_names
from scenarios.files.yaml import Node, from_python, read_yaml
from scenarios.frozen import frozen
from scenarios.model.languages import SHADER_SUFFIXES
from scenarios.scalars import comparable, parse_choice, parse_flag
from scenarios.scenes.suffixes import MODEL_SUFFIXES
from sim.store.schemas.wide_columns import CHIP_FIELDS
from sim.sweep.errors import SweepError
from sim.sweep.factors import Condition, Values, read_condition, read_scalar, read_values, read_whole
from tilesim.errors import InputError

Source = str | os.PathLike[str] | Mapping[str, Any]
Section = Literal["params", "set"]

_EXAMPLES = Path(__file__).parent / "examples"
_SECTIONS: tuple[Section, ...] = ("params", "set")
_NOT_YAML = (*SHADER_SUFFIXES, CAPTURE_SUFFIX, *MODEL_SUFFIXES)
_KEYS = ("scenarios", "chips", *_SECTIONS, "linked", "exclude", "sample", "exact")


class Name(NamedTuple):
    section: Section
    name: str


@frozen
class Factor:
    values: Values
    node: Node


# Factors that move together. Most axes have one.
Axis = Mapping[Name, Factor]


@dataclass(frozen=True, eq=False)
class Exclusion:
    """Leaves out the points that meet all its conditions. A part that is empty sets none."""

    scenarios: frozenset[int]  # positions in `Spec.scenarios`
    chips: frozenset[str]
    values: Mapping[Name, Condition]
    node: Node


@frozen
class Sample:
    method: str
    count: int
    seed: int


@frozen
class Spec:
    document: Node
    scenarios: tuple[Source, ...]
    chips: tuple[str, ...]
    axes: tuple[Axis, ...]
    exclusions: tuple[Exclusion, ...]
    sample: Sample | None
    exact: bool

    @property
    def factors(self) -> dict[Name, Factor]:
        return {name: factor for axis in self.axes for name, factor in axis.items()}


def sweep_example_names() -> list[str]:
    return sorted(path.stem for path in _EXAMPLES.glob("*.yaml"))


def read_spec(
    source: Source,
    chips: Sequence[str] = (),
    params: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    exact: bool = False,
) -> Spec:
    """`source` is a sweep or one scenario. The other arguments replace a sweep's entries of that name."""
    document = _sweep_document(source)
    if document is None:
        scenarios: tuple[Source, ...] = (source,)
        document = from_python({}, "", SweepError)
    else:
        document.check_keys(_KEYS)
        scenarios = _read_scenarios(document["scenarios"])
    given = from_python({"chips": chips, "params": params, "set": overrides}, "", SweepError)
    chip_list = _read_chips(given["chips"] if chips else document["chips"]) or (DEFAULT_CHIP,)
    sample = _read_sample(document["sample"])
    axes = _read_axes(document, given, sample)
    swept = [name for axis in axes for name in axis]
    exclusions = tuple(_read_exclusion(node, scenarios, swept) for node in document["exclude"].items())
    return Spec(
        document, scenarios, chip_list, axes, exclusions, sample, exact or _read_flag(document["exact"])
    )


def is_sweep(source: Source) -> bool:
    return _sweep_document(source) is not None


def _sweep_document(source: Source) -> Node | None:
    if isinstance(source, Mapping):
        document = from_python(source, "sweep", SweepError)
    elif os.path.isfile(source) and Path(source).suffix.lower() not in _NOT_YAML:  # noqa: PTH113
        document = read_yaml(Path(source), SweepError)
    elif str(source) in sweep_example_names():
        document = read_yaml(_EXAMPLES / f"{source}.yaml", SweepError)
    else:
        return None
    keys = set(document.entries())
    is_scenario = keys & {"shaders", "command_buffers"} or not keys & {"scenario", *_KEYS} - {"params"}
    return None if is_scenario else document


def _beside(node: Node) -> Path:
    """Paths in a file are relative to it, and those given from Python to the working directory."""
    return Path(str(read_scalar(node))) if node.lines.line is None else Path(node.file).parent / node.value


def _read_scenario(node: Node) -> Source:
    if isinstance(node.value, os.PathLike) or (isinstance(node.value, dict) and node.lines.line is None):
        return node.value
    name = str(read_scalar(node))
    if os.path.isfile(path := _beside(node)):  # noqa: PTH113
        return path
    if name in example_names():
        return name
    neighbours = (str(Path(name).parent / found.name) for found in path.parent.glob("*.y*ml"))
    raise node.unknown("scenario file or example", name, [*example_names(), *neighbours])


def _read_scenarios(node: Node) -> tuple[Source, ...]:
    scenarios: list[Source] = []
    for item in node.items():
        if (scenario := _read_scenario(item)) not in scenarios:
            scenarios.append(scenario)
    if not scenarios:
        raise node.error("name at least one scenario")
    return tuple(scenarios)


def _read_chips(node: Node) -> tuple[str, ...]:
    if node.value == [] and node.lines.line is not None:
        raise node.error("name at least one chip")
    chips: list[str] = []
    for item in node.items():
        name = str(read_scalar(item))
        is_file = Path(name).suffix.lower() in (".yaml", ".yml") or os.path.isfile(_beside(item))  # noqa: PTH113
        try:
            chips += match_chips(str(_beside(item)) if is_file else name)
        except InputError as error:
            if error.file or item.lines.line is None:
                raise
            raise item.error(error.problem) from None
    return tuple(dict.fromkeys(chips))


def _named(node: Node) -> dict[Name, Node]:
    named = {
        Name(section, name): value for section in _SECTIONS for name, value in node[section].entries().items()
    }
    for (section, name), value in named.items():
        if section == "set" and name not in CHIP_FIELDS:
            raise value.unknown("chip field", name, CHIP_FIELDS)
    return named


def _read_axes(document: Node, given: Node, sample: Sample | None) -> tuple[Axis, ...]:
    groups = [{name: node} for name, node in (_named(document) | _named(given)).items()]
    for link in document["linked"].items():
        link.check_keys(_SECTIONS)
        groups.append(_named(link))
    axes: list[Axis] = []
    for group in groups:
        axis = {name: Factor(read_values(node), node) for name, node in group.items()}
        for name, factor in axis.items():
            first_name, first = next(iter(axis.items()))
            if any(name in earlier for earlier in axes):
                raise factor.node.error(f"{name.name} is linked here, and also has values of its own")
            if factor.values.count is None and sample is None:
                raise factor.node.error(
                    "a range of fractions needs a `step`, unless the sweep has a `sample`"
                )
            if factor.values.count != first.values.count:
                raise factor.node.error(
                    f"linked factors need equally many values: {name.name} has "
                    f"{factor.values.count or 'a range'}, {first_name.name} {first.values.count or 'a range'}"
                )
        if axis:
            axes.append(axis)
    return tuple(axes)


def _read_exclusion(node: Node, scenarios: Sequence[Source], swept: Sequence[Name]) -> Exclusion:
    node.check_keys(("scenarios", "chips", *_SECTIONS))
    positions = set()
    for item in node["scenarios"].items():
        if (scenario := _read_scenario(item)) not in scenarios:
            raise item.error(f"{item.value} is not one of this sweep's scenarios")
        positions.add(scenarios.index(scenario))
    values = {}
    for name, listed in _named(node).items():
        if name not in swept:
            raise listed.unknown(
                "swept name", name.name, [n.name for n in swept if n.section == name.section]
            )
        meaning = functools.partial(field_value, name.name) if name.section == "set" else comparable
        values[name] = read_condition(listed, meaning)
    chips = frozenset(load_chip(chip).name for chip in _read_chips(node["chips"]))
    if not (positions or chips or values):
        raise node.error("an exclusion with no condition would leave out every run")
    return Exclusion(frozenset(positions), chips, values, node)


def _read_sample(node: Node) -> Sample | None:
    if node.value is None:
        return None
    node.check_keys(("method", "count", "seed"))
    try:
        method = parse_choice(str(node["method"].value or "random"), ("random", "latin_hypercube"))
    except ValueError as error:
        raise node["method"].error(error) from None
    seed = 0 if node["seed"].value is None else read_whole(node["seed"], at_least=0)
    return Sample(method, read_whole(node["count"], at_least=1), seed)


def _read_flag(node: Node) -> bool:
    try:
        return node.value is not None and parse_flag(str(node.value))
    except ValueError as error:
        raise node.error(error) from None
