"""Runs single threadgroups of a watched kernel, and compares them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sim.errors import ExecutionError
from sim.execute.machine.encoding import Encoding, encode
from sim.execute.machine.machine import BoundCommand
from sim.execute.machine.memory import Memory
from sim.execute.machine.threadgroups import positions_of, threadgroups_of
from sim.execute.parallel.dispatch_parts import ThreadgroupRunner
from sim.execute.sampling.watches import watched
from sim.memo import while_alive
from sim.trace import Recording, Table, streams_of
from sim.workload.model import Dispatch

_HASH_MODULUS = 2**64
# For each thread of the largest threadgroup, or each run of an access. Odd, so that they lose no bit.
_WEIGHTS = np.random.default_rng(0).integers(2**64, size=1024, dtype=np.uint64) | np.uint64(1)


class ProbeLimitError(Exception):
    """The watches' own operations took a threadgroup past a limit."""


@while_alive
def _watched(encoding: Encoding) -> tuple[Encoding, slice]:
    watches = watched(encoding.program)
    return encode(watches.program, encoding.signature), watches.hashes


class Probe:
    """Threadgroups go by their numbers in the order of launch."""

    def __init__(self, dispatch: Dispatch, command: BoundCommand, memory: Memory) -> None:
        assert command.encoding
        self._dispatch, self._command, self._memory = dispatch, command, memory
        self._grid = threadgroups_of(dispatch.threads, dispatch.threadgroup)
        encoding, registers = _watched(command.encoding)
        self.runner = ThreadgroupRunner(dispatch, replace(command, encoding=encoding), memory)
        self._registers = self.runner.machine.registers_of(0)[:, registers]
        self._hashes: dict[int, tuple[tuple[int, ...], int]] = {}  # in the order of running

    @property
    def runs(self) -> int:
        return len(self._hashes)

    def operations_of(self, number: int) -> int:
        """Of one that has not been probed yet, with those that watch it."""
        before = self.runner.operations
        self._hashes_of(number)
        return self.runner.operations - before

    def are_alike(self, first: int, second: int) -> bool:
        """Whether all that must be fixed is."""
        return self._hashes_of(first)[0] == self._hashes_of(second)[0]

    def slides_evenly(self, origin: int, strides: Sequence[int], steps: Sequence[int]) -> bool:
        """Whether the threadgroup so many strides away is as the origin's neighbours predict."""
        moves = [(stride, count) for stride, count in zip(strides, steps, strict=True) if count]
        far = origin + sum(stride * count for stride, count in moves)
        if not all(
            self.are_alike(origin, other) for other in (far, *(origin + stride for stride, _ in moves))
        ):
            return False
        start = self._hashes_of(origin)[1]
        predicted = start + sum(
            (self._hashes_of(origin + stride)[1] - start) * count for stride, count in moves
        )
        return predicted % _HASH_MODULUS == self._hashes_of(far)[1]

    @property
    def ports(self) -> Table:
        return self._recorded[1]

    def shifts_bytes(self, origin: int, other: int) -> NDArray[np.int64] | None:
        """For each port, unless its addresses do not move as one. No threadgroup can be probed after this."""
        recording, ports, shapes, numbers = self._recorded
        before, after = (streams_of(recording, numbers[each]) for each in (origin, other))
        if not np.array_equal(shapes[before], shapes[after]):
            return None
        own_ports, bases = recording.streams["port"][before], recording.streams["base"]
        shifts, moves = np.zeros(len(ports), np.int64), bases[after] - bases[before]
        shifts[own_ports] = moves
        return shifts if (shifts[own_ports] == moves).all() else None

    @cached_property
    def _recorded(self) -> tuple[Recording, Table, NDArray[np.int64], dict[int, int]]:
        """With all of each stream but its base, and each threadgroup's place in the recording."""
        recording, ports = self.runner.machine.recording()
        streams, patterns = recording.streams, recording.patterns
        # Equal patterns may be stored twice.
        places = np.arange(len(recording.runs)) - np.repeat(patterns["first_run"], patterns["run_count"])
        hashes = np.zeros(len(patterns), np.int64)
        owners = np.repeat(np.arange(len(patterns)), patterns["run_count"])
        np.add.at(hashes, owners, recording.runs * _WEIGHTS.view(np.int64)[places])
        shapes = np.stack([streams["port"], streams["step"], streams["count"], hashes[streams["pattern"]]], 1)
        return recording, ports, shapes, {number: place for place, number in enumerate(self._hashes)}

    def _hashes_of(self, number: int) -> tuple[tuple[int, ...], int]:
        if number not in self._hashes:
            self._registers[:] = 0
            self._run(positions_of(np.array([number]), self._grid))
            by_thread = self._registers.reshape(len(self._registers), 2, -1).view(np.uint64).swapaxes(0, 1)
            fixed, sliding = (by_thread.reshape(2, -1) @ _WEIGHTS[: by_thread[0].size]).tolist()
            shape = (int(self.runner.machine.state[f"shape_{axis}"]) for axis in "xyz")
            self._hashes[number] = (fixed, *shape), sliding
        return self._hashes[number]

    def _run(self, position: NDArray[np.int64]) -> None:
        try:
            self.runner.run(position)
        except ExecutionError:
            # A fault of the kernel's own is raised from here.
            ThreadgroupRunner(self._dispatch, self._command, self._memory).run(position)
            raise ProbeLimitError from None
