"""The counter catalogue: each counter's names, unit and formula, declared once.

A unit's utilization is its useful work against its peak. Its limiter adds the time that the unit itself
loses: bank conflicts, uncoalesced segments, atomics that queue on one address, DRAM's overheads. Waiting for
a slower level is not added, so the highest limiter names the bottleneck and not all that stands before it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from hwmodels.activity import Activity, Count, Unit
from hwmodels.chip import SIMD_WIDTH

Formula = Callable[[Activity], float | None]
_PS_PER_S = 1e12
_GIB = 2**30


@dataclass(frozen=True)
class Counter:
    counter: str
    xcode_name: str | None  # None where Xcode has no such counter
    unit: str
    group: str
    description: str
    formula: Formula


def _ratio(part: float, whole: float, scale: float = 100) -> float | None:
    return scale * part / whole if whole else None


def _column(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower())


def _counter(
    name: str, unit: str, group: str, description: str, formula: Formula, ours: bool = False
) -> Counter:
    return Counter(_column(name), None if ours else name, unit, group, description, formula)


def _limiter(activity: Activity, unit: Unit) -> float:
    return 100 * activity.busy_share(unit)


def _utilization(activity: Activity, unit: Unit) -> float:
    return 100 * activity.useful_share(unit)


def _alu(of_pipe: Callable[[Activity, Unit], float]) -> Formula:
    """Xcode's own identity: two of the three main pipes can run at once."""
    return lambda a: (
        (
            of_pipe(a, Unit.F32)
            + of_pipe(a, Unit.F16)
            + of_pipe(a, Unit.INTEGER)
            + of_pipe(a, Unit.COMPLEX) / 2
        )
        / 2
    )


def _unit_pair(unit: Unit, name: str, what: str, ours: bool) -> list[Counter]:
    busy, useful = (
        f"Share of the time for which {what} busy",
        f"Share of the time for which {what} doing useful work",
    )
    return [
        _counter(f"{name} Limiter", "%", "limiters", busy, lambda a: _limiter(a, unit), ours),
        _counter(f"{name} Utilization", "%", "limiters", useful, lambda a: _utilization(a, unit), ours),
    ]


def _total(name: str, unit: str, group: str, description: str, *counts: Count, ours: bool = False) -> Counter:
    return _counter(name, unit, group, description, lambda a: round(sum(a[count] for count in counts)), ours)


def _bandwidth(name: str, description: str, *counts: Count, ours: bool = False) -> Counter:
    def formula(activity: Activity) -> float | None:
        return _ratio(sum(activity[count] for count in counts), activity.elapsed_ps, _PS_PER_S / _GIB)

    return _counter(name, "GiB/s", "bandwidth", description, formula, ours)


def _share(
    name: str, group: str, description: str, part: Count, *whole: Count, ours: bool = False
) -> Counter:
    return _counter(name, "%", group, description, lambda a: _ratio(a[part], sum(a[c] for c in whole)), ours)


def _alu_share(kind: str, count: Count) -> Counter:
    return _share(
        f"Kernel ALU {kind} Instructions", "compute", "Share of the ALU instructions", count, *_ALU_LANES
    )


def _occupancy(activity: Activity) -> float | None:
    chip = activity.chip
    return _ratio(
        activity[Count.RESIDENT_SIMDGROUP_PS], activity.elapsed_ps * chip.cores * chip.simdgroups_per_core
    )


_ALU_LANES = (Count.F32_LANES, Count.F16_LANES, Count.INTEGER_LANES, Count.COMPLEX_LANES)
_DEVICE_BYTES = (Count.LLC_MISS_BYTES, Count.LLC_DIRTIED_BYTES)
_LLC_BYTES = (Count.LLC_READ_BYTES, Count.LLC_WRITE_BYTES)

# For each unit: its name, what is busy, and whether Xcode lacks it.
_UNITS = {
    Unit.F32: ("F32", "the F32 pipes are", False),
    Unit.F16: ("F16", "the F16 pipes are", False),
    Unit.INTEGER: ("Integer and Conditional", "the simple integer pipes are", False),
    Unit.COMPLEX: ("Integer and Complex", "the multiply, shift and transcendental pipes are", False),
    Unit.CONTROL: ("Control Flow", "the branch units are", False),
    Unit.ISSUE: ("Instruction Throughput", "instruction issue is", False),
    Unit.LAUNCH: ("Compute Shader Launch", "the cores' threadgroup launchers are", False),
    Unit.TILE_MEMORY: ("Threadgroup Memory", "tile memory is", True),
    Unit.L1: ("L1 Cache", "the L1 caches are", False),
    Unit.L1_FILL: ("L1 Fill", "the links between the cores and the LLC are", True),
    Unit.ATOMIC: ("Device Atomic", "the cores' ports for device atomics are", True),
    Unit.HOT_ATOMIC: ("Atomic Contention", "the most used atomic address is", True),
    Unit.LLC: ("Last Level Cache", "the LLC is", False),
    Unit.SLC: ("System Level Cache", "the SLC is", True),
    Unit.DRAM: ("Device Memory", "DRAM is", True),
}
UNIT_NAMES = {unit: _column(name) for unit, (name, *_) in _UNITS.items()}

