"""A trace's detail as Arrow tables, built a column at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import Any

import numpy as np
import pyarrow as pa

from sim.counters.detail.parts import parts_of, place_columns
from sim.counters.tables.rows import Row
from sim.replay.pricing.batches import joined
from sim.store.schemas.columns import REPEATED_TEXT
from sim.store.schemas.detail import TRACE_DETAIL_TABLES
from sim.trace import Trace
from sim.trace_detail import Launch, StepKind, Table, TraceDetail

_Columns = Mapping[str, Any]
_SIDES = ("width", "height", "depth")
_MOST_GROUPS_COPIED = 1024


def detail_tables(trace: Trace, detail: TraceDetail, trace_id: str) -> dict[str, pa.Table]:
    pictures = dict.fromkeys(view.picture for encoder in detail.encoders for view in encoder.views)
    picture_numbers = {picture: number for number, picture in enumerate(pictures)}
    paths, steps = _path_columns(trace, detail)
    pieces: dict[str, Iterable[_Columns]] = {
        "command_launches": _as_columns(_launch_rows(trace, detail)),
        "launch_groups": _group_columns(trace, detail),
        "launch_samples": _sample_columns(detail),
        "shader_paths": [paths],
        "path_steps": [steps],
        "block_lines": _as_columns(_part_rows(trace)),
        "shader_loops": _as_columns(_loop_rows(trace)),
        "encoder_pictures": _as_columns(
            view._asdict() | {"encoder": number, "picture": picture_numbers[view.picture]}
            for number, encoder in enumerate(detail.encoders)
            for view in encoder.views
        ),
        "picture_files": _as_columns(
            picture._asdict() | {"picture": number} for picture, number in picture_numbers.items()
        ),
    }
    return {
        name: pa.Table.from_batches([_batch(piece, schema, trace_id) for piece in pieces[name]], schema)
        for name, schema in TRACE_DETAIL_TABLES.items()
    }


def _batch(columns: _Columns, schema: pa.Schema, trace_id: str) -> pa.RecordBatch:
    """A column that is not given is NULL."""
    rows = len(next(iter(columns.values())))
    given = {**columns, "trace_id": _texts(np.zeros(rows, np.int32), [trace_id])}
    arrays = [
        pa.array(given[field.name], field.type) if field.name in given else pa.nulls(rows, field.type)
        for field in schema
    ]
    return pa.record_batch(arrays, schema=schema)


def _texts(choices: Table, texts: Sequence[str]) -> pa.Array:
    indices = pa.array(choices.astype(np.int32, copy=False), REPEATED_TEXT.index_type)
    return pa.DictionaryArray.from_arrays(indices, pa.array(texts, pa.string()))


def _as_columns(rows: Iterable[Row]) -> list[_Columns]:
    listed = list(rows)
    return [{name: [row[name] for row in listed] for name in listed[0]}] if listed else []


def _launch_rows(trace: Trace, detail: TraceDetail) -> Iterator[Row]:
    numbers = detail.launches
    counts = {
        launch: Counter(dict(enumerate(np.bincount(launch.groups["draw"]).tolist())))
        for launch in numbers
        if launch.groups is not None
    }
    for number, encoder in enumerate(detail.encoders):
        for command, launch, draw, extent, threadgroup in encoder.uses:
            pipeline = trace.pipelines[launch.pipeline]
            yield {
                "encoder": number,
                "command": command,
                "stage": pipeline.stage,
                "pipeline": pipeline.label,
                "launch": numbers[launch],
                "draw": draw,
                "blocks": len(pipeline.program.blocks),
                **{side: extent and extent[axis] for axis, side in enumerate(_SIDES)},
                **{
                    f"threadgroup_{side}": threadgroup and threadgroup[axis]
                    for axis, side in enumerate(_SIDES)
                },
                "simd_groups": counts[launch][draw] if launch in counts else None,
                "is_sampled": launch.weights is not None,
            }


def _group_columns(trace: Trace, detail: TraceDetail) -> Iterator[_Columns]:
    """Dispatches in a row go together, since Arrow takes longer over a piece than over its few groups."""
    first = 0
    kept = [(launch, number) for launch, number in detail.launches.items() if launch.groups is not None]
    for _, run in groupby(kept, lambda each: _is_small_dispatch(trace, each[0]) or each[0]):
        launches, numbers = zip(*run, strict=True)
        groups, counts = joined([each.groups for each in launches]), [len(each.groups) for each in launches]
        stage = trace.pipelines[launches[0].pipeline].stage
        places = {"vertex": "", "fragment": "x y quads written"}.get(stage, "x y z width height first_thread")
        weights = np.ones(len(groups), np.int64)
        for launch, start in zip(launches, accumulate(counts, initial=0), strict=False):
            if launch.weights is not None:
                weights[start : start + len(launch.groups)] = launch.weights[launch.groups["workgroup"]]
        yield {
            "launch": np.repeat(np.array(numbers, np.int32), counts),
            "simd_group": np.arange(first, first + len(groups), dtype=np.int32),
            "weight": weights,
            **{name: groups[name] for name in ("draw", "path", "covered", *places.split())},
            **({"quads": groups["quads"]} if stage == "tile" and groups["quads"].any() else {}),
            **_vertex_columns(launches[0], groups),
        }
        first += len(groups)


def _is_small_dispatch(trace: Trace, launch: Launch) -> bool:
    is_small = launch.groups is not None and len(launch.groups) <= _MOST_GROUPS_COPIED
    return is_small and trace.pipelines[launch.pipeline].stage == "kernel"


def _vertex_columns(launch: Launch, groups: Table) -> _Columns:
    if launch.vertices is None:
        return {}
    offsets = np.concatenate([[0], np.bitwise_count(groups["covered"]).cumsum(dtype=np.int32)])
    return {
        f"{name}s": pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), launch.vertices[name])
        for name in ("vertex_id", "instance_id")
    }


def _sample_columns(detail: TraceDetail) -> Iterator[_Columns]:
    names = [prefix + axis for prefix in ("", "first_", "end_") for axis in "xyz"]
    if cells := {number: each.cells for each, number in detail.launches.items() if each.cells is not None}:
        columns = dict(zip(names, np.concatenate([*cells.values()]).reshape(-1, len(names)).T, strict=True))
        yield {"launch": np.repeat(np.array([*cells], np.int32), [*map(len, cells.values())]), **columns}


def _path_columns(trace: Trace, detail: TraceDetail) -> tuple[_Columns, _Columns]:
    """Of the paths, and of their steps."""
    paths, steps = detail.paths, detail.steps
    owners = np.repeat(np.arange(len(paths), dtype=np.int32), paths["count"])
    by_block = [parts_of(pipeline.program).block_instructions for pipeline in trace.pipelines]
    first_blocks = np.cumsum([0, *map(len, by_block)])[paths["pipeline"]]
    instructions = np.concatenate([[0], *by_block])[1:][first_blocks[owners] + steps["block"]]
    instructions *= steps["kind"] != StepKind.LOOP
    path_columns = {
        "path": np.arange(len(paths), dtype=np.int32),
        "pipeline": _texts(paths["pipeline"], [pipeline.label for pipeline in trace.pipelines]),
        "lanes": steps["most_lanes"][paths["first"]],
        "instructions": np.add.reduceat(instructions * steps["visits"], paths["first"]),
        "active_instructions": np.add.reduceat(instructions * steps["active_lanes"], paths["first"]),
        "is_cut": np.logical_or.reduceat(steps["kind"] == StepKind.UNORDERED, paths["first"]),
    }
    step_columns = {
        **{name: steps[name] for name in steps.dtype.names or ()},
        "trips": np.ma.masked_equal(steps["trips"], 0),
        "path": owners,
        "step": (np.arange(len(steps)) - paths["first"][owners]).astype(np.int32),
        "kind": _texts(steps["kind"], [kind.name.lower() for kind in StepKind]),
    }
    return path_columns, step_columns


def _part_rows(trace: Trace) -> Iterator[Row]:
    for pipeline in trace.pipelines:
        parts = parts_of(pipeline.program)
        for part, location in enumerate(parts.locations):
            yield {
                "pipeline": pipeline.label,
                "block": parts.blocks[part],
                "part": part,
                "instructions": parts.instructions[part],
                "traces_rays": bool(parts.traces_rays[part]),
                **place_columns(location),
            }


def _loop_rows(trace: Trace) -> Iterator[Row]:
    for pipeline in trace.pipelines:
        for first, last in pipeline.program.loops.items():
            place = place_columns(pipeline.program.blocks[last][-1].location)
            yield {"pipeline": pipeline.label, "block": first, "last_block": last, **place}
