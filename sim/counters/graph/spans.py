"""From where to where an encoder read and wrote a buffer, so that work on separate parts is told apart."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sim.compiler.opcodes import Opcode
from sim.compiler.program import REGION_SHIFT, Program
from sim.execute.parallel.races import WRITES
from sim.memo import while_alive
from sim.trace import Access, Stage, StageTrace, port_spans


class Span(NamedTuple):
    """Of the GPU's addresses."""

    low: float
    high: float  # not included

    def meets(self, other: "Span") -> bool:
        return self.low < other.high and other.low < self.high


WHOLE = Span(-math.inf, math.inf)  # wherever the trace cannot tell
_KINDS = np.array([(Access.LOAD, Access.ATOMIC, Access.FETCH), WRITES])  # of reads, and of writes


@dataclass
class Reach:
    """What some stages did with one buffer."""

    reads: list[Span] = field(default_factory=list)
    writes: list[Span] = field(default_factory=list)
    starts: set[int] = field(default_factory=set)  # the addresses at which it was bound

    def spans(self, bindings: int) -> tuple[Span, Span]:
        """What was read, and what was written. The buffer is bound at `bindings` different offsets."""
        return WHOLE if len(self.starts) < bindings else _hull(self.reads), _hull(self.writes)


def reaches_of(stages: Iterable[Stage], buffers: Container[int]) -> dict[int, Reach]:
    reaches: dict[int, Reach] = defaultdict(Reach)
    for stage in {(id(stage.trace), stage.addresses.tobytes()): stage for stage in stages}.values():
        for port, (resource, start) in enumerate(
            zip(stage.resources.tolist(), stage.addresses.tolist(), strict=True)
        ):
            if resource in buffers:
                reach, (reads, writes) = reaches[resource], _reads_and_writes(stage.trace)
                reach.starts.add(start)
                for found, known in ((reach.reads, reads), (reach.writes, writes)):
                    if port in known:
                        found.append(Span(start + known[port].low, start + known[port].high))
    return reaches


@while_alive
def _reads_and_writes(trace: StageTrace) -> tuple[dict[int, Span], dict[int, Span]]:
    """What each port read, and what it wrote, from its own address."""
    lows, highs = port_spans(trace)

    def hulls(own_lows: list[int], own_highs: list[int]) -> dict[int, Span]:
        return {
            port: span for port, span in enumerate(map(Span, own_lows, own_highs)) if span.low <= span.high
        }

    reads, writes = map(hulls, lows[_KINDS].min(axis=1).tolist(), highs[_KINDS].max(axis=1).tolist())
    for port, (command, _, region) in enumerate(trace.ports.tolist()):
        if (program := trace.programs[command]) and _untraced_regions(program) & {region, None}:
            reads[port] = WHOLE
    return reads, writes


@while_alive
def _untraced_regions(program: Program) -> set[int | None]:
    """A load that is hoisted out of the thread leaves no address in the trace. None is any region."""
    regions = {register: value >> REGION_SHIFT for register, value, _ in program.constants}
    return {
        regions.get(operation.sources[0])
        for operation in program.operations
        if operation.opcode is Opcode.LOAD and not operation.cost
    }


def _hull(spans: list[Span]) -> Span:
    return Span(min(span.low for span in spans), max(span.high for span in spans)) if spans else WHOLE
