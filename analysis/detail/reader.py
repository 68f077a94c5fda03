"""Reads one run's detail. Each stored table is read once, and then cut up in memory."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from analysis.catalog import bundled_sql
from analysis.database import Database
from analysis.detail.grids import Grid, Grids
from analysis.detail.groups import Groups, Paths
from analysis.detail.lanes import Fragments, Lanes, Vertices
from analysis.detail.tables import Array, Columns, DetailError, columns_of, ranges, spans

NO_DETAIL = "was stored without detail. Repeat it with `tilesim run`, or with `tilesim sweep --detail`"

_Row = Mapping[str, Any]
_SIDES = ("width", "height", "depth")


class Detail:
    def __init__(self, database: Database, run_id: str, encoder: int | None = None) -> None:
        """With `encoder`, only that one's SIMD groups are read."""
        self._database, self._run_id = database, run_id
        found = self._query("trace", run_id=run_id)["trace_id"].to_pylist()
        if not found:
            raise DetailError(f"run {run_id} {NO_DETAIL}")
        self._trace_id: str = found[0]
        self.launches = self._query("launches", run_id=run_id, encoder=encoder)
        self._uses: dict[int, list[_Row]] = {}
        for use in self.launches.to_pylist():
            self._uses.setdefault(use["encoder"], []).append(use)
        self._block_costs: dict[str, tuple[Array, Array]] = {}

    def stages(self, encoder: int) -> list[str]:
        return list(dict.fromkeys(use["stage"] for use in self._uses.get(encoder, ())))

    def groups(
        self, encoder: int, stage: str, command: int | None = None, pipeline: str | None = None
    ) -> Groups:
        """`pipeline` is a render pipeline's name, or a function's."""
        uses = [
            use
            for use in self._uses.get(encoder, ())
            if use["stage"] == stage
            and command in (None, use["command"])
            and pipeline in (None, use["pipeline"], use["command_pipeline"])
        ]
        if not uses:
            whose = "".join(
                f" in {kind} {name}"
                for kind, name in (("pipeline", pipeline), ("command", command))
                if name is not None
            )
            stages = ", ".join(self.stages(encoder)) or "none"
            raise DetailError(f"encoder {encoder} has no {stage} stage{whose}. Its stages: {stages}")
        if any(use["simd_groups"] is None for use in uses):
            raise DetailError(
                f"the SIMD groups of encoder {encoder} were not stored, since the trace has too many. "
                "Raise TILESIM_MAX_SIMD_GROUPS, and run it again into another folder"
            )
        sharing: dict[int, list[_Row]] = {}
        for use in uses:
            sharing.setdefault(use["launch"] << 32 | use["draw"], []).append(use)
        stored = self._groups
        firsts, counts = spans(stored["key"], np.array(list(sharing)))
        rows = ranges(firsts, counts)
        own = {name: column[rows] for name, column in stored.items()}
        pairs, path = np.unique(own["key"] >> 32 << 32 | own["path"], return_inverse=True)
        numbers = pairs & 0xFFFFFFFF
        measures = {name: column[numbers - self._path_range["first"]] for name, column in self._paths.items()}
        shared = list(sharing.values())
        return Groups(
            stage=stage,
            simd_group=own["simd_group"],
            command=np.repeat([each[0]["command"] for each in shared], counts),
            last_command=np.repeat([each[-1]["command"] for each in shared], counts),
            repeats=np.repeat([len(each) for each in shared], counts),
            weight=own["weight"],
            helper_lanes=measures["lanes"][path] - np.bitwise_count(own["covered"]),
            path=path,
            paths=Paths(pairs >> 32, numbers, **measures),
            layout=self._layout([each[0] for each in shared], counts, own),
            traces_rays=any(use["traces_rays"] for use in uses),
        )

    def path_costs(self, groups: Groups, run_id: str | None = None) -> Array:
        """[row of `groups.paths`, (ALU, non-ALU, ray tracing)] in ns, for any run of this trace."""
        keys, by_block = self._costs_of(run_id or self._run_id)
        paths, steps = groups.paths, self._steps
        firsts, counts = spans(steps["path"], paths.path)
        rows, owners = ranges(firsts, counts), np.repeat(np.arange(len(counts)), counts)
        blocks = np.searchsorted(keys, paths.launch << 32)[owners] + steps["block"][rows]
        visits = steps["visits"][rows]
        return np.stack(
            [np.bincount(owners, visits * cost[blocks], len(counts)) for cost in by_block], axis=1
        )

    def history(self, simd_group: int, run_id: str | None = None) -> pa.Table:
        """What it ran, in order, with loops folded."""
        return self._of_group("history", simd_group, run_id)

    def lines(self, simd_group: int, run_id: str | None = None) -> pa.Table:
        """Its instructions, divergence and cost on each source line."""
        return self._of_group("lines", simd_group, run_id)

    def vertices(self, vertex_id: int, encoder: int) -> pa.Table:
        """The SIMD groups, and their lanes, that shaded a vertex."""
        return self._query("vertices", run_id=self._run_id, encoder=encoder, vertex_id=vertex_id)

    def _of_group(self, query: str, simd_group: int, run_id: str | None) -> pa.Table:
        found = self._query("group", trace_id=self._trace_id, simd_group=simd_group).to_pylist()
        if not found:
            raise DetailError(f"there is no SIMD group {simd_group}")
        return self._query(query, run_id=run_id or self._run_id, **found[0])

    def _layout(self, uses: Sequence[_Row], counts: Array, own: Columns) -> Lanes | Grids:
        if uses[0]["stage"] == "vertex":
            return Vertices.of(own["covered"])
        if uses[0]["stage"] == "fragment":
            quads = own["quads"].astype("<u8").view(np.uint8).reshape(-1, 8)
            size = uses[0]["width"], uses[0]["height"]
            return Fragments(*size, own["covered"], own["written"], own["x"], own["y"], quads)
        alike: dict[tuple[Any, ...], list[Array]] = {}
        for use, end, count in zip(uses, counts.cumsum(), counts, strict=True):
            shapes = (tuple(use[prefix + side] for side in _SIDES) for prefix in ("", "threadgroup_"))
            if count:
                sampled = use["launch"] if use["is_sampled"] else None
                alike.setdefault((*shapes, sampled), []).append(np.arange(end - count, end))
        return Grids(
            [
                Grid.of(extent, threadgroup, np.concatenate(rows), own, self._samples_of(sampled))
                for (extent, threadgroup, sampled), rows in alike.items()
            ]
        )

    def _samples_of(self, launch: int | None) -> Columns | None:
        if launch is None:
            return None
        (first,), (count,) = spans(self._samples["launch"], np.array([launch]))
        return {name: column[first : first + count] for name, column in self._samples.items()}

    def _costs_of(self, run_id: str) -> tuple[Array, Array]:
        """launch << 32 | block for every block, in order; and [kind of cost, the same]."""
        if run_id not in self._block_costs:
            if self._query("trace", run_id=run_id)["trace_id"].to_pylist() != [self._trace_id]:
                raise DetailError(f"run {run_id} has another trace, or {NO_DETAIL}")
            keys, *costs = self._read("block_costs", self._launch_range, run_id=run_id).values()
            self._block_costs[run_id] = keys, np.array(costs)
        return self._block_costs[run_id]

    @cached_property
    def _launch_range(self) -> dict[str, int]:
        return _range_of(self.launches["launch"].to_numpy())

    @cached_property
    def _path_range(self) -> dict[str, int]:
        return _range_of(self._groups["path"])

    @cached_property
    def _groups(self) -> Columns:
        return _ordered(self._read("groups", self._launch_range), "key")

    @cached_property
    def _samples(self) -> Columns:
        return _ordered(self._read("samples", self._launch_range), "launch")

    @cached_property
    def _paths(self) -> Columns:
        return self._read("paths", self._path_range)

    @cached_property
    def _steps(self) -> Columns:
        return _ordered(self._read("steps", self._path_range), "path")

    def _read(self, query: str, within: Mapping[str, int], **parameters: object) -> Columns:
        return columns_of(self._query(query, trace_id=self._trace_id, **within, **parameters))

    def _query(self, name: str, **parameters: object) -> pa.Table:
        return self._database.query(bundled_sql(f"detail/queries/{name}"), parameters)


def _range_of(numbers: Array) -> dict[str, int]:
    return (
        {"first": int(numbers.min()), "last": int(numbers.max())}
        if len(numbers)
        else {"first": 0, "last": -1}
    )


def _ordered(columns: Columns, key: str) -> Columns:
    """Rows nearly always come in order already, and SQL would sort them all the same."""
    if (np.diff(columns[key]) >= 0).all():
        return columns
    order = np.argsort(columns[key], kind="stable")
    return {name: column[order] for name, column in columns.items()}
