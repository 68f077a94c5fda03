"""What counters are declared with. Each is a sum of a run's amounts, over another sum or a fixed whole."""

import re
from collections.abc import Iterable
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from hwmodels.activity import Activity, Count, Unit
from hwmodels.operations import OperationClass
from scenarios.frozen import frozen
from sim.trace import StageKind, Statistic, Tally

_GIB_PER_S_FOR_BYTES_PER_PS = 1e12 / 2**30
# Marks the name of a counter that Xcode does not have.
_OURS = "*"


class Client(IntEnum):
    """Whose lines device memory holds."""

    BUFFER = 0
    TEXTURE = auto()
    DEPTH_TEXTURE = auto()
    DRIVER = auto()  # the parameter buffer, and bytes that were bound inline


class Block(Enum):
    """A run of columns in a command's amounts: what they measure, and what each stands for."""

    BUSY_PS = "busy", Unit
    USEFUL_PS = "useful", Unit
    ATTEMPTED_PS = "attempted", Unit
    WAITED_PS = "waited", Unit
    ACTIVITY_HELD_PS = "held", Activity
    ACTIVITY_USEFUL_PS = "useful", Activity
    COUNTS = "counts", Count
    BYTES_READ = "read", Client
    BYTES_WRITTEN = "written", Client
    STATISTICS = "statistics", Statistic
    TALLIES = "tallies", Tally
    INSTRUCTIONS = "instructions", OperationClass
    ACTIVE_LANES = "lanes", OperationClass
    LANE_BYTES = "bytes", OperationClass

    @property
    def width(self) -> int:
        return len(self.value[1])

    def of(self, *members: int) -> "Sum":
        return Sum(tuple(Term(self, int(member), 1, None) for member in members))


class Whole(IntEnum):
    """What belongs to a row, and does not add up from those of its commands."""

    ELAPSED_PS = 0
    CORE_PS = auto()  # elapsed, on all cores
    SLOT_PS = auto()  # on all SIMD-group slots
    LAUNCHABLE_THREADS = auto()
    ONE = auto()
    PIXELS = auto()  # of the render pass
    OWN_PS = auto()  # its share of the busy time
    RUN_PS = auto()  # the sum of those shares

    @property
    def grows_with_time(self) -> bool:
        return self < Whole.ONE


class Term(NamedTuple):
    block: Block
    member: int
    weight: float
    kind: StageKind | None  # the only kind of stage that counts


@frozen
class Sum:
    terms: tuple[Term, ...]

    def __add__(self, other: "Sum") -> "Sum":
        return Sum(self.terms + other.terms)

    def __sub__(self, other: "Sum") -> "Sum":
        return self + other * -1

    def __mul__(self, factor: float) -> "Sum":
        return Sum(tuple(term._replace(weight=term.weight * factor) for term in self.terms))

    def within(self, kind: StageKind) -> "Sum":
        return Sum(tuple(term._replace(kind=kind) for term in self.terms))


counts, statistics, tallies = Block.COUNTS.of, Block.STATISTICS.of, Block.TALLIES.of


@frozen
class Counter:
    name: str
    unit: str
    description: str
    part: Sum | Whole | None  # None if it is not modelled
    whole: Sum | Whole = Whole.ONE
    scale: float = 1
    group: str = ""

    @property
    def counter(self) -> str:
        return column_of(self.name)

    @property
    def xcode_name(self) -> str | None:
        return None if self.name.startswith(_OURS) else self.name

    @property
    def is_modelled(self) -> bool:
        return self.part is not None

    @property
    def is_rate(self) -> bool:
        """Whether it is an amount for each unit of time, and so has samples whose mean it is."""
        return isinstance(self.whole, Whole) and self.whole.grows_with_time


def column_of(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")


def total(name: str, description: str, amount: Sum) -> Counter:
    return Counter(name, "count", description, amount)


def size(name: str, description: str, amount_bytes: Sum) -> Counter:
    return Counter(name, "bytes", description, amount_bytes)


def share(name: str, description: str, part: Sum | Whole, whole: Sum | Whole) -> Counter:
    return Counter(name, "%", description, part, whole, 100)


def ratio(name: str, description: str, part: Sum, whole: Sum | Whole) -> Counter:
    return Counter(name, "ratio", description, part, whole)


def bandwidth(name: str, description: str, amount_bytes: Sum) -> Counter:
    return Counter(name, "GiB/s", description, amount_bytes, Whole.ELAPSED_PS, _GIB_PER_S_FOR_BYTES_PER_PS)


def unmodelled(unit: str, reason: str, names: Iterable[str]) -> list[Counter]:
    return [Counter(name, unit, reason, None) for name in names]


STAGES = {"VS": StageKind.VERTEX, "FS": StageKind.FRAGMENT, "Kernel": StageKind.COMPUTE}


def by_stage(counter: Counter, prefixes: Iterable[str] = ("VS", "FS")) -> list[Counter]:
    """The counter, and its namesakes for single kinds of stage."""

    def narrowed(amount: Sum | Whole, prefix: str) -> Sum | Whole:
        return amount.within(STAGES[prefix]) if isinstance(amount, Sum) else amount

    assert counter.part is not None
    return [
        counter,
        *(
            Counter(
                f"{prefix} {counter.name}",
                counter.unit,
                f"{counter.description} ({STAGES[prefix]} stage)",
                narrowed(counter.part, prefix),
                narrowed(counter.whole, prefix),
                counter.scale,
            )
            for prefix in prefixes
        ),
    ]
