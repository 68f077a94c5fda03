"""Limiters and utilizations.

A unit's utilization is its useful work against its peak. Its limiter adds the time that the unit itself
loses: bank conflicts, uncoalesced segments, DRAM's overheads. Waiting for a slower level is not added, so the
highest limiter names the bottleneck and not all that stands before it.

Of limiters that are equally high, the one that is declared first is the top one.
"""

from collections.abc import Iterator

from hwmodels.activity import Activity, Unit
from sim.counters.catalog.terms import Block, Counter, Sum, Whole, column_of, share, unmodelled

_UNITS = {
    Unit.F32: ("F32", "the F32 pipes are"),
    Unit.F16: ("F16", "the F16 pipes are"),
    Unit.INTEGER: ("Integer and Conditional", "the simple integer pipes are"),
    Unit.COMPLEX: ("Integer and Complex", "the multiply, shift and transcendental pipes are"),
    Unit.CONTROL: ("Control Flow", "the branch units are"),
    Unit.ISSUE: ("Instruction Throughput", "instruction issue is"),
    Unit.COMPUTE_LAUNCH: ("Compute Shader Launch", "the cores' threadgroup launchers are"),
    Unit.VERTEX_LAUNCH: ("Vertex Shader Launch", "the cores' vertex launchers are"),
    Unit.FRAGMENT_LAUNCH: ("Fragment Shader Launch", "the cores' tile and fragment launchers are"),
    Unit.TILER: ("*Tiler", "primitive assembly, culling and binning are"),
    Unit.RASTERIZER: ("*Rasterizer", "rasterising and hidden surface removal are"),
    Unit.INTERPOLATOR: ("Fragment Input Interpolation", "the interpolators are"),
    Unit.TEXTURE: ("Texture Read", "the texture units, which also load attachments, are"),
    Unit.PIXEL_BACK_END: ("Texture Write", "the pixel back ends, which also store attachments, are"),
    Unit.RAY_TRACING: ("*Ray Tracing", "the ray-tracing units, whose rates are estimates, are"),
    Unit.TILE_MEMORY: ("*Threadgroup Memory", "tile memory, which also holds attachments, is"),
    Unit.L1: ("L1 Cache", "the L1 caches, which also hold stacks and spills, are"),
    Unit.L1_FILL: ("*L1 Fill", "the links between the cores and the LLC are"),
    Unit.ATOMIC: ("*Device Atomic", "the cores' ports for device atomics are"),
    Unit.HOT_ATOMIC: ("*Atomic Contention", "the most used atomic address is"),
    Unit.LLC: ("Last Level Cache", "the LLC is"),
    Unit.SLC: ("*System Level Cache", "the SLC is"),
    Unit.DRAM: ("*Device Memory", "DRAM is"),
}
UNIT_NAMES = {unit: column_of(name) for unit, (name, _) in _UNITS.items()}

# The limiter's name, the utilization's, and the accesses.
_PORTS = {
    Activity.BUFFER_READ: ("Buffer Read", "Buffer Load", "loads from buffers"),
    Activity.BUFFER_WRITE: ("Buffer Write", "Buffer Store", "stores to buffers"),
    Activity.TILE_LOAD: (*["Threadgroup/Imageblock Load"] * 2, "loads from tile memory"),
    Activity.TILE_STORE: (*["Threadgroup/Imageblock Store"] * 2, "stores to tile memory"),
    Activity.TILE_ATOMIC: (*["Threadgroup Atomic"] * 2, "atomics on tile memory"),
}
_STEPS = {
    "Texture Filtering Limiter": (Activity.FILTERING, "the texture units are filtering samples and gathers"),
    "Texture Filtering Utilization": (Activity.FILTERING, "they are doing so usefully: no stall is modelled"),
    "Cull Unit Limiter": (Activity.CULLING, "the tilers are assembling and culling primitives"),
    "Pre Cull Primitive Processing": (Activity.CULLING, "they are doing so usefully: no stall is modelled"),
    "Post Clip Cull Primitive Processing": (
        Activity.BINNING,
        "they are storing the primitives that are left",
    ),
    "Primitive Block Tile Intersections": (Activity.LISTING, "they are entering those in the tiles' lists"),
    "Fragment Generator Primitive Processing": (
        Activity.SETTING_UP,
        "the rasterisers are setting up primitives",
    ),
    "Fragment Generator Pixel Processing": (Activity.COVERING, "they are making and testing quads"),
}
_TIME = "Share of the time for which"


def _alu(block: Block) -> Sum:
    """Xcode's own identity: two of the three main pipes can run at once."""
    return (block.of(Unit.F32, Unit.F16, Unit.INTEGER) + block.of(Unit.COMPLEX) * 0.5) * 0.5


def _declare() -> Iterator[Counter]:
    busy, useful, cores = Block.BUSY_PS, Block.USEFUL_PS, Whole.CORE_PS
    yield share(
        "ALU Limiter", "(F32 + F16 + integer + complex / 2) / 2, of their limiters", _alu(busy), cores
    )
    yield share("ALU Utilization", "The same sum of their utilizations", _alu(useful), cores)
    for activity, (limiter, utilization, what) in _PORTS.items():
        held, used = Block.ACTIVITY_HELD_PS.of(activity), Block.ACTIVITY_USEFUL_PS.of(activity)
        yield share(f"{limiter} Limiter", f"{_TIME} {what} hold their unit or queue at it", held, cores)
        yield share(f"{utilization} Utilization", "Their useful work against the unit's peak", used, cores)
    for unit, (name, what) in _UNITS.items():
        whole = Whole.ELAPSED_PS if unit.is_shared else cores
        yield share(f"{name} Limiter", f"{_TIME} {what} busy", busy.of(unit), whole)
        yield share(f"{name} Utilization", f"{_TIME} {what} doing useful work", useful.of(unit), whole)
    for name, (activity, what) in _STEPS.items():
        yield share(name, f"{_TIME} {what}", Block.ACTIVITY_USEFUL_PS.of(activity), cores)


LIMITERS = [
    *_declare(),
    *unmodelled("%", "Address translation", ("MMU Limiter", "MMU Utilization", "MMU TLB Miss Rate")),
    *unmodelled(
        "%",
        "A rate for the texture cache, apart from that of the texture unit",
        (f"Texture Read Cache {what}" for what in ("Limiter", "Utilization", "Miss Limiter")),
    ),
    *unmodelled(
        "%",
        "A rate for this step, apart from those of the tiler and the rasteriser",
        (
            "Clip Unit Limiter",
            "Shaded Vertex Read Limiter",
            "Tiling Block Utilization",
            "Rasterizer Sample Processing",
            *(f"Depth {what} Utilization" for what in ("Test", "Load", "Store")),
        ),
    ),
]
