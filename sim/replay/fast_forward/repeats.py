"""Fast-forwards through a steady loop of dispatches.

In caches that evict the line that was used longest ago, what a stage finds is decided by the stages since it
last ran, or since the caches' lines were all replaced. Those are its *history*. A stage is steady once it has
run alone twice after a like history, for the same time and with the same misses.
"""

import math
from bisect import bisect_right
from collections.abc import Container, Hashable
from dataclasses import dataclass

import numpy as np

from hwmodels.gpu import SharedMemory
from sim.replay.addresses.last_touches import port_bounds
from sim.replay.fast_forward.agreement import TIME_TOLERANCE, TRUST, TRUST_GROWTH, miss_alike
from sim.replay.outcome import Outcome
from sim.replay.pricing.block_counts import Integers
from sim.trace import Stage

_HASH_BASE, _HASH_MODULUS = 0x1F3D5B79_2545F491, 2**61 - 1
# A program may run for ever, so past either of these all is forgotten, and learnt again.
_MOST_STAGES, _MOST_KNOWN = 1 << 15, 1 << 13
_MOST_PAIRS = 1 << 20  # of a stage's ports and the ranges before it

History = tuple[Hashable, ...]  # the closest description of it first


def identity_of(stage: Stage) -> Hashable:
    return stage.trace.identity, stage.addresses.tobytes()


@dataclass
class _Record:
    set_up_ps: int
    duration_ps: int
    outcome: Outcome
    trust: int
    repeats_left: int


class _Ranges:
    """The bytes that ports have reached, and by which stage last."""

    def __init__(self) -> None:
        self._rows: dict[tuple[int, int], int] = {}
        self._table = np.zeros((3, 16), np.int64)  # the first byte, the one past the last, and the stage

    def last_uses(self, own: Integers, number: int, oldest: int) -> Hashable:
        """For each port: how long ago some of its bytes were last reached, and which, from its start."""
        table = self._table[:, : len(self._rows)]
        recent = table[:, table[2] >= oldest]
        # A pass of thousands of draws is taken to be like no other, which only makes replay skip less.
        return _last_uses(own, recent, number) if own.shape[1] * recent.shape[1] <= _MOST_PAIRS else object()

    def use(self, own: Integers, number: int) -> None:
        for low, high in own.T.tolist():
            if (row := self._rows.setdefault((low, high), len(self._rows))) == self._table.shape[1]:
                self._table = np.pad(self._table, [(0, 0), (0, row)])
            self._table[:, row] = low, high, number


def _last_uses(own: Integers, recent: Integers, number: int) -> bytes:
    lows, highs, numbers = recent
    met = (lows < own[1, :, None]) & (own[0, :, None] < highs)  # [port, row]
    ports, last = np.nonzero(met & (numbers == (numbers * met).max(axis=1, initial=0, keepdims=True)))
    starts = own[0, ports]
    return np.array([ports, number - numbers[last], lows[last] - starts, highs[last] - starts]).tobytes()


class Repeats:
    def __init__(self, memory: SharedMemory, run_once: Container[Hashable] = ()) -> None:
        """A trace whose identity is in `run_once` is a kind of its own, whatever it follows."""
        self._memory, self._run_once = memory, run_once
        self._forget()

    def _forget(self) -> None:
        self._ranges = _Ranges()
        self._records: dict[Hashable, _Record] = {}
        self._last_arrival: dict[Hashable, int] = {}
        self._kinds: dict[Hashable, int] = {}  # a number for each way in which a stage has followed others
        # Before each stage: a hash of the kinds of all so far, and how often the caches had been replaced.
        self._hashes, self._turnovers = [0], list[float]()
        self._traces: list[Hashable] = []  # of each stage
        self._turnover, self._follows_flush = 0.0, False

    def arrive(self, stage: Stage) -> History:
        """Its history is empty if it reaches back before the work began."""
        if (
            len(self._turnovers) >= _MOST_STAGES
            or len(self._records) + len(self._last_arrival) >= _MOST_KNOWN
        ):
            self._forget()
        number = len(self._turnovers)
        self._turnovers.append(self._turnover)
        self._traces.append(stage.trace.identity)
        replaced_since = bisect_right(self._turnovers, self._turnover - 1) - 1
        own, is_unique = stage.addresses + port_bounds(stage.trace), stage.trace.identity in self._run_once
        uses = None if is_unique else self._ranges.last_uses(own, number, replaced_since)
        self._ranges.use(own, number)
        kind = stage.trace.identity, self._follows_flush, uses
        step = self._kinds.setdefault(kind, len(self._kinds) + 1)
        self._hashes.append((self._hashes[-1] * _HASH_BASE + step) % _HASH_MODULUS)
        first = max(self._last_arrival.get(identity_of(stage), -1), replaced_since)
        self._last_arrival[identity_of(stage)], self._follows_flush = number, False
        if first < 0:
            return ()
        earlier = self._hashes[first + 1] * pow(_HASH_BASE, number - first, _HASH_MODULUS)
        # What the first found no longer matters, but what it left does.
        like_work = self._traces[first], (self._hashes[-1] - earlier) % _HASH_MODULUS
        # Like work on other addresses falls on other sets, and may differ too much to be taken for this.
        return (like_work, identity_of(stage)), like_work

    def recall(self, history: History) -> tuple[int, Outcome] | None:
        for record in map(self._records.get, history):
            if record and record.repeats_left:
                record.repeats_left -= 1
                return record.duration_ps, record.outcome
        return None

    def note_run(self, history: History, set_up_ps: int, duration_ps: int, outcome: Outcome) -> None:
        """Of a stage that ran alone. Its time includes its set-up, which is most of a small one's."""
        for key in history:
            last, trust = self._records.get(key), 0
            known_ps = min(set_up_ps, last.set_up_ps) if last else 0
            if (
                last
                and math.isclose(known_ps + duration_ps, known_ps + last.duration_ps, rel_tol=TIME_TOLERANCE)
                and miss_alike(outcome.traffic, last.outcome.traffic)
            ):
                trust = last.trust * TRUST_GROWTH or TRUST
            self._records[key] = _Record(set_up_ps, duration_ps, outcome, trust, trust)

    def note_end(self, outcome: Outcome) -> None:
        """Of any stage."""
        self._turnover += min(self._memory.turnovers(outcome.traffic))

    def note_flush(self) -> None:
        self._follows_flush = True
