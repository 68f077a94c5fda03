"""What `run` and `sweep` print at their end. Every figure comes from a query of the stored results."""

import itertools
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
from rich.table import Column

from analysis.database import bundled_sql
from sim.counters.tables.rows import Row
from sim.store.folder import public_name
from tilesim.api.results import US_PER_S, Results
from tilesim.cli.output import grid, left, plain, print_section, right, terminal

_MOST_FAULTS_SHOWN = 5


def print_run(results: Results, target_fps: float | None) -> None:
    _print_times(results)
    if encoders := _ask(results, "encoders"):
        names = (row["label"] + " (estimated)" * row["is_estimated"] for row in encoders)
        _print_shares("Encoders", "encoder", names, encoders)
    if draws := _ask(results, "draws"):
        _print_shares("Costliest draws", "draw", (f"{row['pass']}: {row['label']}" for row in draws), draws)
    if lines := _ask(results, "lines"):
        _print_lines(lines)
    if insights := _ask(results, "insights"):
        _print_insights(insights)
    if target_fps is not None and (frames := _ask(results, "frames")):
        _print_verdicts(frames, target_fps)
    _print_totals(results)


def print_sweep(results: Results) -> bool:
    """True if a run failed."""
    _print_times(results)
    has_failures = _print_faults(_ask(results, "faults"))
    _print_totals(results)
    return has_failures


def print_folder(results: Results) -> None:
    print(f"{public_name(results.out)} holds {_tally(_statuses(results))}.")


def print_plan(runs: pa.Table) -> bool:
    """True if a run would fail."""
    statuses, errors = runs["status"].to_pylist(), runs["error"].to_pylist()
    faults = Counter((status, error) for status, error in zip(statuses, errors, strict=True) if error)
    has_failures = _print_faults(
        [{"status": s, "error": e, "runs": n} for (s, e), n in sorted(faults.items())]
    )
    traces = len(runs["trace_id"].drop_null().unique())
    print(f"{_tally(Counter(statuses))}. They share {_count(traces, 'trace')}. Nothing was computed.")
    return has_failures


def _ask(results: Results, summary: str) -> list[Row]:
    return list(results.sql(bundled_sql(f"summaries/{summary}")).to_pylist())


def _print_times(results: Results) -> None:
    for scenario, group in itertools.groupby(_ask(results, "times"), key=lambda row: row["scenario"]):
        rows = list(group)
        shows_all, has_settings = len(rows) == rows[0]["runs"], any(row["settings"] for row in rows)
        title = scenario if shows_all else f"{scenario}: each chip's fastest of {rows[0]['runs']:,} runs"
        if 0 < (fraction := min(row["sampled_fraction"] or 1 for row in rows)) < 1:
            title += f" (sampled: {100 * fraction:.2g}% executed)"
        longest_setting = max(len(word) for row in rows for word in (row["settings"] or "-").split())
        columns = [
            Column("chip", no_wrap=True),
            right("cores"),
            Column("settings", min_width=longest_setting),
            right("time"),
            right("a frame"),
            right("likely range"),
            right("slowest"),
            left("top limiter"),
            right(""),
        ]
        has_range = not has_settings and any(row["time_low_us"] for row in rows)
        has_frames = all(row["frame_interval_us"] for row in rows)
        shown = [True, not has_settings, has_settings, True, has_frames, has_range, not shows_all, True, True]
        cells = (
            (
                row["chip"],
                str(row["cores"]),
                row["settings"] or "",
                duration(row["gpu_time_us"]),
                duration(row["frame_interval_us"] or 0),
                _range(row["time_low_us"], row["time_high_us"]),
                duration(row["slowest_us"]),
                *_limiter(row),
            )
            for row in rows
        )
        print_section(
            title,
            list(itertools.compress(columns, shown)),
            (list(itertools.compress(c, shown)) for c in cells),
        )


