"""What `tilesim inspect` prints for people."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import pyarrow as pa

from analysis.detail import MAPS, HeatMap
from analysis.rows import run_title
from sim.counters.tables.rows import Row
from tilesim.api.inspect import Inspection
from tilesim.cli.options import Format
from tilesim.cli.output import grid, left, plain, print_rows, right, terminal

_MOST_GROUPS, _MOST_NODES = 20, 40
_MOST_LINES_NAMED = 6
_SUMMED = {"unordered": "in no order: ", "traversal": "ray traversal: "}


def print_map(heat_map: HeatMap, file: str, output_format: Format) -> None:
    values, stood_in = heat_map.values, heat_map.is_stood_in
    touched = values[~np.isnan(values)]
    row = {
        "file": file,
        "map": heat_map.name,
        "width": values.shape[1],
        "height": values.shape[0],
        "pixel_is_simd_group": heat_map.pixel_is_simd_group,
        "lowest": float(touched.min()) if touched.size else None,
        "highest": float(touched.max()) if touched.size else None,
        "unit": MAPS[heat_map.name].unit,
        "stood_in": 0.0 if stood_in is None else float(stood_in.mean()),
    }
    print_rows(pa.Table.from_pylist([row]), output_format)


def print_inspection(
    inspection: Inspection,
    pixel: Sequence[int] | None,
    thread: Sequence[int] | None,
    vertex: int | None,
    group: int | None,
) -> None:
    found = inspection.find(pixel, thread, vertex, group)
    chosen, console = inspection.chosen(found, group), terminal()
    places = {"pixel": pixel, "thread": thread, "vertex": vertex, "SIMD group": group}
    place = (
        next((f"{name} {_joined(given)}" for name, given in places.items() if given is not None), None)
        or f"the costliest pixel, {_joined(inspection.costliest_pixel)}"
    )
    console.print(plain(run_title(inspection.run)))
    console.print(plain(f"Encoder '{inspection.label}', {inspection.groups.stage} stage, {place}"))
    if inspection.groups.layout.pixel_is_simd_group and thread is None:
        console.print("The grid is large, so a pixel is a SIMD group. --thread takes a thread's position.")
    if chosen is None:
        console.print("No SIMD group of this stage was there.")
        return
    console.print()
    _print_groups(found.to_pylist(), inspection)
    console.print(f"\nHistory of SIMD group {chosen}")
    _print_history(inspection.detail.history(chosen).to_pylist())
    console.print(f"\nLines of SIMD group {chosen}")
    _print_lines(inspection.detail.lines(chosen).to_pylist())


def _print_groups(rows: Sequence[Row], inspection: Inspection) -> None:
    launches = inspection.detail.launches
    labels = dict(zip(launches["command"].to_pylist(), launches["label"].to_pylist(), strict=True))
    headers = ("percentile", "cost ns", "instructions", "lanes", "divergence")
    cells = (
        (
            str(row["simd_group"]),
            f"{row['command']} {labels[row['command']]}"
            + f" ({row['repeats']} times)" * (row["repeats"] > 1)
            + " (wrote nothing here)" * (row["writes_pixel"] is False),
            f"{row['cost_percentile']:.1f}",
            f"{row['cost_ns']:,.1f}",
            f"{row['instructions']:,}",
            str(row["lanes"]),
            f"{row['thread_divergence']:.0%}",
        )
        for row in rows[:_MOST_GROUPS]
    )
    console = terminal()
    console.print(grid([right("SIMD group"), left("command"), *map(right, headers)], cells))
    if len(rows) > _MOST_GROUPS:
        console.print(f"({_MOST_GROUPS} of {len(rows):,}; --show groups lists more)")
    if any(row["is_stand_in"] for row in rows):
        console.print(
            "This threadgroup was not executed: the SIMD group is that of the one that stands for it. "
            "`tilesim run --exact` executes all."
        )


def _print_history(nodes: Sequence[Row]) -> None:
    rows, console = list(_stretches(nodes)), terminal()
    columns = [left("ran"), *map(right, ("instructions", "lanes", "cost ns"))]
    console.print(grid(columns, rows[:_MOST_NODES]))
    if len(rows) > _MOST_NODES:
        console.print(f"({_MOST_NODES} of {len(rows):,} rows; --show history lists more)")
    if rest := sum(node["instructions"] for node in nodes if node["kind"] == "unordered"):
        console.print(f"The history is cut: {rest:,} instructions are counted, but not in order.")


def _stretches(nodes: Sequence[Row]) -> Iterator[tuple[str, ...]]:
    """The compiler interleaves lines and calls, so a row is all that ran in a row with the same lanes."""

    def key(node: Row) -> tuple[object, ...]:
        if node["kind"] in _SUMMED:
            return node["kind"], node["depth"]
        lanes = node["fewest_lanes"], node["most_lanes"]
        return node["node"] if node["kind"] == "loop" else node["kind"], node["depth"], node["visits"], lanes

    for _, members in groupby(nodes, key):
        own = list(members)
        first, indent = own[0], "  " * own[0]["depth"]
        if first["kind"] == "loop":
            text = f"loop x{first['trips']:,} at {first['file']}:{first['line']}"
        else:
            text = _SUMMED.get(first["kind"], "") + f"\n{indent}".join(_calls(own))
        fewest, most = min(node["fewest_lanes"] for node in own), max(node["most_lanes"] for node in own)
        yield (
            indent + text,
            f"{sum(node['instructions'] for node in own):,}",
            f"{fewest}" if fewest == most else f"{fewest}-{most}",
            f"{sum(node['cost_ns'] for node in own):,.1f}",
        )


def _calls(nodes: Sequence[Row]) -> Iterator[str]:
    """Each call stack, with its lines."""
    lines: dict[str, set[int]] = {}
    for node in nodes:
        lines.setdefault(" > ".join(node["functions"]), set()).add(node["line"])
    for stack, numbers in lines.items():
        is_few = len(numbers) <= _MOST_LINES_NAMED
        yield f"{stack}:{_joined(sorted(numbers)) if is_few else f'{min(numbers)}-{max(numbers)}'}"


def _print_lines(rows: Sequence[Row]) -> None:
    source = left("source")
    source.no_wrap, source.overflow, source.ratio = True, "ellipsis", 1
    cells = (
        (
            f"{row['file']}:{row['line']}",
            f"{row['instructions']:,}",
            f"{row['divergence'] or 0:.0%}",
            "" if row["cost_percent"] is None else f"{row['cost_percent']:.1f}%",
            (row["source"] or "").strip(),
        )
        for row in rows
    )
    table = grid([left("line"), *map(right, ("instructions", "divergence", "cost")), source], cells)
    table.expand = True
    terminal().print(table)


def _joined(numbers: Sequence[int] | int) -> str:
    return ",".join(map(str, np.atleast_1d(numbers)))
