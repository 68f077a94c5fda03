"""Fast-forwards through a steady loop of dispatches."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from hwmodels.gpu import SharedMemory
from sim.replay.attribution.outcome import Outcome
from sim.replay.pricing.block_counts import Reals
from sim.trace import Stage, StageTrace

_STAGES_OF_HISTORY = 2
_STEADY_TOLERANCE = 0.01
# A steady stage is simulated again after this many repeats, and then after ever more: the caches may fill.
_FIRST_TRUST, _TRUST_GROWTH = 16, 4


def identity_of(stage: Stage) -> Hashable:
    return stage.trace, stage.addresses.tobytes()


class Circumstances(NamedTuple):
    history: Hashable  # of it and the stages before it: how far their addresses had moved, and their ages
    is_new: bool  # it has never run on these addresses


@dataclass
class _Record:
    duration_ps: int
    outcome: Outcome
    traffic: Reals  # of all the runs in these circumstances
    trust: int = 0
    repeats_left: int = 0


class Repeats:
    """A stage is steady once it has run alone twice, in like circumstances and for the same time.

    On new addresses it may find what earlier work left in the SLC, or room there, and later not. So those
    runs count only once they have replaced all of its lines.
    """

    def __init__(self, memory: SharedMemory) -> None:
        self._memory = memory
        self._recent: deque[Hashable] = deque(maxlen=_STAGES_OF_HISTORY + 1)
        self._records: dict[Circumstances, _Record] = {}
        self._last_of_trace: dict[StageTrace, Stage] = {}
        self._last_arrival: dict[Hashable, int] = {}
        self._arrivals = 0

    def arrive(self, stage: Stage) -> Circumstances:
        self._arrivals += 1
        moved = stage.addresses - self._last_of_trace.get(stage.trace, stage).addresses
        last = self._last_arrival.get(identity_of(stage))
        age = None if last is None else (self._arrivals - last).bit_length()
        self._last_of_trace[stage.trace], self._last_arrival[identity_of(stage)] = stage, self._arrivals
        self._recent.append((stage.trace, moved.tobytes(), age))
        return Circumstances(tuple(self._recent), age is None)

    def recall(self, circumstances: Circumstances) -> tuple[int, Outcome] | None:
        record = self._records.get(circumstances)
        if record is None or record.repeats_left == 0:
            return None
        record.repeats_left -= 1
        return record.duration_ps, record.outcome

    def note(self, circumstances: Circumstances, duration_ps: int, outcome: Outcome) -> None:
        last, trust, traffic = self._records.get(circumstances), 0, outcome.port_traffic.sum(axis=0)
        if last:
            is_settled = not circumstances.is_new or self._memory.are_replaced_by(last.traffic)[-1]
            if is_settled and abs(duration_ps - last.duration_ps) <= _STEADY_TOLERANCE * duration_ps:
                trust = last.trust * _TRUST_GROWTH or _FIRST_TRUST
            traffic += last.traffic
        self._records[circumstances] = _Record(duration_ps, outcome, traffic, trust, trust)
