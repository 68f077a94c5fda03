"""The counter catalogue: each counter's names, unit and formula, declared once.

A unit's utilization is its useful work against its peak. Its limiter adds the time that the unit itself
loses: bank conflicts, uncoalesced segments, DRAM's overheads. Waiting for a slower level is not added, so the
highest limiter names the bottleneck and not all that stands before it.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hwmodels.activity import Count, Unit
from hwmodels.chip import SIMD_WIDTH
from sim.execute.trace import StageKind, Statistic

if TYPE_CHECKING:
    from sim.results.readings import Readings

Reals = NDArray[np.float64]
Formula = Callable[["Readings"], Reals]  # NaN where the counter has no value
Amount = Count | Statistic
_GIB_PER_S_FOR_BYTES_PER_PS = 1e12 / 2**30
# Marks the name of a counter that Xcode does not have.
_OURS = "*"


@dataclass(frozen=True)
class Counter:
    counter: str
    xcode_name: str | None
    unit: str
    group: str
    description: str
    formula: Formula


_Entry = tuple[str, str, str, Formula]  # name, unit, description, formula


def _column(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")


def _sum(*amounts: Amount) -> Formula:
    return lambda readings: np.sum([readings[amount] for amount in amounts], axis=0)


def _over(part: Formula, whole: Formula, scale: float = 100) -> Formula:
    return lambda readings: scale * part(readings) / np.where(whole(readings) > 0, whole(readings), np.nan)


def _total(name: str, description: str, *amounts: Amount, unit: str = "count") -> _Entry:
    return name, unit, description, lambda readings: _sum(*amounts)(readings).round()


def _bytes(name: str, description: str, *amounts: Amount) -> _Entry:
    return _total(name, description, *amounts, unit="bytes")


def _share(name: str, description: str, part: Amount, *whole: Amount) -> _Entry:
    return name, "%", description, _over(_sum(part), _sum(*whole))


def _ratio(name: str, description: str, part: Amount, whole: Amount) -> _Entry:
    return name, "ratio", description, _over(_sum(part), _sum(whole), 1)


def _bandwidth(name: str, description: str, *amounts: Amount) -> _Entry:
    return (
        name,
        "GiB/s",
        description,
        _over(_sum(*amounts), lambda r: r.elapsed_ps, _GIB_PER_S_FOR_BYTES_PER_PS),
    )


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
    Unit.TILE_MEMORY: ("*Threadgroup Memory", "tile memory, which also holds attachments, is"),
    Unit.L1: ("L1 Cache", "the L1 caches are"),
    Unit.L1_FILL: ("*L1 Fill", "the links between the cores and the LLC are"),
    Unit.ATOMIC: ("*Device Atomic", "the cores' ports for device atomics are"),
    Unit.HOT_ATOMIC: ("*Atomic Contention", "the most used atomic address is"),
    Unit.LLC: ("Last Level Cache", "the LLC is"),
    Unit.SLC: ("*System Level Cache", "the SLC is"),
    Unit.DRAM: ("*Device Memory", "DRAM is"),
}
UNIT_NAMES = {unit: _column(name) for unit, (name, _) in _UNITS.items()}


def _busy(unit: Unit) -> Formula:
    return lambda readings: 100 * readings.busy_share(unit)


def _useful(unit: Unit) -> Formula:
    return lambda readings: 100 * readings.useful_share(unit)


def _alu(of_pipe: Callable[[Unit], Formula]) -> Formula:
    """Xcode's own identity: two of the three main pipes can run at once."""
    f32, f16, integer, others = map(of_pipe, (Unit.F32, Unit.F16, Unit.INTEGER, Unit.COMPLEX))
    return lambda r: (f32(r) + f16(r) + integer(r) + others(r) / 2) / 2


