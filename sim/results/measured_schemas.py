"""The columns that a simulation fills. The store adds `run_id`, or the trace's id, to each table."""

import pyarrow as pa

from sim.results import wide_columns
from sim.results.detail.schemas import LAUNCH_COSTS
from sim.results.graph.schemas import GRAPH_TABLES

_TEXT, _WHOLE, _REAL = pa.string(), pa.int64(), pa.float64()
_COUNTERS = [(name, _REAL) for name in wide_columns.recorded()["counters"]]
_TIMES = [("start_us", _REAL), ("end_us", _REAL), ("gpu_time_us", _REAL)]
_BOTTLENECK = [("top_limiter", _TEXT), ("top_limiter_percent", _REAL), ("top_stall", _TEXT)]
_LINE = [("pipeline", _TEXT), ("file", _TEXT), ("line", _WHOLE)]
_CALL = [*_LINE, ("call_stack", _TEXT)]
_INSTRUCTION = [*_CALL, ("instruction_type", _TEXT), ("data_type", _TEXT)]
_COSTS = [(name, _REAL) for name in ("cost_percent", "alu_cost_percent", "non_alu_cost_percent", "cost_us")]
_OCCUPANCY = [("max_theoretical_occupancy", _REAL), ("occupancy_limit", _TEXT)]
_FRAMES = [("functions", pa.list_(_TEXT)), ("files", pa.list_(_TEXT)), ("lines", pa.list_(_WHOLE))]
_LINE_COUNTS = [
    ("function", _TEXT),
    ("stage", _TEXT),
    ("instructions_total", _REAL),
    ("instructions_active", _REAL),
    ("divergence", _REAL),
]

RUN_FIELDS = [
    pa.field(*column)
    for column in (
        ("gpu_time_us", _REAL),
        ("time_low_us", _REAL),
        ("time_high_us", _REAL),
        ("frame_interval_us", _REAL),
        ("sampled_fraction", _REAL),
        *_BOTTLENECK,
    )
]

# One set of rows for each run.
TABLES = {
    "encoders": pa.schema(
        [
            ("encoder", _WHOLE),
            ("label", _TEXT),
            ("kind", _TEXT),
            ("command_buffer", _TEXT),
            ("frame", _WHOLE),
            *_TIMES,
            *((f"{stage}_{edge}_us", _REAL) for stage in ("vertex", "fragment") for edge in ("start", "end")),
            ("is_estimated", pa.bool_()),
            *_BOTTLENECK,
        ]
    ),
    "commands": pa.schema(
        [
            ("encoder", _WHOLE),
            ("command", _WHOLE),
            ("label", _TEXT),
            ("kind", _TEXT),
            ("pipeline", _TEXT),
            *_TIMES,
            *_BOTTLENECK,
            *_OCCUPANCY,
        ]
    ),
    "encoder_counters": pa.schema([("encoder", _WHOLE), ("chip", _TEXT), ("label", _TEXT), *_COUNTERS]),
    "command_counters": pa.schema(
        [("encoder", _WHOLE), ("command", _WHOLE), ("chip", _TEXT), ("label", _TEXT), *_COUNTERS]
    ),
    "command_resources": pa.schema(
        [
            ("encoder", _WHOLE),
            ("command", _WHOLE),
            ("resource", _TEXT),
            ("bytes_read", _WHOLE),
            ("bytes_written", _WHOLE),
            ("llc_bytes_read", _WHOLE),
        ]
    ),
    "pipelines": pa.schema(
        [
            ("pipeline", _TEXT),
            ("function", _TEXT),
            ("stage", _TEXT),
            ("registers", _WHOLE),
            ("spilled_bytes", _WHOLE),
            ("max_total_threads_per_threadgroup", _WHOLE),
            ("thread_execution_width", _WHOLE),
            ("static_threadgroup_memory_length", _WHOLE),
            ("instructions", _WHOLE),
            ("stack_bytes", _WHOLE),
            ("cost_us", _REAL),
            *_OCCUPANCY,
            ("occupancy_by_registers", _REAL),
            ("occupancy_by_threadgroup_memory", _REAL),
        ]
    ),
    "shader_line_costs": pa.schema([*_LINE, *_COSTS]),
    "shader_call_costs": pa.schema([*_CALL, *_COSTS]),
    "shader_instruction_costs": pa.schema([*_INSTRUCTION, *_COSTS]),
    "launch_costs": LAUNCH_COSTS,
    "timeline": pa.schema(
        [
            *((name, _TEXT) for name in ("kind", "track", "label")),
            *((name, _WHOLE) for name in ("queue", "frame", "encoder", "command")),
            ("pipeline", _TEXT),
            *_TIMES,
            ("top_limiter", _TEXT),
        ]
    ),
    "counter_tracks": pa.schema([("counter", _TEXT), ("step_us", _REAL), ("samples", pa.list_(_REAL))]),
}

# Those of TABLES that are filled only when detail is asked for.
DETAIL_TABLES = frozenset(
    {"shader_call_costs", "shader_instruction_costs", "timeline", "counter_tracks", "launch_costs"}
)

# No chip changes these, so they are stored once for each trace.
TRACE_TABLES = {
    **GRAPH_TABLES,
    "shader_line_counts": pa.schema([*_LINE, *_LINE_COUNTS]),
    "shader_call_counts": pa.schema([*_CALL, *_LINE_COUNTS, *_FRAMES]),
    "shader_instruction_counts": pa.schema([*_INSTRUCTION, *_LINE_COUNTS]),
    "shader_accesses": pa.schema(
        [
            *_LINE,
            *((name, _TEXT) for name in ("function", "stage", "memory", "access")),
            ("accesses", _REAL),
            ("passes_per_access", _REAL),
            ("fewest_passes_per_access", _REAL),
            ("hottest_address_share", _REAL),
        ]
    ),
}
