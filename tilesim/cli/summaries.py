"""What `run` and `sweep` print at their end. Every figure comes from a query of the stored results."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence

import pyarrow as pa
from rich.table import Column

from analysis.rows import Row
from sim.store.folder import public_name
from tilesim.api.results import US_PER_S, Results, summaries_of
from tilesim.cli.output import grid, left, plain, print_section, right, terminal

_MOST_FAULTS_SHOWN = 5
_TITLES = {
    "encoder": "Encoders",
    "dispatch": "Dispatches",
    "pipeline": "Dispatches by pipeline",
    "draw": "Costliest draws",
}
_CAUSES = {
    "memory_latency": "memory latency: loads that too little other work hides",
    "dependent_chain": "a dependent chain: instructions that wait for each other",
    "long_threadgroup": "a tail in which a few long threadgroups run alone",
    "few_threadgroups": "too few threadgroups to share out among the cores",
    "launches": "launches: the fixed costs of starting work",
    "waits": "waits for other work",
}


def print_run(results: Results, target_fps: float | None) -> None:
    found = summaries_of(results, "times", "cause", "shares", "lines", "insights", "statuses", "faults")
    _print_times(found["times"])
    for row in found["cause"]:
        share, cause = f"{row['top_cause_percent']:.0f}%", _CAUSES[row["top_cause"]]
        terminal().print(plain(f"On {row['chip']}, {share} of the time goes on {cause}.\n"))
    for part, rows in itertools.groupby(found["shares"], key=lambda row: row["part"]):
        _print_shares(part, list(rows))
    if lines := found["lines"]:
        _print_lines(lines)
    if insights := found["insights"]:
        _print_insights(insights)
    if target_fps is not None and (frames := summaries_of(results, "frames")["frames"]):
        _print_verdicts(frames, target_fps)
    _print_totals(results)


def print_sweep(results: Results) -> bool:
    """True if a run failed."""
    found = summaries_of(results, "times", "faults", "statuses")
    _print_times(found["times"])
    has_failures = _print_faults(found["faults"])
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


def _print_times(times: list[Row]) -> None:
    for scenario, group in itertools.groupby(times, key=lambda row: row["scenario"]):
        rows = list(group)
        shows_all, has_settings = len(rows) == rows[0]["runs"], any(row["settings"] for row in rows)
        title = scenario if shows_all else f"{scenario}: each chip's fastest of {rows[0]['runs']:,} runs"
        if 0 < (fraction := min(row["sampled_fraction"] or 1 for row in rows)) < 1:
            title += f" (sampled: {_part(fraction)} executed)"
        longest_setting = max(len(word) for row in rows for word in (row["settings"] or "-").split())
        has_range = not has_settings and any(row["low_us"] for row in rows)
        has_frames = all(row["frame_interval_us"] for row in rows)
        columns = [
            (Column("chip", no_wrap=True), True),
            (right("cores"), not has_settings),
            (Column("settings", min_width=longest_setting), has_settings),
            (right("time"), True),
            (right("a frame"), has_frames),
            (right("its likely range" if has_frames else "likely range"), has_range),
            (right("slowest"), not shows_all),
            *_bottleneck_columns(rows),
        ]
        cells = (
            (
                row["chip"],
                str(row["cores"]),
                row["settings"] or "",
                duration(row["gpu_time_us"]),
                duration(row["frame_interval_us"] or 0),
                _range(row),
                duration(row["slowest_us"]),
                *_bottleneck(row),
            )
            for row in rows
        )
        _print_table(title, columns, cells)


def _print_table(title: str, columns: Sequence[tuple[Column, bool]], rows: Iterable[Sequence[str]]) -> None:
    """Each column comes with whether it is shown."""
    heads, shown = zip(*columns, strict=True)
    print_section(
        title, list(itertools.compress(heads, shown)), (list(itertools.compress(row, shown)) for row in rows)
    )


def _print_shares(part: str, rows: list[Row]) -> None:
    chip, names = rows[0]["chip"], rows[0]["names"]
    title = f"{_TITLES[part]} on {chip}" + ", in one frame" * rows[0]["has_frames"]
    _print_table(
        title + (f": the first {len(rows)} of {names:,}" if names > len(rows) else ""),
        [(left(part), True), (right("time"), True), (right("share"), True), *_bottleneck_columns(rows)],
        (
            (
                row["name"] + (f" x{row['times']}" if row["times"] > 1 else ""),
                duration(row["time_us"]),
                _percent(row["share_percent"]),
                *_bottleneck(row),
            )
            for row in rows
        ),
    )


def _print_verdicts(frames: list[Row], target_fps: float) -> None:
    budget_us = US_PER_S / target_fps
    _print_table(
        f"{target_fps:g} fps allows {duration(budget_us)} a frame",
        [
            (left("chip"), True),
            (right("frame"), True),
            (right("likely range"), any(row["low_us"] for row in frames)),
            (left("verdict"), True),
        ],
        ((row["chip"], duration(row["frame_us"]), _range(row), _verdict(row, budget_us)) for row in frames),
    )
    if unsure := [row["chip"] for row in frames if _spans(row, budget_us)]:
        terminal().print(
            plain(f"The likely range spans the budget on {', '.join(unsure)}: a real chip may go either way.")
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
    return Counter({row["status"]: row["runs"] for row in summaries_of(results, "statuses")["statuses"]})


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


def _range(row: Row) -> str:
    if row["low_us"] is None:
        return ""
    low, high = duration(row["low_us"]), duration(row["high_us"])
    return f"{low.removesuffix(high[high.index(' ') :])} to {high}"


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}%"


def _part(fraction: float) -> str:
    """Of something that is neither nothing nor all."""
    if 1e-4 <= fraction <= 0.99:
        return f"{100 * fraction:.2g}%"
    return "over 99%" if fraction > 0.99 else "under 0.01%"


def _bottleneck_columns(rows: list[Row]) -> list[tuple[Column, bool]]:
    has_causes = any(row["top_cause"] in _CAUSES for row in rows)
    return [(Column("cause", no_wrap=True), has_causes), (left("top limiter"), True), (right(""), True)]


def _bottleneck(row: Row) -> tuple[str, str, str]:
    return (
        (row["top_cause"] or "").replace("_", " "),
        (row["top_limiter"] or "").removesuffix("_limiter").replace("_", " "),
        _percent(row["top_limiter_percent"]),
    )


def _spans(frame: Row, budget_us: float) -> bool:
    return frame["low_us"] is not None and frame["low_us"] <= budget_us < frame["high_us"]


def _verdict(frame: Row, budget_us: float) -> str:
    spare_us = budget_us - frame["frame_us"]
    verdict = (
        f"fits, with {duration(spare_us)} to spare" if spare_us >= 0 else f"misses by {duration(-spare_us)}"
    )
    return verdict + " (uncertain)" * _spans(frame, budget_us)