def _limiters() -> Iterator[_Entry]:
    yield "ALU Limiter", "%", "(F32 + F16 + integer + complex / 2) / 2, over the pipes' limiters", _alu(_busy)
    yield "ALU Utilization", "%", "The same sum over the pipes' utilizations", _alu(_useful)
    for unit, (name, what) in _UNITS.items():
        yield f"{name} Limiter", "%", f"Share of the time for which {what} busy", _busy(unit)
        yield (
            f"{name} Utilization",
            "%",
            f"Share of the time for which {what} doing useful work",
            _useful(unit),
        )


_PIPE_LANES = {
    "Float": Count.F32_LANES,
    "Half": Count.F16_LANES,
    "Integer and Conditional": Count.INTEGER_LANES,
    "Integer and Complex": Count.COMPLEX_LANES,
}


def _shaders(kind: StageKind, short: str, long: str) -> Iterator[_Entry]:
    lanes, resident = _PIPE_LANES.values(), _sum(Count.RESIDENT_SIMDGROUP_PS)
    in_flight = _over(resident, lambda r: r.elapsed_ps * r.chip.cores, 1)
    entries = [
        _total(f"{short} ALU Instructions", "ALU instructions, counted for each active lane", *lanes),
        *(
            _share(f"{short} ALU {pipe} Instructions", "Their share on this pipe", count, *lanes)
            for pipe, count in _PIPE_LANES.items()
        ),
        _total(
            f"*{short} SIMD Instructions",
            "Instructions of all kinds, for each SIMD group",
            Count.INSTRUCTIONS,
        ),
        (
            f"*{short} Divergence",
            "%",
            "Share of the lanes of all instructions that were inactive",
            _over(_sum(Count.INACTIVE_LANES), _sum(Count.INSTRUCTIONS), 100 / SIMD_WIDTH),
        ),
        (
            f"{short} Occupancy",
            "%",
            "SIMD-group slots held, against the cores' capacity",
            lambda r: 100 * in_flight(r) / r.chip.simdgroups_per_core,
        ),
        (f"{long} SIMD Groups Inflight", "count", "Mean slots held on a core", in_flight),
    ]
    for name, unit, description, formula in entries:
        yield name, unit, description, _within(kind, formula)


def _within(kind: StageKind, formula: Formula) -> Formula:
    return lambda readings: formula(readings.of(kind))


