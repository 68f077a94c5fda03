"""Every table of a results folder, and the groups in which tables are stored together.

A released folder must open for ever. Tables and columns may be added at any time: readers match columns by
name, give NULL for those that an older file lacks, and ignore tables that they do not know. Only a change of
layout or of meaning raises `FORMAT_VERSION`.
"""

import json
from collections.abc import Iterable, Mapping

import pyarrow as pa

from scenarios.frozen import frozen
from sim.store.schemas.columns import FLAG, REAL, TEXT, WHOLE, each
from sim.store.schemas.detail import TRACE_DETAIL_TABLES
from sim.store.schemas.measured import DETAIL_TABLES, RUN_FIELDS, TABLES, TRACE_TABLES
from sim.store.schemas.wide_columns import CHIP_FIELDS

FORMAT_VERSION = 1
PARAMETER_PREFIX = "param_"

_TIME = pa.timestamp("us", tz="UTC")
_ARROW_TYPES: dict[object, pa.DataType] = {bool: FLAG, int: WHOLE, float: REAL}
_LARGEST_WHOLE = 2**63 - 1
# The keys under which what belongs to a run is stored.
REFERENCES = ("run_id", "trace_id", "chip_id", "sources_id")
_IDENTIFYING = (
    *REFERENCES,
    *["counter", "request_id", "trial_id", "point_id", "status", "error", "created_at", "requested_at"],
)


def _keyed(key: str, schemas: Mapping[str, pa.Schema]) -> dict[str, pa.Schema]:
    return {name: schema.insert(0, pa.field(key, TEXT)) for name, schema in schemas.items()}


# A file of `runs` has these, then one column for each parameter of its scenarios.
RUN_COLUMNS = pa.schema(
    [
        *each(TEXT, "run_id scenario chip status error"),
        *RUN_FIELDS,
        ("exact", FLAG),
        ("created_at", _TIME),
        *each(TEXT, "params overrides model_version point_id trace_id chip_id sources_id"),
        *((name, pa.type_for_alias(kind)) for name, kind in CHIP_FIELDS.items()),
    ]
)


@frozen
class Group:
    """Tables whose rows for one key are stored all together or not at all, and only once."""

    index: str  # the table that has rows for every stored key
    key: str
    schemas: Mapping[str, pa.Schema]

    @property
    def identifying_columns(self) -> list[str]:
        """Of the index: they say which runs a folder holds, what those refer to, and which is latest."""
        return [name for name in self.schemas[self.index].names if name in _IDENTIFYING]


def _single(table: str, *fields: tuple[str, pa.DataType]) -> Group:
    """Its key is the first column."""
    return Group(table, fields[0][0], {table: pa.schema(fields)})


RUNS = Group(
    "runs",
    "run_id",
    {"runs": RUN_COLUMNS, **_keyed("run_id", {n: s for n, s in TABLES.items() if n not in DETAIL_TABLES})},
)
DETAILS = Group(
    "run_details",
    "run_id",
    _keyed(
        "run_id", {"run_details": pa.schema([]), **{name: TABLES[name] for name in sorted(DETAIL_TABLES)}}
    ),
)
TRACES = Group("traces", "trace_id", _keyed("trace_id", {"traces": pa.schema([]), **TRACE_TABLES}))
TRACE_DETAILS = Group(
    "trace_details", "trace_id", {"trace_details": pa.schema(each(TEXT, "trace_id")), **TRACE_DETAIL_TABLES}
)
SOURCES = _single("source_files", *each(TEXT, "sources_id file text"))
CHIPS = _single("chip_definitions", *each(TEXT, "chip_id parameter value unit grade source description"))
COUNTERS = _single(
    "counter_catalog",
    *each(TEXT, "counter xcode_name unit group description"),
    ("is_modelled", FLAG),
)
# A stored run that is asked for again, after another version of its shader, is the latest once more.
REQUESTS = _single("run_requests", *each(TEXT, "request_id run_id point_id"), ("requested_at", _TIME))
# What a fix would save a run, as `advise` simulated it.
TRIALS = _single(
    "fix_trials",
    *each(TEXT, "trial_id run_id edits error"),
    ("time_saved_us", REAL),
    ("device_bytes_saved", WHOLE),
)

# In the order of writing: what a run refers to comes before it. Readers go the other way.
GROUPS = (COUNTERS, CHIPS, SOURCES, TRACES, TRACE_DETAILS, DETAILS, RUNS, REQUESTS, TRIALS)
SCHEMAS = {table: schema for group in GROUPS for table, schema in group.schemas.items()}


def parameter_columns(params: Mapping[str, object]) -> dict[str, object]:
    """SQL ignores letter case, so of `N` and `n` the second becomes `param_n_`."""
    columns: dict[str, object] = {}
    for name, value in params.items():
        column = PARAMETER_PREFIX + name.lower()
        while column in columns:
            column += "_"
        columns[column] = value
    return columns


def runs_schema(parameter_sets: Iterable[Mapping[str, object]]) -> pa.Schema:
    """Each parameter gets the narrowest type that holds all its values."""
    kinds: dict[str, set[type]] = {}
    for params in parameter_sets:
        for column, value in parameter_columns(params).items():
            is_huge = isinstance(value, int) and abs(value) > _LARGEST_WHOLE
            kinds.setdefault(column, set()).add(str if is_huge else type(value))
    return pa.schema([*RUN_COLUMNS, *((column, _common_type(found)) for column, found in kinds.items())])


def _common_type(kinds: set[type]) -> pa.DataType:
    if kinds == {int, float}:
        return REAL
    return _ARROW_TYPES.get(next(iter(kinds)), TEXT) if len(kinds) == 1 else TEXT


def parameter_cells(params: Mapping[str, object], schema: pa.Schema) -> dict[str, object]:
    return {
        column: as_text(value) if schema.field(column).type == TEXT else value
        for column, value in parameter_columns(params).items()
    }


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)
