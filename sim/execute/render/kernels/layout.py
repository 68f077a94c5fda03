"""The layout of a render pass's working memory, shared by the kernels and the Python that sets them up.

A *row* is one 32-bit word for each of 32 lanes. A *plane* is 32 rows: one word for each pixel of a tile.
"""

from enum import IntEnum, auto

from sim.execute.kernels.raw import row_reader
from sim.execute.kernels.records import record_of
from sim.execute.kernels.state import LANES, PLANE_BYTES, REGISTER_BYTES, Status
from sim.trace import record

ROW_BYTES = REGISTER_BYTES
SUBPIXEL_BITS = 8
SUBPIXELS = 1 << SUBPIXEL_BITS
MOST_SAMPLES = 4

# Vertices are reused only within a batch. Apple does not publish its size.
BATCH_VERTICES, BATCH_PRIMITIVES = 128, 256
MOST_VERTICES, MOST_PRIMITIVES = 256, 512  # of a mesh, which is a batch too
ORDER_GROUPS = 8
FIRST_USER_PLANE, CLIPPING_PLANES = 6, 14  # near, far and the guard band, then eight clip distances
POLYGON_POINTS = 2 * CLIPPING_PLANES + 3
QUEUE_QUADS = 1 << 14
TILE_QUADS = MOST_SAMPLES * LANES * LANES // 4

# The parameter buffer holds vertices and primitives from its start, and the tiles' lists from the middle.
PRIMITIVE_BYTES = ENTRY_BYTES = 4
TILE_LISTS_START = 1 << 31

VERTEX_OUT_OF_RANGE = max(Status) + 1
NONE = -1


class VertexSource(IntEnum):
    BUFFER = 0
    VERTEX_ID = auto()
    INSTANCE_ID = auto()
    BASE_VERTEX = auto()
    BASE_INSTANCE = auto()


class FragmentSource(IntEnum):
    """Those up to INVERSE_W need barycentric weights. Those from SLOPE_X on are an interpolant's."""

    SMOOTH = 0
    BARYCENTRIC = auto()
    INVERSE_W = auto()
    FLAT = auto()
    PER_PRIMITIVE = auto()
    PIXEL_IN_TILE = auto()
    TILE_SIZE = auto()
    TILE_INDEX = auto()
    LAYER = auto()
    DEPTH = auto()
    PIXEL = auto()
    POINT_COORD = auto()
    FRONT_FACING = auto()
    PRIMITIVE_ID = auto()
    SAMPLE_ID = auto()
    SAMPLE_MASK = auto()
    IS_HELPER = auto()
    COLOR = auto()
    SLOPE_X = auto()
    SLOPE_Y = auto()
    NEARING = auto()


class Spot(IntEnum):
    """Where in its pixel an input is evaluated."""

    CENTER = 0
    CENTROID = 1
    SAMPLE = 2


class Shading(IntEnum):
    NEVER = 0  # the draw changes only depth and stencil
    DEFERRED = 1  # only what is still visible at a flush
    IN_ORDER = 2


class BlendRow(IntEnum):
    """The rows that a blend factor can name. A colour has four."""

    SOURCE = 0
    DESTINATION = 4
    CONSTANT = 8
    SOURCE1 = 12
    ALPHA_SATURATED = 16
    ZERO = 17
    RESULT = 18
    COUNT = 22


class Aspect(IntEnum):
    REAL_COLOR = 0
    INTEGER_COLOR = 1
    DEPTH = 2
    STENCIL = 3


# One input of a vertex function. `scale` normalises an integer; it is zero if the shader takes it as it is.
# Only a packed format has a `channel_table`.
VERTEX_INPUT = record_of(
    "source word words host size_bytes offset_bytes stride_bytes step step_rate region "
    "components component_bytes is_signed is_real is_normalized channel_table",
    "scale",
)
# One word of a fragment function's inputs. `which` is a word of the vertex, a component, or a plane's offset.
FRAGMENT_INPUT = record_of("spot is_linear source word which")
STENCIL_FACE = record_of("compare stencil_failure depth_failure depth_stencil_pass read_mask write_mask")
# A factor is its row's value, or one minus that.
BLEND_CHANNEL = record_of(
    "operation source_row source_is_inverted destination_row destination_is_inverted", "constant"
)
# A colour that a draw writes, or words of an imageblock, which have no descriptor. `blend` is the address of
# four channels, or zero. `second_words` is zero unless the blend has a second source.
TARGET = record_of(
    "plane descriptor word words second_word second_words write_mask blend reads_old is_integer", "least most"
)
# What draws with the same functions and render state have in common. A word that is not output is NONE.
STATE = record_of(
    """
    output_words position_word point_size_word clip_distance_word clipping_planes cull front_is_clockwise
    depth_compare depth_write stencil_faces stencil_reference primitive_words order_groups layer_word
    shading flushes tests_early tests_late is_per_sample needs_coverage
    inputs input_count targets target_count depth_word stencil_word sample_mask_word coverage_alpha_word
    """,
    "constant_bias slope_bias bias_clamp",
)
# The last line is what the draw has done: in the current tile and not yet recorded, then in the whole stage.
DRAW = record_of(
    """
    state corners is_strip count instances first_instance base_vertex
    indices index_bytes index_region index_offset_bytes inputs input_count vertex_parameters tile_parameters
    left top right bottom
    first_entry end_entry quads pixels early_fails hides
    """,
    "scale_x scale_y scale_z offset_x offset_y offset_z least_depth most_depth",
)
# `clear` is the address of four words. A region that the pass does not load, store or resolve to is NONE.
ATTACHMENT = record_of("aspect plane planes descriptor clear load_region store_region resolve_region filter")