CATALOG: tuple[Counter, ...] = (
    _counter(
        "ALU Limiter",
        "%",
        "limiters",
        "(F32 + F16 + integer + complex / 2) / 2, over the pipes' limiters",
        _alu(_limiter),
    ),
    _counter(
        "ALU Utilization", "%", "limiters", "The same sum over the pipes' utilizations", _alu(_utilization)
    ),
    *(counter for unit, described in _UNITS.items() for counter in _unit_pair(unit, *described)),
    _total("Kernel Invocations", "count", "compute", "Threads run", Count.THREADS),
    _total(
        "Kernel ALU Instructions",
        "count",
        "compute",
        "ALU instructions, counted for each active lane",
        *_ALU_LANES,
    ),
    _alu_share("Float", Count.F32_LANES),
    _alu_share("Half", Count.F16_LANES),
    _alu_share("Integer and Conditional", Count.INTEGER_LANES),
    _alu_share("Integer and Complex", Count.COMPLEX_LANES),
    _total(
        "Kernel SIMD Instructions",
        "count",
        "compute",
        "Instructions of all kinds, counted for each SIMD group",
        Count.INSTRUCTIONS,
        ours=True,
    ),
    _counter(
        "Kernel Divergence",
        "%",
        "compute",
        "Share of the lanes of all instructions that were inactive",
        lambda a: _ratio(a[Count.INACTIVE_LANES], a[Count.INSTRUCTIONS] * SIMD_WIDTH),
        ours=True,
    ),
    _total(
        "Threadgroup Bank Conflicts",
        "count",
        "compute",
        "Extra passes that threadgroup accesses took",
        Count.BANK_CONFLICTS,
        ours=True,
    ),
    _counter(
        "Kernel Occupancy", "%", "occupancy", "Resident SIMD groups against the cores' capacity", _occupancy
    ),
    _counter(
        "Compute SIMD Groups Inflight",
        "count",
        "occupancy",
        "Mean resident SIMD groups on a core",
        lambda a: _ratio(a[Count.RESIDENT_SIMDGROUP_PS], a.elapsed_ps * a.chip.cores, 1),
    ),
    _share(
        "Buffer L1 Miss Rate",
        "caches",
        "Lines loaded that the L1 did not hold",
        Count.L1_MISS_LINES,
        Count.L1_READ_LINES,
    ),
    _share(
        "Last Level Cache Miss Rate",
        "caches",
        "Lines read that the LLC did not hold",
        Count.LLC_MISS_LINES,
        Count.LLC_READ_LINES,
    ),
    _share(
        "System Level Cache Miss Rate",
        "caches",
        "Lines read that the SLC did not hold",
        Count.DRAM_READ_BYTES,
        Count.LLC_MISS_BYTES,
        ours=True,
    ),
    _total(
        "Buffer Bytes Read",
        "bytes",
        "caches",
        "What loads asked for; lanes of a SIMD group count a byte once",
        Count.LOADED_BYTES,
        ours=True,
    ),
    _total("Buffer Bytes Written", "bytes", "caches", "What stores wrote", Count.STORED_BYTES, ours=True),
    _total("Last Level Cache Bytes Read", "bytes", "caches", "L1 fills and atomics", Count.LLC_READ_BYTES),
    _total("Last Level Cache Bytes Written", "bytes", "caches", "Stores and atomics", Count.LLC_WRITE_BYTES),
    _total(
        "Bytes Read From Device Memory",
        "bytes",
        "bandwidth",
        "LLC misses, served by the SLC or DRAM",
        Count.LLC_MISS_BYTES,
    ),
    _total(
        "Bytes Written To Device Memory",
        "bytes",
        "bandwidth",
        "Lines that this work made dirty in the LLC, whenever they leave it",
        Count.LLC_DIRTIED_BYTES,
    ),
    _total("DRAM Bytes Read", "bytes", "bandwidth", "SLC misses", Count.DRAM_READ_BYTES, ours=True),
    _total(
        "DRAM Bytes Written",
        "bytes",
        "bandwidth",
        "Dirty lines that this work pushed out of the SLC",
        Count.DRAM_WRITE_BYTES,
        ours=True,
    ),
    _bandwidth("GPU Read Bandwidth", "Rate of reads from device memory", Count.LLC_MISS_BYTES),
    _bandwidth("GPU Write Bandwidth", "Rate of writes to device memory", Count.LLC_DIRTIED_BYTES),
    _bandwidth("Device Memory Bandwidth", "Both together", *_DEVICE_BYTES),
    _bandwidth(
        "DRAM Bandwidth",
        "Rate of DRAM reads and writes",
        Count.DRAM_READ_BYTES,
        Count.DRAM_WRITE_BYTES,
        ours=True,
    ),
    _bandwidth("Last Level Cache Bandwidth", "Rate of LLC reads and writes", *_LLC_BYTES),
    _bandwidth("Buffer L1 Read Bandwidth", "Rate of buffer loads", Count.LOADED_BYTES),
    _bandwidth("Buffer L1 Write Bandwidth", "Rate of buffer stores", Count.STORED_BYTES),
)

LIMITERS = tuple(entry.counter for entry in CATALOG if entry.counter.endswith("_limiter"))
