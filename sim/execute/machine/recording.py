"""Sets up the tables that kernels record into, and turns them into arrays."""

import ctypes
import weakref
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from scenarios.limits import Limit
from sim.compiler.program import Program
from sim.execute.kernels import state
from sim.trace import (
    PATH_ENTRY,
    PATTERN,
    PORT,
    SPAN,
    STREAM,
    STRETCH,
    Recording,
    Table,
)

_ROW_TYPES = dict(
    zip(
        state.GROWING_TABLES,
        (SPAN, STRETCH, STREAM, PATTERN, np.dtype(np.int64), SPAN, PATH_ENTRY),
        strict=True,
    )
)
# A table, a field of it, and the table whose rows that field numbers.
_REFERENCES = (
    ("workgroups", "first", "stretches"),
    ("workgroups", "end", "stretches"),
    ("stretches", "path", "paths"),
    ("stretches", "first_stream", "streams"),
    ("stretches", "end_stream", "streams"),
    ("streams", "pattern", "patterns"),
    ("patterns", "first_run", "runs"),
    ("paths", "first", "path_entries"),
    ("paths", "end", "path_entries"),
)
libc = ctypes.CDLL(None)
libc.calloc.restype, libc.calloc.argtypes = ctypes.c_void_p, [ctypes.c_size_t, ctypes.c_size_t]
libc.free.restype, libc.free.argtypes = None, [ctypes.c_void_p]


class Recorder:
    def __init__(self, states: Table, programs: Collection[Program]) -> None:
        self._state: Any = states[0]
        blocks = max((len(program.blocks) for program in programs), default=0)
        longest_turn = state.TURN_OPERATIONS + max(
            (len(block) for p in programs for block in p.blocks), default=0
        )
        # At worst each lane of each operation in a turn adds a row, and a stretch one for each block.
        self._state["spare_rows"] = state.LANES * longest_turn + blocks
        self._state["trace_limit_bytes"] = Limit.TRACE_MIB.most_bytes
        self._arrays = {
            "visits": np.zeros(longest_turn, np.int64),
            "longest_visits": np.zeros(longest_turn, np.int64),
            "touched_blocks": np.zeros(blocks, np.int64),
            "known_patterns": np.full(state.DEDUPLICATION_SLOTS, -1, np.int64),
            "known_paths": np.full(state.DEDUPLICATION_SLOTS, -1, np.int64),
            "atomic_counters": np.zeros(state.ATOMIC_COUNTERS, np.int64),
        }
        for name, array in self._arrays.items():
            self._state[name] = array.ctypes.data
        self._state["stretches"], self._state["stretches_capacity"] = libc.calloc(1, STRETCH.itemsize), 1
        self._parts: list[Recording] = []
        weakref.finalize(self, _free_tables, states)

    @property
    def has_atomics(self) -> bool:
        return bool(self.atomic_counters.any())

    @property
    def workgroups_before_last_part(self) -> int:
        return int(self._state["workgroups_count"]) + sum(len(part.workgroups) for part in self._parts[:-1])

    def tables(self) -> Recording:
        return Recording(**{name: self._copy(name) for name in state.GROWING_TABLES})

    def absorb(self, other: "Recorder", recording: Recording) -> bool:
        """False if the trace has grown too large."""
        self._parts.append(recording)
        if recording.stretches["atomic_lanes"].any():
            self._arrays["atomic_counters"] += other.atomic_counters
        return bool(
            sum(table.nbytes for part in self._parts for table in part) <= self._state["trace_limit_bytes"]
        )

    def finish(self, own: Recording) -> tuple[Recording, Table]:
        """The whole recording, and its ports."""
        recording, self._parts = _joined([own, *self._parts]), []
        streams, stretches = recording.streams, recording.stretches
        commands = np.repeat(
            stretches["command"].astype(np.int64), stretches["end_stream"] - stretches["first_stream"]
        )
        streams = streams[: len(commands)]
        keys = commands << 40 | (streams["port"].astype(np.int64) + 1) << 16 | streams["region"]
        distinct = np.unique(keys)
        streams["port"] = np.searchsorted(distinct, keys)
        ports = np.zeros(len(distinct), PORT)
        ports["command"], ports["site"], ports["region"] = (
            distinct >> 40,
            (distinct >> 16 & 0xFFFFFF) - 1,
            distinct & 0xFFFF,
        )
        return recording._replace(streams=streams), ports

    @property
    def atomic_counters(self) -> Table:
        return self._arrays["atomic_counters"]

    def hottest_atomic_share(self, recording: Recording) -> float:
        if not recording.stretches["atomic_lanes"].any():
            return 0.0
        # Addresses share counters, so the mean is noise.
        counters = self.atomic_counters
        return float((counters.max() - counters.mean()) / counters.sum())

    def _copy(self, name: str) -> Table:
        table = np.empty(self._state[f"{name}_count"], _ROW_TYPES[name])
        ctypes.memmove(table.ctypes.data, int(self._state[name]), table.nbytes)
        return table


def _joined(parts: list[Recording]) -> Recording:
    """It changes the parts."""
    if len(parts) == 1:
        return parts[0]
    rows: Counter[str] = Counter()
    for part in parts:
        for table, field, target in _REFERENCES:
            getattr(part, table)[field] += rows[target]
        rows.update({name: len(table) for name, table in part._asdict().items()})
    # As bytes, since NumPy would drop the padding of records, or leave it unset.
    return Recording(
        *(
            np.concatenate([each.view(np.uint8) for each in tables]).view(tables[0].dtype)
            for tables in zip(*parts, strict=True)
        )
    )


def _free_tables(states: Table) -> None:
    for name in state.GROWING_TABLES:
        libc.free(int(states[name][0]))