# A shaded vertex. `outputs` is the address of its first word, and `stored` its place among the parameters.
VERTEX = record_of("outputs outside stored", "x y z w")
# `outputs` is the address of a mesh's words for this primitive. Only a mesh gives the layer here.
ASSEMBLED = record_of("a b c primitive_id outputs layer")
WEIGHTS = record_of("", "a b c")  # a point of a primitive, in clip space
# On the screen, in subpixels. a, b and c are the weights of the primitive's vertices, each divided by w.
CORNER = record(x="i4", y="i4", z="f4", a="f4", b="f4", c="f4")
CORNER_VALUES = 8  # where z starts
# A convex shape of three or four corners, within [left, right) by [top, bottom). a, b and c are its vertices.
PRIMITIVE = record(
    **dict.fromkeys(("a", "b", "c", "end_byte"), "u4"),
    **dict.fromkeys(("draw", "batch", "primitive_id"), "i4"),
    **dict.fromkeys(("left", "top", "right", "bottom", "layer"), "i2"),
    **dict.fromkeys(("corners", "orientation", "is_front"), "i1"),
)
GRADIENT = record(at_origin="f4", along_x="f4", along_y="f4")
# `place` is its first pixel's offset in a plane. `mask` has four bits, one a pixel, for each sample.
QUAD = record(primitive="i4", place="i4", mask="i4", sample="i4")
SAMPLE = record_of("x y", "real_x real_y")  # in subpixels, and in pixels

_MASKS_BYTES = 8 * MOST_SAMPLES * LANES  # a mask of columns for each row of each sample
SCRATCH_BYTES = {
    "vertex_ids": 4 * BATCH_VERTICES,
    "instance_ids": 4 * BATCH_VERTICES,
    "vertices": VERTEX.itemsize * MOST_VERTICES,
    "assembled": ASSEMBLED.itemsize * MOST_PRIMITIVES,
    "fetched": (8 + 2 * 4) * LANES,  # an address and two blocks for each
    "packed": ROW_BYTES,
    "polygon": WEIGHTS.itemsize * POLYGON_POINTS,
    "spare_polygon": WEIGHTS.itemsize * POLYGON_POINTS,
    "projected": CORNER.itemsize * POLYGON_POINTS,
    "gradients": GRADIENT.itemsize * 4,
    "covered": _MASKS_BYTES,
    "visible": _MASKS_BYTES,
    "queued": _MASKS_BYTES,
    "quad_covered": _MASKS_BYTES,
    "flushed": 8 * LANES,
    "queue": QUAD.itemsize * QUEUE_QUADS,
    "flush_queue": QUAD.itemsize * QUEUE_QUADS,
    "lane_masks": 8 * MOST_SAMPLES,
    "places": ROW_BYTES,
    "lane_samples": ROW_BYTES,
    "lane_coverage": ROW_BYTES,
    "spots": 2 * len(Spot) * ROW_BYTES,
    "depths": MOST_SAMPLES * ROW_BYTES,
    "known_depths": MOST_SAMPLES * PLANE_BYTES,
    "shaded_distances": PLANE_BYTES,
    "old_depths": ROW_BYTES,
    "old_stencils": ROW_BYTES,
    "references": ROW_BYTES,
    "zeros": ROW_BYTES,
    "blend_rows": BlendRow.COUNT * ROW_BYTES,
    "turns": ORDER_GROUPS * MOST_SAMPLES * PLANE_BYTES,
}
FRAME = record_of(
    " ".join(SCRATCH_BYTES)
    + """
    width height samples sample_positions sample_margin tile_width tile_height tiles_across
    layers layer_tiles layer stray_primitives
    draws draw_count attachments attachment_count coarse_depth status fault_input fault_element
    draw position instance strip_start primitive_id batch_vertices batch_primitives batch_outputs most_groups
    parameters parameter_bytes parameter_room parameter_limit
    primitives corners primitive_count primitive_room
    entries entry_count tile_ends tile_batches batch append_count
    tile sample_bytes depth_plane stencil_plane pending_plane x y
    pending pending_count pending_limit feedback_quads quads_until_feedback queue_count stretch_draw
    front_lanes end_draw next_entry first_turn last_turn imageblock_plane has_raw_colors has_shaded_in_order
    """,
    "origin_x origin_y",
)

assembled_at = row_reader(ASSEMBLED)
attachment_at = row_reader(ATTACHMENT)
blend_channel_at = row_reader(BLEND_CHANNEL)
corner_at = row_reader(CORNER)
draw_at = row_reader(DRAW)
fragment_input_at = row_reader(FRAGMENT_INPUT)
gradient_at = row_reader(GRADIENT)
primitive_at = row_reader(PRIMITIVE)
quad_at = row_reader(QUAD)
sample_at = row_reader(SAMPLE)
state_at = row_reader(STATE)
stencil_face_at = row_reader(STENCIL_FACE)
target_at = row_reader(TARGET)
vertex_at = row_reader(VERTEX)
vertex_input_at = row_reader(VERTEX_INPUT)
weights_at = row_reader(WEIGHTS)