_S = Statistic
_CULLED_OR_RENDERED = (_S.CULLED_BACK_FACE, _S.CULLED_OFF_SCREEN, _S.CULLED_ZERO_AREA, _S.PRIMITIVES_RENDERED)
_TEXTURE_ACCESSES = (_S.TEXTURE_SAMPLES, _S.TEXTURE_GATHERS, _S.TEXTURE_READS)
_GROUPS: dict[str, list[_Entry]] = {
    "limiters": list(_limiters()),
    "compute": [
        _total("Kernel Invocations", "Threads run", _S.KERNEL_INVOCATIONS),
        *_shaders(StageKind.COMPUTE, "Kernel", "Compute"),
        _total(
            "*Threadgroup Bank Conflicts", "Extra passes that threadgroup accesses took", Count.BANK_CONFLICTS
        ),
    ],
    "vertices": [
        _total("Vertices", "Vertices or indices submitted", _S.VERTICES),
        _total("VS Invocations", "Vertices shaded", _S.VS_INVOCATIONS),
        (
            "Vertices Reused",
            "%",
            "Those that needed no shading",
            lambda r: 100 - _over(_sum(_S.VS_INVOCATIONS), _sum(_S.VERTICES))(r),
        ),
        *_shaders(StageKind.VERTEX, "VS", "Vertex"),
    ],
    "primitives": [
        _total("Primitives", "Primitives assembled", _S.PRIMITIVES),
        _share("Primitives Clipped", "Those that the clipper cut", _S.PRIMITIVES_CLIPPED, _S.PRIMITIVES),
        _total("New Triangles Generated", "Made by the clipper", _S.NEW_TRIANGLES),
        _total(
            "Post Clipped Primitives", "Primitives that were then culled or rendered", *_CULLED_OR_RENDERED
        ),
        _share("Primitives Culled (Back-Face)", "Share of those", _S.CULLED_BACK_FACE, *_CULLED_OR_RENDERED),
        _share(
            "Primitives Culled (Off-Screen)", "Share of those", _S.CULLED_OFF_SCREEN, *_CULLED_OR_RENDERED
        ),
        _share("Primitives Culled (Zero-Area)", "Share of those", _S.CULLED_ZERO_AREA, *_CULLED_OR_RENDERED),
        _share("Primitives Rendered", "Share of those", _S.PRIMITIVES_RENDERED, *_CULLED_OR_RENDERED),
        _bytes("Tiled Vertex Buffer Bytes", "Written to the parameter buffer", _S.PARAMETER_BYTES),
        _total("Partial Render Count", "Times that the parameter buffer overflowed", _S.PARTIAL_RENDERS),
    ],
    "fragments": [
        _total("FS Tiles Processed", "Tiles rendered", _S.TILES),
        _total("Pixels Rasterized", "Fragments before the depth test", _S.PIXELS_RASTERIZED),
        _share(
            "PreZ Test Fails",
            "Those that failed it before shading",
            _S.EARLY_DEPTH_FAILS,
            _S.PIXELS_RASTERIZED,
        ),
        _total("FS Invocations", "Lanes shaded, helpers included", _S.FS_INVOCATIONS),
        _total("FS Helper Invocations", "Lanes that ran only to complete a quad", _S.FS_HELPER_INVOCATIONS),
        _share(
            "FS Helper Invocations Inefficiency", "Their share", _S.FS_HELPER_INVOCATIONS, _S.FS_INVOCATIONS
        ),
        (
            "Average Pixel Overdraw",
            "ratio",
            "Lanes shaded for each pixel of the pass",
            _over(_sum(_S.FS_INVOCATIONS), lambda r: r.pixels, 1),
        ),
        *_shaders(StageKind.FRAGMENT, "FS", "Fragment"),
        _total("Pixels Stored", "By store actions, for each colour attachment", _S.PIXELS_STORED),
        _total("Total Resolved Pixels", "By multisample resolves", _S.PIXELS_RESOLVED),
        _bytes("*Attachment Bytes Loaded", "By load actions, after compression", _S.ATTACHMENT_BYTES_LOADED),
        _bytes("*Attachment Bytes Stored", "By store actions, after compression", _S.ATTACHMENT_BYTES_STORED),
    ],
    "textures": [
        _total("Texture Accesses", "Samples, gathers and reads, for each lane", *_TEXTURE_ACCESSES),
        _total("Texture Sample Calls", "Samples", _S.TEXTURE_SAMPLES),
        _total("Texture Gather Calls", "Gathers", _S.TEXTURE_GATHERS),
        _total("*Texture Writes", "Texels that shaders wrote", _S.TEXTURE_WRITES),
        _share(
            "Anisotropic Sampler Calls", "Share of the samples", _S.ANISOTROPIC_SAMPLES, _S.TEXTURE_SAMPLES
        ),
        _ratio(
            "Average Anisotropic Level", "Taps of such a sample", _S.ANISOTROPIC_TAPS, _S.ANISOTROPIC_SAMPLES
        ),
        _share(
            "Mipmap Linear Sampler Calls", "Share of the samples", _S.MIP_LINEAR_SAMPLES, _S.TEXTURE_SAMPLES
        ),
        _share(
            "Lossless Compressed Texture Samples",
            "Share of the accesses",
            _S.LOSSLESS_SAMPLES,
            *_TEXTURE_ACCESSES,
        ),
        _share(
            "Block Compressed Texture Samples",
            "Share of the accesses",
            _S.BLOCK_COMPRESSED_SAMPLES,
            *_TEXTURE_ACCESSES,
        ),
        _ratio(
            "Compression Ratio of Texture Memory Read",
            "Bytes before lossless compression, over those after",
            _S.TEXTURE_READ_PLAIN_BYTES,
            _S.TEXTURE_READ_BYTES,
        ),
        _ratio(
            "Compression Ratio of Texture Memory Written",
            "The same for writes",
            _S.TEXTURE_WRITTEN_PLAIN_BYTES,
            _S.TEXTURE_WRITTEN_BYTES,
        ),
        _share(
            "Texture Cache Miss Rate",
            "Lines that the texture cache did not hold",
            Count.TEXTURE_MISS_LINES,
            Count.TEXTURE_READ_LINES,
        ),
    ],
    "caches": [
        _share(
            "Buffer L1 Miss Rate",
            "Lines loaded that the L1 did not hold",
            Count.L1_MISS_LINES,
            Count.L1_READ_LINES,
        ),
        _share(
            "Last Level Cache Miss Rate",
            "Lines read that the LLC did not hold",
            Count.LLC_MISS_LINES,
            Count.LLC_READ_LINES,
        ),
        _share(
            "*System Level Cache Miss Rate",
            "Lines read that the SLC did not hold",
            Count.DRAM_READ_BYTES,
            Count.LLC_MISS_BYTES,
        ),
        _bytes(
            "*Buffer Bytes Read", "What loads asked for; a SIMD group counts a byte once", Count.LOADED_BYTES
        ),
        _bytes("*Buffer Bytes Written", "What stores wrote", Count.STORED_BYTES),
        _bytes(
            "Last Level Cache Bytes Read", "Fills of the cores' caches, and atomics", Count.LLC_READ_BYTES
        ),
        _bytes("Last Level Cache Bytes Written", "Stores and atomics", Count.LLC_WRITE_BYTES),
    ],
    "bandwidth": [
        _bytes(
            "Bytes Read From Device Memory", "LLC misses, served by the SLC or DRAM", Count.LLC_MISS_BYTES
        ),
        _bytes(
            "Bytes Written To Device Memory",
            "Lines that this work made dirty in the LLC, whenever they leave it",
            Count.LLC_DIRTIED_BYTES,
        ),
        _bytes("*DRAM Bytes Read", "SLC misses", Count.DRAM_READ_BYTES),
        _bytes(
            "*DRAM Bytes Written", "Dirty lines that this work pushed out of the SLC", Count.DRAM_WRITE_BYTES
        ),
        _bandwidth("GPU Read Bandwidth", "Rate of reads from device memory", Count.LLC_MISS_BYTES),
        _bandwidth("GPU Write Bandwidth", "Rate of writes to device memory", Count.LLC_DIRTIED_BYTES),
        _bandwidth("Device Memory Bandwidth", "Both together", Count.LLC_MISS_BYTES, Count.LLC_DIRTIED_BYTES),
        _bandwidth(
            "*DRAM Bandwidth", "Rate of DRAM reads and writes", Count.DRAM_READ_BYTES, Count.DRAM_WRITE_BYTES
        ),
        _bandwidth(
            "Last Level Cache Bandwidth",
            "Rate of LLC reads and writes",
            Count.LLC_READ_BYTES,
            Count.LLC_WRITE_BYTES,
        ),
        _bandwidth("Buffer L1 Read Bandwidth", "Rate of buffer loads", Count.LOADED_BYTES),
        _bandwidth("Buffer L1 Write Bandwidth", "Rate of buffer stores", Count.STORED_BYTES),
    ],
}

CATALOG = tuple(
    Counter(_column(name), None if name.startswith(_OURS) else name, unit, group, description, formula)
    for group, entries in _GROUPS.items()
    for name, unit, description, formula in entries
)
LIMITERS = tuple(entry.counter for entry in CATALOG if entry.counter.endswith("_limiter"))
