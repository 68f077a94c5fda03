"""Grows the trace's tables. They live in the C heap, so that a kernel need not return to Python for room."""

from typing import Any

from sim.execute.kernels.raw import realloc
from sim.jit import inlined_kernel, inner_kernel
from sim.trace import PATH_ENTRY, PATTERN, SPAN, STREAM, STRETCH

_SPAN, _STRETCH, _STREAM, _PATTERN, _ENTRY = (
    row.itemsize for row in (SPAN, STRETCH, STREAM, PATTERN, PATH_ENTRY)
)


@inner_kernel
def _grown(machine: Any, address: int, count: int, capacity: int, row_bytes: int) -> tuple[int, int]:
    machine.trace_bytes += count * row_bytes
    if capacity - count >= machine.spare_rows:
        return address, capacity
    rows = count + count // 2 + 2 * machine.spare_rows
    moved = realloc(address, rows * row_bytes) if machine.trace_bytes <= machine.trace_limit_bytes else 0
    machine.is_full |= moved == 0
    return (moved, rows) if moved else (address, capacity)


@inner_kernel
def _grow(m: Any) -> None:
    m.trace_bytes = 0
    m.workgroups, m.workgroups_capacity = _grown(
        m, m.workgroups, m.workgroups_count, m.workgroups_capacity, _SPAN
    )
    m.stretches, m.stretches_capacity = _grown(
        m, m.stretches, m.stretches_count, m.stretches_capacity, _STRETCH
    )
    m.streams, m.streams_capacity = _grown(m, m.streams, m.streams_count, m.streams_capacity, _STREAM)
    m.patterns, m.patterns_capacity = _grown(m, m.patterns, m.patterns_count, m.patterns_capacity, _PATTERN)
    m.runs, m.runs_capacity = _grown(m, m.runs, m.runs_count, m.runs_capacity, 8)
    m.paths, m.paths_capacity = _grown(m, m.paths, m.paths_count, m.paths_capacity, _SPAN)
    m.path_entries, m.path_entries_capacity = _grown(
        m, m.path_entries, m.path_entries_count, m.path_entries_capacity, _ENTRY
    )


@inlined_kernel
def has_room(machine: Any) -> bool:
    """Makes sure of `spare_rows` more in each table, which may move. False once the trace is too large."""
    least = min(
        machine.workgroups_capacity - machine.workgroups_count,
        machine.stretches_capacity - machine.stretches_count,
        machine.streams_capacity - machine.streams_count,
        machine.patterns_capacity - machine.patterns_count,
        machine.runs_capacity - machine.runs_count,
        machine.paths_capacity - machine.paths_count,
        machine.path_entries_capacity - machine.path_entries_count,
    )
    if least < machine.spare_rows and not machine.is_full:
        _grow(machine)
    return not machine.is_full
