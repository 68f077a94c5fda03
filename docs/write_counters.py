"""Writes counters.md from the counter catalogue: python docs/write_counters.py"""

from pathlib import Path

from sim.results.counters import CATALOG

PAGE = Path(__file__).with_name("counters.md")
_INTRODUCTION = """\
# Counters

Each counter is a column of `encoder_counters` and `command_counters`, and a row of `counter_catalog`. A
counter that Xcode also has takes Xcode's name, in snake case, and its unit. A rate with nothing to measure,
such as the miss rate of a cache that nothing read, is NULL.

A unit's *utilization* is its useful work against its peak. Its *limiter* adds the time that the unit itself
loses: bank conflicts, uncoalesced accesses, DRAM's overheads. Time spent waiting for a slower level is not
added, so the highest limiter, `top_limiter`, names the bottleneck. When all limiters are low, look at
`top_stall`.

`python docs/write_counters.py` writes this page from `sim/results/counters.py`.
"""


def page() -> str:
    lines = [_INTRODUCTION]
    for group in dict.fromkeys(entry.group for entry in CATALOG):
        lines += [
            f"## {group.capitalize()}\n",
            "| Column | Xcode's name | Unit | Meaning |",
            "|---|---|---|---|",
        ]
        lines += [
            f"| `{entry.counter}` | {entry.xcode_name or 'none'} | {entry.unit} | {entry.description} |"
            for entry in CATALOG
            if entry.group == group
        ]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
