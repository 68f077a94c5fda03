"""What the overview shows of every run, and the choice of the runs that the other views have."""

import json
from collections.abc import Sequence
from typing import Any

from analysis.database import Database
from analysis.detail.heat_maps import MAPS
from analysis.report.reading import Run, ask
from tilesim.errors import InputError

# These bound the time to build a report, as its size does not.
_MOST_RUNS, _MOST_TRACES, _MOST_COMMANDS, _MOST_ENCODERS = 200, 24, 100_000, 200_000
_COLUMNS = (
    *("run_id", "scenario", "chip", "status", "error", "trace_id", "sources_id", "has_detail"),
    *("gpu_time_us", "time_low_us", "time_high_us", "frame_interval_us", "sampled_fraction"),
    *("top_limiter", "top_limiter_percent", "top_stall", "cores", "clock_mhz", "dram_gb_s"),
)


class Index:
    def __init__(self, database: Database, folder: str, first_runs: Sequence[str]) -> None:
        self._database, self._folder = database, folder
        self.runs = ask(database, "runs", first_runs=list(first_runs))
        if not len(self.runs):
            raise InputError(f"{folder} holds no runs. Make some with: tilesim run deferred --out {folder}")
        rows = self.runs.select([*Run._fields, "status"]).to_pylist()
        self.sound = [Run(*(row[field] for field in Run._fields)) for row in rows if row["status"] == "ok"]
        for start in first_runs:
            if not any(run.run_id.startswith(start) for run in self.sound):
                raise InputError(f"none of the latest runs of {folder} that are ok has the id '{start}'")

    def chosen(self) -> list[Run]:
        """The most wanted first."""
        runs: list[Run] = []
        traces: set[str] = set()
        commands = 0
        for run in self.sound:
            if len(runs) == _MOST_RUNS or commands > _MOST_COMMANDS:
                break
            if run.trace_id in traces or len(traces) < _MOST_TRACES:
                runs.append(run)
                traces.add(run.trace_id)
                commands += run.commands
        return runs

    def contents(self) -> dict[str, object]:
        return {
            "folder": self._folder,
            "runs": self.runs.select(_COLUMNS),
            "settings": self._settings(),
            "encoders": ask(
                self._database, "shares", runs=self.runs["run_id"].to_pylist(), most=_MOST_ENCODERS
            ),
            "counters": ask(self._database, "counters"),
            "maps": [{"name": name, **kind._asdict()} for name, kind in MAPS.items()],
        }

    def _settings(self) -> list[dict[str, Any]]:
        """Each parameter, and each chip field that a run sets: its value in each run, and if it was set."""
        settings = []
        for kind in ("params", "overrides"):
            given = [json.loads(text) for text in self.runs[kind].to_pylist()]
            for name in dict.fromkeys(name for fields in given for name in fields):
                is_column = kind == "overrides" and name in self.runs.column_names
                values = self.runs[name].to_pylist() if is_column else [fields.get(name) for fields in given]
                is_set = [name in fields for fields in given]
                settings.append({"name": name, "values": list(map(_plain, values)), "is_set": is_set})
        return settings


def _plain(value: object) -> object:
    """A finite number, text or None, which the page can compare."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**53
    return value if is_number or value is None or isinstance(value, str) else json.dumps(value)
