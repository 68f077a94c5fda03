"""The two kinds of work that a sweep hands out. They need no file of the user's, and write no result."""

import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from hwmodels.chip import Chip
from scenarios.frozen import frozen
from sim.errors import MetalLimitError
from sim.execute import trace_of
from sim.store.schemas.groups import DETAILS, RUNS, TRACE_DETAILS, TRACES, Group
from sim.sweep.custom import Custom, is_users_file
from sim.sweep.plan import Fault, Recipe
from sim.trace import Trace
from tilesim.errors import TilesimError

if TYPE_CHECKING:
    from sim.counters.tables.work_rows import Measured

_Rows = dict[str, list[dict[str, Any]]]


class _Tables(dict[str, pa.Table]):
    """They travel as Arrow's streams. Pickling goes column by column, and takes thirty times as long."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_streams, ({name: _stream(table) for name, table in self.items()},)


def _stream(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def _from_streams(streams: Mapping[str, bytes]) -> _Tables:
    return _Tables({name: pa.ipc.open_stream(data).read_all() for name, data in streams.items()})


@frozen
class Traced:
    """What the driver learns of a trace. The trace itself stays where it was made."""

    fault: Fault | None = None
    tables: Mapping[str, pa.Table] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    size_bytes: int = 0  # of one that is to be sent to other workers


@frozen
class Replayed:
    outcomes: Sequence[Mapping[str, Any] | Fault]  # for each run, its measured columns or its fault
    tables: Mapping[str, pa.Table] = field(default_factory=dict)
    seconds: float = 0


def make_trace(recipe: Recipe, detail: bool) -> tuple[Trace | None, Traced]:
    try:
        trace = trace_of(recipe.workload, recipe.exact, recipe.profile, detail)
        return trace, describe_trace(trace, recipe)
    except Exception as error:
        return None, Traced(fault_of(error))


def describe_trace(trace: Trace, recipe: Recipe) -> Traced:
    from sim.counters.detail.tables import detail_tables
    from sim.counters.graph.tables import graph_tables
    from sim.counters.tables.shader_rows import count_tables

    trace_id = recipe.trace_id
    rows: _Rows = {TRACES.index: [{"trace_id": trace_id}]}
    _add_rows(rows, count_tables(trace) | graph_tables(trace, recipe.workload), trace_id=trace_id)
    tables = _as_tables(rows, TRACES)
    if trace.detail:
        tables |= _as_tables({TRACE_DETAILS.index: rows[TRACES.index]}, TRACE_DETAILS)
        tables |= detail_tables(trace, trace.detail, trace_id)
    return Traced(None, _Tables(tables), trace.warnings)


def replay_runs(trace: Trace, chips: Mapping[str, Chip], custom: Custom, detail: bool) -> Replayed:
    """`chips` is by run id."""
    # Imported here, since a driver that only hands out work needs neither Numba nor SimPy.
    from sim.counters.measured import measure
    from sim.replay import replay

    started = time.monotonic()
    outcomes: list[Mapping[str, Any] | Fault] = []
    runs: dict[str, Measured] = {}
    for run_id, chip in chips.items():
        try:
            timing = replay(trace, chip, custom.scheduler, custom.memory_levels, detail)
            runs[run_id] = measure(trace, chip, timing, detail=detail)
        except Exception as error:
            outcomes.append(fault_of(error))
        else:
            outcomes.append(runs[run_id].run)
    tables = run_tables(runs)
    if detail:
        tables |= _as_tables({DETAILS.index: [{"run_id": run_id} for run_id in runs]}, DETAILS)
    return Replayed(outcomes, _Tables(tables), time.monotonic() - started)


def run_tables(runs: "Mapping[str, Measured]") -> dict[str, pa.Table]:
    """`runs` is by run id. Tables with no rows are left out."""
    pieces = [_tables_without_repeats({run_id: own for run_id, own in runs.items() if not own.repeats})]
    for run_id, own in runs.items():
        if own.repeats:
            tables = _tables_without_repeats({run_id: own})
            pieces.append({name: own.repeats.added_to(table) for name, table in tables.items()})
    return concatenated(pieces)


def _tables_without_repeats(runs: "Mapping[str, Measured]") -> dict[str, pa.Table]:
    from sim.counters.tables.counter_rows import CounterRows, counter_table

    rows: _Rows = {}
    counters: dict[str, dict[str, CounterRows]] = {}
    for run_id, measured in runs.items():
        _add_rows(rows, measured.tables, run_id=run_id)
        for name, own in measured.counters.items():
            if own.keys:
                counters.setdefault(name, {})[run_id] = own
    tables = _as_tables(rows, RUNS) | _as_tables(rows, DETAILS)
    return tables | {name: counter_table(own, RUNS.schemas[name]) for name, own in counters.items()}


def concatenated(pieces: Sequence[Mapping[str, pa.Table]]) -> dict[str, pa.Table]:
    """It copies no rows."""
    names = dict.fromkeys(name for piece in pieces for name in piece)
    return {name: pa.concat_tables(piece[name] for piece in pieces if name in piece) for name in names}


def fault_of(error: BaseException) -> Fault:
    if isinstance(error, TilesimError):
        return Fault("invalid" if isinstance(error, MetalLimitError) else "failed", str(error))
    if isinstance(error, MemoryError):
        return Fault("failed", f"this machine has too little free memory for the run. {error}".rstrip())
    # SimPy raises a copy of a process's exception, and the first one knows the place.
    while error.__cause__ is not None and type(error.__cause__) is type(error):
        error = error.__cause__
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([frame for frame in frames if is_users_file(frame.filename)] or frames)[-1]
    return Fault("failed", f"{Path(frame.filename).name}:{frame.lineno}: {type(error).__name__}: {error}")


def _add_rows(rows: _Rows, tables: Mapping[str, Sequence[Mapping[str, Any]]], **key: str) -> None:
    for name, new in tables.items():
        rows.setdefault(name, []).extend({**row, **key} for row in new)


def _as_tables(rows: _Rows, group: Group) -> dict[str, pa.Table]:
    return {
        name: pa.Table.from_pylist(rows[name], schema)
        for name, schema in group.schemas.items()
        if rows.get(name)
    }
