"""The layout of the executor's working memory, shared by the kernels and the Python that sets them up."""

from enum import IntEnum

from sim.execute.kernels.records import record_of
from sim.trace import record

LANES = 32
ALL_LANES = (1 << LANES) - 1
REGISTER_BYTES = 4 * LANES
FLOAT_ONE_BITS = 0x3F800000
BANKS, BANK_BYTES = 32, 4  # of threadgroup memory
PLANE_BYTES = LANES * REGISTER_BYTES  # one word for each pixel of a tile

# Byte offsets into an instruction. Registers are byte offsets into a group's file. The sources of a texture
# operation run on into a second instruction's room. The first word is the opcode, or one of `FORM_WORDS`.
SITE, IMMEDIATE, RESULT, SOURCE = 4, 8, 24, 40
INSTRUCTION_BYTES = 64

# SIMD groups take turns of about this many operations. That interleaves their accesses as the GPU does, and
# lets one group spin on another.
TURN_OPERATIONS = 256
STRETCH_OPERATIONS = 4096
DEDUPLICATION_SLOTS = 1 << 14
ATOMIC_COUNTERS = 1 << 16


class Space(IntEnum):
    DEVICE = 0
    TILE = 1
    STACK = 2
    TEXTURE = 3  # `host` is its descriptor, and its size is zero so that a load from it faults


class Shape(IntEnum):
    """How the lanes of a 32-bit access lie. Some can be moved by a few of the host's instructions."""

    OTHER = 0
    BROADCAST = 1
    CONTIGUOUS = 2
    # In each eight lanes, as in a threadgroup of two dimensions.
    BROADCAST_IN_EIGHTS = 3
    CONTIGUOUS_IN_EIGHTS = 4


class Status(IntEnum):
    RUNNING = 0
    AT_BARRIER = 1
    FINISHED = 2
    TRACE_TOO_LARGE = 3
    OUT_OF_BOUNDS = 4
    READ_ONLY = 5
    DIVERGENT_BARRIER = 6
    UNREACHABLE = 7
    ENDLESS = 8
    NO_MEANING = 9  # no kernel has a branch for the opcode


class LaneInput(IntEnum):
    """Registers after the program's own. A thread input is one of these plus a value for the threadgroup."""

    ZERO = 0
    X = 1
    Y = 2
    Z = 3
    INDEX = 4
    LANE = 5
    QUAD_LANE = 6
    SIMDGROUP = 7
    QUADGROUP = 8


BLOCK = record_of("code length visits active_lanes critical_visits")
# `phase_bytes` is where it starts among the segments or banks. On the stack, each thread has `size_bytes`.
REGION = record_of("host size_bytes phase_bytes space is_writable reach_bytes")
GROUP = record(
    index="i8",
    registers="i8",
    status="i8",
    code="i8",
    mask="i8",
    threads="i8",
    helpers="i8",  # lanes that write nothing to memory
    unfinished="i8",  # lanes that have not returned
    waiting="i8",  # address of 32 bits for each block: the lanes that wait at it
    next_block="i8",  # none wait before it
    last_barrier="i8",
    at_last_barrier="i8",  # lanes; all of them before the first
)
# A program's native code, if it has any yet, and how many operations have been interpreted for want of it.
NATIVE = record_of("entry operations")
# `inputs` and `outputs` are the addresses of the registers for a vertex or fragment function's first words.
COMMAND = record_of("blocks sites regions region_count statistics registers inputs outputs native")
# After a site's `offsets`: its `places` on the stack, and its lanes' bases and indices less the first's.
STACK_PLACES, BASE_STEPS, INDEX_STEPS = (8 * LANES * row for row in (1, 2, 3))
# An odd number of the host's cache lines, so that sites do not crowd into a few of its sets.
SITE_ROW_BYTES = INDEX_STEPS + REGISTER_BYTES + 64
# A site remembers the pattern of its last access, since the next one nearly always has the same.
SITE_STATE = record(
    offsets="i8",  # address of 32 offsets from the first active lane's
    places="i8",  # the same in the host's memory, where each lane has a stack of its own
    access="i8",
    elements="i8",
    element_bytes="i8",
    is_traced="i8",
    mask="i8",
    region="i8",
    phase="i8",
    low="i8",
    high="i8",
    shape="i8",
    # What lets an access that repeats the last one's pattern be checked without working out its addresses.
    has_fixed_base="i8",
    is_fixed_load="i8",  # of whole words, from one address that never changes, and with no traffic
    repeat_mask="i8",  # 0 until a pattern has come twice
    least_index="i8",  # of the first lane, for no other lane's to wrap
    most_index="i8",
    # A load's place in a family: see `load_families.py`.
    sites_after_leader="i8",
    step_bytes="i8",
    followers="i8",
    least_step_bytes="i8",
    most_step_bytes="i8",
    family_host="i8",  # the leader's own address, if its last access has settled those of its followers
    pattern="i8",
    bank_passes="i8",
    bank_conflicts="i8",
    stream="i8",
    stream_round="i8",
    total_accesses="i8",
    total_passes="i8",
    total_fewest_passes="i8",
)

# Tables that grow, in the C heap. Each has its address, `<name>_count` and `<name>_capacity` in the machine.
GROWING_TABLES = ("workgroups", "stretches", "streams", "patterns", "runs", "paths", "path_entries")
_FIELDS = """
    commands blocks regions region_count sites statistics groups group_count most_blocks is_fragment
    inputs scratch run_texture sorted_offsets lane_inputs tile_memory tile_bytes
    threads_x threads_y threads_z size_x size_y size_z shape_x shape_y shape_z
    positions threadgroup end_threadgroup is_started holds_workgroup
    operations operation_limit pause_at_operations threadgroup_operations stretch_operations
    spare_rows trace_bytes trace_limit_bytes is_full workgroup_start
    round visits visit_count longest_visits longest_visit_count longest_turn turn_operations
    touched_blocks touched_count known_patterns known_paths atomic_counters observer observation
    command fault_group fault_lane fault_code fault_pointer deserted_barrier
"""
MACHINE = record_of(_FIELDS + " ".join(f"{table} {table}_count {table}_capacity" for table in GROWING_TABLES))
