"""The rows of `tilesim shader`: one for each entry function and chip."""

from typing import Any

import pyarrow as pa

from hwmodels import occupancy
from hwmodels.chip import SIMD_WIDTH, Chip
from sim.replay.rays import program_on
from sim.survey.declared import declared_type, table_of
from sim.survey.entries import Assumptions, Compiled
from sim.survey.estimate import PIPES, Estimate
from sim.survey.trips import find_loops

USUAL_THREADS_PER_THREADGROUP = 256

_TEXT, _WHOLE, _REAL, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()


def _records(**fields: pa.DataType) -> pa.DataType:
    return pa.list_(pa.struct(fields))


SCHEMA = pa.schema(
    {
        "file": _TEXT,
        "line": _WHOLE,
        "function": _TEXT,
        "stage": _TEXT,
        "chip": _TEXT,
        "status": _TEXT,
        "error": _TEXT,
        "warnings": pa.list_(_TEXT),
        "registers": _WHOLE,
        "spilled_bytes": _WHOLE,
        "static_threadgroup_memory_length": _WHOLE,
        "max_total_threads_per_threadgroup": _WHOLE,
        "threads_per_threadgroup": _WHOLE,
        "max_theoretical_occupancy": _REAL,
        "occupancy_limit": _TEXT,
        "machine_operations": _WHOLE,
        "instructions": _REAL,
        **{f"{pipe}_cycles": _REAL for pipe in PIPES},
        "bound_pipe": _TEXT,
        "f16_percent": _REAL,
        "bindings": _records(name=_TEXT, kind=_TEXT, index=_WHOLE, type=_TEXT, access=_TEXT),
        "constants": _records(name=_TEXT, type=_TEXT, value=_TEXT, is_assumed=_FLAG),
        "loops": _records(
            file=_TEXT, line=_WHOLE, trips=_WHOLE, is_assumed=_FLAG, trip_cycles=_REAL, bound_pipe=_TEXT
        ),
    }
)


def as_table(rows: list[dict[str, Any]]) -> pa.Table:
    return pa.Table.from_pylist(rows, SCHEMA)


def function_rows(compiled: Compiled, chips: list[Chip], assumed: Assumptions) -> list[dict[str, Any]]:
    program = compiled.program
    loops = find_loops(program)
    shared = {
        "static_threadgroup_memory_length": program.static_threadgroup_bytes,
        "machine_operations": len(program.operations),
        "warnings": list(compiled.signature.warnings),
        "bindings": _bindings(compiled),
        "constants": [
            {
                "name": setting.constant.name,
                "type": setting.constant.layout.name,
                "value": str(setting.value).lower(),
                "is_assumed": setting.is_assumed,
            }
            for setting in compiled.settings
        ],
    }
    rows = []
    for chip in chips:
        program = program_on(compiled.program, chip)
        estimate = Estimate(program, loops, assumed.trips, chip)
        row = {
            "chip": chip.name,
            "registers": occupancy.registers_held(chip, program.peak_half_registers),
            "spilled_bytes": estimate.spilled_bytes,
            **_occupancy(compiled, estimate, chip, assumed),
            "instructions": estimate.instructions,
            **{f"{pipe}_cycles": cycles for pipe, cycles in estimate.cycles.by_pipe.items()},
            "bound_pipe": estimate.cycles.bound_pipe,
            "f16_percent": estimate.f16_percent,
            "loops": [
                {
                    "file": loop.location.file,
                    "line": loop.location.line,
                    "trips": loop.trips or assumed.trips,
                    "is_assumed": loop.trips is None,
                    "trip_cycles": trip.most,
                    "bound_pipe": trip.bound_pipe,
                }
                for loop in loops
                for trip in [estimate.trip_cycles(loop)]
            ],
        }
        rows.append(shared | row)
    return rows


def _bindings(compiled: Compiled) -> list[dict[str, Any]]:
    flow = compiled.program.data_flow
    return [
        {
            "name": parameter.name,
            "kind": table_of(parameter),
            "index": None if parameter.held_at else parameter.index,
            "type": declared_type(parameter),
            "access": "_".join(["read"] * (number in flow.read) + ["write"] * (number in flow.written))
            or ("read" if number in flow.measured else "unused"),
        }
        for number, parameter in enumerate(compiled.signature.parameters)
    ]


def _occupancy(compiled: Compiled, estimate: Estimate, chip: Chip, assumed: Assumptions) -> dict[str, Any]:
    """Other stages have no threadgroup. How much tile memory they hold depends on the pass."""
    signature, program = compiled.signature, program_on(compiled.program, chip)
    most = threads = None
    if signature.stage not in ("vertex", "fragment"):
        most = occupancy.max_threads_per_threadgroup(chip, program.peak_half_registers)
        most = min(most, signature.max_total_threads_per_threadgroup or most)
        threads = min(assumed.threads_per_threadgroup or USUAL_THREADS_PER_THREADGROUP, most)
    simdgroups = -(-(threads or 1) // SIMD_WIDTH)
    takes_bytes = any(table_of(parameter) == "threadgroup" for parameter in signature.parameters)
    tile_bytes = program.static_threadgroup_bytes + assumed.threadgroup_bytes * takes_bytes
    fit, limit = occupancy.threadgroups_per_core(chip, estimate.footprint(simdgroups, tile_bytes))
    return {
        "max_total_threads_per_threadgroup": most,
        "threads_per_threadgroup": threads,
        "max_theoretical_occupancy": 100 * fit * simdgroups / chip.simdgroups_per_core,
        "occupancy_limit": limit,
    }
