"""The columns of the tables of detail. Types are narrow, since there is a row for each SIMD group."""

import pyarrow as pa

from sim.store.schemas.columns import FLAG, REAL, REPEATED_TEXT, TEXT, WHOLE, each

_NARROW = pa.int32()

_PLACE = [
    ("file", TEXT),
    ("line", _NARROW),
    *each(pa.list_(TEXT), "functions files"),
    ("lines", pa.list_(_NARROW)),
]
_COLUMNS = {
    "command_launches": [
        *each(_NARROW, "encoder command"),
        *each(TEXT, "stage pipeline"),
        *each(_NARROW, "launch draw blocks"),
        *each(WHOLE, "width height depth"),
        *each(_NARROW, "threadgroup_width threadgroup_height threadgroup_depth simd_groups"),
        ("is_sampled", FLAG),
    ],
    "launch_groups": [
        *each(_NARROW, "launch draw simd_group path"),
        ("weight", WHOLE),
        *each(pa.uint32(), "x y z"),
        *each(pa.int16(), "width height first_thread"),
        ("quads", pa.uint64()),
        *each(pa.uint32(), "covered written"),
        *each(pa.list_(pa.uint32()), "vertex_ids instance_ids"),
    ],
    "launch_samples": [
        ("launch", _NARROW),
        *each(WHOLE, "x y z first_x first_y first_z end_x end_y end_z"),
    ],
    "shader_paths": [
        ("path", _NARROW),
        ("pipeline", REPEATED_TEXT),
        ("lanes", _NARROW),
        *each(WHOLE, "instructions active_instructions"),
        ("is_cut", FLAG),
    ],
    "path_steps": [
        *each(_NARROW, "path step"),
        ("kind", REPEATED_TEXT),
        *each(_NARROW, "depth block"),
        *each(WHOLE, "trips visits active_lanes"),
        *each(pa.uint8(), "fewest_lanes most_lanes"),
    ],
    "block_lines": [
        ("pipeline", TEXT),
        *each(_NARROW, "block part instructions"),
        ("traces_rays", FLAG),
        *_PLACE,
    ],
    "shader_loops": [("pipeline", TEXT), *each(_NARROW, "block last_block"), *_PLACE],
    "encoder_pictures": [
        ("encoder", _NARROW),
        *each(TEXT, "resource role"),
        *each(_NARROW, "level slice"),
        ("is_stored", FLAG),
        ("picture", _NARROW),
    ],
    "picture_files": [
        *each(_NARROW, "picture width height step"),
        *each(REAL, "low high"),
        ("curve", TEXT),
        ("png", pa.large_binary()),
    ],
}

# No chip changes these.
TRACE_DETAIL_TABLES = {
    name: pa.schema([("trace_id", REPEATED_TEXT), *columns]) for name, columns in _COLUMNS.items()
}
# For each run. Each list has a value for each part of the launch's pipeline.
LAUNCH_COSTS = pa.schema(
    [("launch", _NARROW), *each(pa.list_(REAL), "alu_cost_ns non_alu_cost_ns ray_latency_ns")]
)
