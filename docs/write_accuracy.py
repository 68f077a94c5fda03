"""Writes the figures and the plot of accuracy.md from the recorded results: python docs/write_accuracy.py"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa

from sim.counters.error_range import LONG_US, RECORDED, error_range_us, ratios_like
from tilesim.cli.summaries import duration
from tilesim.cli.validation_report import percent
from tilesim.studies import scores
from tilesim.studies.plot import draw

PAGE = Path(__file__).with_name("accuracy.md")
PLOT = PAGE.with_suffix(".png")
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_WORST_SHOWN = 10


def page(cases: pa.Table) -> str:
    blocks = {
        "runs": _errors(cases, "runs"),
        "suites": _errors(cases, "suite"),
        "families": _errors(cases, "family"),
        "ranking": _ranking(cases),
        "worst": _worst(cases),
        "ranges": _ranges(),
        "coverage": _coverage(cases),
        "skipped": _skipped(cases),
    }
    return _BLOCK.sub(lambda match: match[1] + blocks[match[2]] + match[3], PAGE.read_text(encoding="utf-8"))


def _table(header: str, alignment: str, rows: Iterable[Sequence[object]]) -> str:
    rule = "|".join("--:" if side == "r" else "---" for side in alignment)
    lines = [f"| {header} |", f"|{rule}|", *(f"| {' | '.join(map(str, row))} |" for row in rows)]
    return "\n".join(lines) + "\n"


def _errors(cases: pa.Table, by: str) -> str:
    rows = (
        (
            row["group"],
            row["split"].replace("_", " "),
            row["cases"],
            *(percent(row[f"{name}_percent"]) for name in ("median", "p90", "worst")),
        )
        for row in scores.summary(cases).to_pylist()
        if row["by"] == by
    )
    return _table(f"{by.capitalize()} | Split | Cases | Median | 90th percentile | Worst", "llrrrr", rows)


def _ranking(cases: pa.Table) -> str:
    rows = (
        (row["group"], row["pairs"], percent(row["right_percent"]))
        for row in scores.ranking(cases).to_pylist()
    )
    return _table("Runs | Pairs | In the right order", "lrr", rows)


def _worst(cases: pa.Table) -> str:
    def factor(row: scores.Row) -> float:
        return float(max(row["predicted_us"] / row["measured_us"], row["measured_us"] / row["predicted_us"]))

    long = [row for row in cases.to_pylist() if row["status"] == "ok" and row["measured_us"] > LONG_US]
    rows = (
        (
            f"`{row['id']}`",
            row["workload"],
            row["chip"],
            duration(row["measured_us"]),
            duration(row["predicted_us"]),
        )
        for row in sorted(long, key=factor, reverse=True)[:_WORST_SHOWN]
    )
    return _table("Case | Workload | Chip | Measured | Predicted", "lllrr", rows)


def _ranges() -> str:
    rows = []
    for kind in ("compute", "render"):
        for length, time_us in (("up to", LONG_US), ("over", 2 * LONG_US)):
            ends = (
                "NULL" if end is None else f"{end / time_us:.2f}" for end in error_range_us(kind, time_us)
            )
            count = len(ratios_like(kind, time_us > LONG_US, RECORDED))
            rows.append((kind, f"{length} {LONG_US / 1000:g} ms", count, *ends))
    return _table("Work | Predicted time | Cases | Low, times the prediction | High", "llrrr", rows)


def _coverage(cases: pa.Table) -> str:
    scored = [row for row in cases.to_pylist() if row["status"] != "skipped"]
    rows = []
    for family in sorted({row["family"] for row in scored}, key=lambda name: (len(name), name)):
        cells = []
        for kind in ("compute", "render"):
            chips = Counter(row["chip"] for row in scored if (row["family"], row["kind"]) == (family, kind))
            cells.append(", ".join(f"`{chip}` {count}" for chip, count in chips.most_common()) or "none")
        rows.append((family, *cells))
    return _table("Family | Compute cases | Render cases", "lll", rows)


def _skipped(cases: pa.Table) -> str:
    rows = (row for row in cases.to_pylist() if row["status"] != "ok")
    counts = Counter((row["suite"], row["status"], row["reason"].splitlines()[0]) for row in rows)
    cells = ((suite, f"{count} {status}", reason) for (suite, status, reason), count in counts.items())
    return _table("Suite | Rows | Reason", "lll", cells)


if __name__ == "__main__":
    recorded = scores.read_case_table(RECORDED)
    PAGE.write_text(page(recorded), encoding="utf-8")
    draw(recorded, PLOT)