def _print_shares(title: str, noun: str, names: Iterable[str], rows: list[Row]) -> None:
    print_section(
        f"{title} on {rows[0]['chip']}",
        [left(noun), right("time"), right("share"), left("top limiter"), right("")],
        (
            (
                name + (f" x{row['times']}" if row["times"] > 1 else ""),
                duration(row["total_us"]),
                _percent(row["share_percent"]),
                *_limiter(row),
            )
            for name, row in zip(names, rows, strict=True)
        ),
    )


def _print_verdicts(frames: list[Row], target_fps: float) -> None:
    budget_us = US_PER_S / target_fps
    print_section(
        f"{target_fps:g} fps allows {duration(budget_us)} a frame",
        [left("chip"), right("frame"), left("verdict")],
        ((row["chip"], duration(row["frame_us"]), _verdict(budget_us - row["frame_us"])) for row in frames),
    )
    if not frames[0]["is_steady"]:
        print("This is one frame alone. With `frames:` in the scenario, frames overlap.")
    print("CPU time and thermal throttling are not modelled.\n")


def _print_lines(lines: list[Row]) -> None:
    places = [f"{row['file']}:{row['line']}" for row in lines]
    room = max(terminal().width - max(map(len, places)) - len("100.0%") - 4, 20)
    print_section(
        f"Costliest lines on {lines[0]['chip']}",
        [right("share"), left("line"), Column("source", no_wrap=True, max_width=room)],
        (
            (_percent(row["share_percent"]), place, " ".join((row["source"] or "").split()))
            for row, place in zip(lines, places, strict=True)
        ),
    )


def _print_insights(rows: list[Row]) -> None:
    chip, found = rows[0]["chip"], rows[0]["insights"]
    console = terminal()
    title = f"Insights on {chip}" + (f": the first {len(rows)} of {found:,}" if found > len(rows) else "")
    console.print(plain(title), style="bold")
    table = grid([right(""), left("")], ((f"{row['rank']}.", row["message"]) for row in rows))
    table.show_header = False
    console.print(table)
    if rows[0]["has_edits"]:
        console.print("`tilesim advise` times the fixes that can be made in the scenario.")
    console.print()


def _print_faults(faults: list[Row]) -> bool:
    console = terminal()
    for fault in faults[:_MOST_FAULTS_SHOWN]:
        console.print(plain(f"{fault['runs']:,} {fault['status']}: {fault['error']}"), soft_wrap=True)
    if len(faults) > _MOST_FAULTS_SHOWN:
        console.print(f"... and {_count(len(faults) - _MOST_FAULTS_SHOWN, 'other reason')}")
    return any(fault["status"] == "failed" for fault in faults)


def _statuses(results: Results) -> Counter[str]:
    return Counter({row["status"]: row["runs"] for row in _ask(results, "statuses")})


def _print_totals(results: Results) -> None:
    statuses = _statuses(results)
    reused = statuses.total() - results.computed
    print(
        f"{_tally(statuses)}, in {public_name(results.out)}"
        + (f" ({reused:,} already there)." if reused else ".")
    )


def _tally(statuses: Counter[str]) -> str:
    parts = ", ".join(f"{number:,} {status}" for status, number in statuses.most_common())
    return f"{_count(statuses.total(), 'run')}: {parts}" if parts else "no runs"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(microseconds: float) -> str:
    for unit, scale in (("s", 1e6), ("ms", 1e3)):
        if microseconds >= scale:
            return f"{microseconds / scale:,.2f} {unit}"
    return f"{microseconds:.1f} us"


def _range(low_us: float | None, high_us: float | None) -> str:
    if low_us is None or high_us is None:
        return ""
    low, high = duration(low_us), duration(high_us)
    return f"{low.removesuffix(high[high.index(' ') :])} to {high}"


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}%"


def _limiter(row: Row) -> tuple[str, str]:
    return (row["top_limiter"] or "").removesuffix("_limiter").replace("_", " "), _percent(
        row["top_limiter_percent"]
    )


def _verdict(spare_us: float) -> str:
    return (
        f"fits, with {duration(spare_us)} to spare" if spare_us >= 0 else f"misses by {duration(-spare_us)}"
    )
