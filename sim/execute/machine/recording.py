"""Sets up the tables that kernels record into, and turns them into arrays."""

import ctypes
import weakref
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.limits import Limit
from sim.compiler.program import Program
from sim.execute.kernels import state
from sim.memo import while_alive
from sim.trace import (
    ACCESS_OF,
    PATH_ENTRY,
    PATTERN,
    PORT,
    SPAN,
    STREAM,
    STRETCH,
    Access,
    Recording,
    Table,
)

_ROW_TYPES = SPAN, STRETCH, STREAM, PATTERN, np.dtype(np.int64), SPAN, PATH_ENTRY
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
FIRST_TABLE_WORD = -3 * len(state.GROWING_TABLES)  # their fields are the last of a machine's state
_BYTE = np.dtype(np.uint8)
libc = ctypes.CDLL(None)
libc.calloc.restype, libc.calloc.argtypes = ctypes.c_void_p, [ctypes.c_size_t, ctypes.c_size_t]
libc.free.restype, libc.free.argtypes = None, [ctypes.c_void_p]
_ALL_BYTES: Any = ctypes.c_char * (1 << 48)  # ctypes would make a class for each length


def heap_view(address: int, count: int, dtype: np.dtype[Any]) -> Table:
    """Of rows in the C heap."""
    view: Table = np.frombuffer(_ALL_BYTES.from_address(address), dtype, count)
    return view


def heap_copy(address: int, count: int, dtype: np.dtype[Any]) -> Table:
    """As bytes, since NumPy would go field by field, and leave the padding unset."""
    return np.frombuffer(heap_view(address, count * dtype.itemsize, _BYTE).copy(), dtype)


class Recorder:
    def __init__(self, states: Table, programs: Collection[Program]) -> None:
        self._state: Any = states[0]
        self._heap = states.view(np.int64)[FIRST_TABLE_WORD:].reshape(-1, 3)  # addresses, counts, capacities
        self._may_have_atomics = any(map(_has_atomics, programs))
        blocks = max((len(program.blocks) for program in programs), default=0)
        longest_turn = state.TURN_OPERATIONS + max(
            (len(block) for p in programs for block in p.blocks), default=0
        )
        # At worst each lane of each operation in a turn adds a row, and a stretch one for each block.
        self._state["spare_rows"] = state.LANES * longest_turn + blocks
        self._arrays: dict[str, NDArray[Any]] = {
            "visits": np.zeros(longest_turn, np.int64),
            "longest_visits": np.zeros(longest_turn, np.int64),
            "touched_blocks": np.zeros(blocks, np.int64),
            "known_patterns": np.full(5 * state.DEDUPLICATION_SLOTS, -1, np.int8),  # an int32 and a tag each
            "known_paths": np.full(state.DEDUPLICATION_SLOTS, -1, np.int64),
            "atomic_counters": np.zeros(state.ATOMIC_COUNTERS, np.int64),
        }
        for name, array in self._arrays.items():
            self._state[name] = array.ctypes.data
        self._parts: list[Recording] = []
        weakref.finalize(self, _free_tables, self._heap)

    @property
    def size_bytes(self) -> int:
        return sum(array.nbytes for array in self._arrays.values())

    def start(self) -> None:
        self._state["trace_limit_bytes"] = Limit.TRACE_MIB.most_bytes
        self._state["stretches"], self._state["stretches_capacity"] = libc.calloc(1, STRETCH.itemsize), 1

    def clear(self) -> None:
        """It can then be started again."""
        _free_tables(self._heap)
        self._parts = []
        self._arrays["known_patterns"].fill(-1)
        self._arrays["known_paths"].fill(-1)
        self.atomic_counters.fill(0)

    @property
    def has_atomics(self) -> bool:
        return bool(self.atomic_counters.any())

    @property
    def workgroups_before_last_part(self) -> int:
        return int(self._state["workgroups_count"]) + sum(len(part.workgroups) for part in self._parts[:-1])

    def tables(self) -> Recording:
        return Recording._make(
            heap_copy(address, count, row)
            for (address, count, _), row in zip(self._heap.tolist(), _ROW_TYPES, strict=True)
        )

    def absorb(self, other: "Recorder", recording: Recording) -> bool:
        """False if the trace has grown too large."""
        self._parts.append(recording)
        if recording.stretches["atomic_lanes"].any():
            self.atomic_counters[:] += other.atomic_counters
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
        """None of them, if no program could have counted."""
        return self._arrays["atomic_counters"][: state.ATOMIC_COUNTERS * self._may_have_atomics]

    def hottest_atomic_share(self, recording: Recording) -> float:
        if not (self._may_have_atomics and recording.stretches["atomic_lanes"].any()):
            return 0.0
        # Addresses share counters, so the mean is noise.
        counters = self.atomic_counters
        return float((counters.max() - counters.mean()) / counters.sum())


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


@while_alive
def _has_atomics(program: Program) -> bool:
    return any(ACCESS_OF.get(operation.opcode) is Access.ATOMIC for operation in program.operations)


def _free_tables(heap: Table) -> None:
    for address in heap[:, 0].tolist():
        libc.free(address)
    heap.fill(0)
