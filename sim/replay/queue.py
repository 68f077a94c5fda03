"""The command queue, its command buffers and their encoders, as SimPy processes.

Work starts in the order of submission. The next piece may start as soon as the one before it has handed out
its last threadgroup, unless a hazard or a barrier makes it wait for the end.
"""

from collections.abc import Sequence
from itertools import accumulate

import simpy

from hwmodels.chip import PS_PER_NS
from hwmodels.core import Process
from sim.execute.trace import CommandBufferTrace, Trace
from sim.replay.gpu import Gpu, Outcome, ReplayError
from sim.replay.hazards import find_predecessors
from sim.replay.repeats import Repeats
from sim.replay.timing import CommandTiming, Timing


class CommandQueue:
    def __init__(self, trace: Trace, gpu: Gpu) -> None:
        self._trace, self._gpu, self._env, self._chip = trace, gpu, gpu.env, gpu.chip
        self._commands = trace.commands
        self._encoders = [encoder for buffer in trace.command_buffers for encoder in buffer.encoders]
        self._first_commands = [0, *accumulate(len(encoder.commands) for encoder in self._encoders)]
        self._predecessors = find_predecessors(self._encoders)
        self._running_encoders: list[simpy.Process] = []
        self._repeats = None if trace.is_exact else Repeats(self._commands)
        self._timings: dict[int, CommandTiming] = {}
        self._frame_ends_ps: dict[int, int] = {}
        self._setup_start_ps: int | None = None

    def run(self) -> Timing:
        if self._trace.warm_caches:
            self._gpu.warm(self._commands)
        self._env.process(self._submit())
        self._env.run()
        if len(self._timings) != len(self._commands):
            raise ReplayError(f"{len(self._commands) - len(self._timings)} commands never finished")
        self._gpu.check()
        return Timing(
            commands=[self._timings[number] for number in range(len(self._commands))],
            spilled_bytes=[prices.spilled_bytes for prices in self._gpu.prices],
            frame_ends_ps=list(accumulate((end for _, end in sorted(self._frame_ends_ps.items())), max)),
            stretches=self._gpu.stretches,
            cache_accesses=self._gpu.cache_accesses,
        )

    def _set_up(self, nanoseconds: float) -> simpy.Event:
        """Time that the next command bears."""
        if self._setup_start_ps is None:
            self._setup_start_ps = int(self._env.now)
        return self._env.timeout(round(nanoseconds * PS_PER_NS))

    def _submit(self) -> Process:
        for buffer in self._trace.command_buffers:
            handed_out = self._env.event()
            self._env.process(self._run_command_buffer(buffer, handed_out))
            yield handed_out

    def _run_command_buffer(self, buffer: CommandBufferTrace, handed_out: simpy.Event) -> Process:
        first = len(self._running_encoders)
        for number in range(first, first + len(buffer.encoders)):
            encoder_handed_out = self._env.event()
            self._running_encoders.append(
                self._env.process(self._run_encoder(number, number == first, encoder_handed_out))
            )
            yield encoder_handed_out
        encoders = self._running_encoders[first:]
        handed_out.succeed()
        yield self._env.all_of(encoders)
        numbers = range(self._first_commands[first], self._first_commands[first + len(encoders)])
        last = max((self._timings[number] for number in numbers), key=lambda timing: timing.end_ps)
        flush, last.end_ps = self._gpu.flush()
        flush.add(last.activity)
        last.activity = flush
        self._frame_ends_ps[buffer.frame] = max(self._frame_ends_ps.get(buffer.frame, 0), last.end_ps)
        yield self._env.timeout(last.end_ps - self._env.now)

    def _run_encoder(self, encoder: int, opens_buffer: bool, handed_out: simpy.Event) -> Process:
        yield from self._wait_for(
            [self._running_encoders[other] for other in sorted(self._predecessors[encoder])]
        )
        yield self._set_up(self._chip.encoder_launch_ns + opens_buffer * self._chip.command_buffer_launch_ns)
        running: list[simpy.Event] = []
        for number in range(self._first_commands[encoder], self._first_commands[encoder + 1]):
            if self._commands[number].after_barrier:
                yield from self._wait_for(running)
                running = []
            yield self._set_up(self._chip.dispatch_launch_ns)
            start_ps, self._setup_start_ps = self._setup_start_ps or 0, None
            launched = self._env.event()
            running.append(
                self._env.process(
                    self._run_command(number, start_ps, self._is_awaited(encoder, number), launched)
                )
            )
            yield launched
        handed_out.succeed()
        yield self._env.all_of(running)

    def _wait_for(self, earlier: Sequence[simpy.Event]) -> Process:
        """Work that had already ended costs no gap."""
        if any(not event.processed for event in earlier):
            yield self._env.all_of(earlier)
            yield self._set_up(self._chip.dispatch_barrier_ns)

    def _is_awaited(self, encoder: int, number: int) -> bool:
        """Whether the next command waits for this one's end."""
        if number + 1 < self._first_commands[encoder + 1]:
            return self._commands[number + 1].after_barrier
        return encoder + 1 == len(self._encoders) or encoder in self._predecessors[encoder + 1]

    def _run_command(self, number: int, start_ps: int, is_awaited: bool, launched: simpy.Event) -> Process:
        command, launch_ps = self._commands[number], int(self._env.now)
        repeats = self._repeats if is_awaited and self._gpu.distributor.in_flight == 0 else None
        outcome: Outcome
        if repeats and (steady := repeats.recall(number)):
            duration_ps, outcome = steady
            self._gpu.pass_over(command)
            launched.succeed()
            yield self._env.timeout(duration_ps)
        else:
            retired = yield from self._gpu.launch(command)
            launched.succeed()
            outcome = yield retired
            if repeats:
                repeats.note(number, int(self._env.now) - launch_ps, outcome)
        work = self._gpu.work[command.dispatch]
        self._timings[number] = CommandTiming(
            start_ps,
            int(self._env.now),
            outcome.activity,
            outcome.operation_costs_ps,
            work.fit_per_core * work.footprint.simdgroups,
            work.occupancy_limit,
        )
