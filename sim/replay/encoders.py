"""Encoders, as SimPy processes.

Each queue has a vertex, a fragment and a compute channel, and blits use the last. A channel starts its work
in order: the next piece may start as soon as the one before it has handed out its last workgroup, unless a
hazard, a fence, an event or a barrier makes it wait for something to end.
"""

import math
from collections.abc import Callable, Sequence

import simpy

from hwmodels.chip import PS_PER_NS
from sim.replay.cores import Process
from sim.replay.fast_forward.repeats import Repeats
from sim.replay.stages import StageRunner
from sim.replay.timing import StageTiming
from sim.trace import EncoderTrace, Stage, StageKind


class Turn:
    """An encoder's place on one channel."""

    def __init__(self, env: simpy.Environment, before: "Turn | None") -> None:
        self.comes = before.handed_out if before else env.event().succeed()
        self.handed_out: simpy.Event = env.event()
        self.waits: list[simpy.Event] = []


class RunningEncoder:
    def __init__(
        self, trace: EncoderTrace, runner: StageRunner, repeats: Repeats | None, turns: Sequence[Turn]
    ) -> None:
        """A render pass has a vertex turn and a fragment turn."""
        self.turns = turns
        self.timings: dict[int, StageTiming] = {}
        self.vertex_ended, self.ended = runner.env.event(), runner.env.event()
        self._trace, self._runner, self._env, self._chip, self._repeats = (
            trace,
            runner,
            runner.env,
            runner.chip,
            repeats,
        )
        self._setup_start_ps: int | None = None
        self._waited_ps = 0

    def run(
        self, opening_ns: float, is_awaited: bool, close: Callable[["RunningEncoder"], Process]
    ) -> Process:
        """`opening_ns` is its part in starting its command buffer.

        `is_awaited` says that the next encoder on its channel waits for its end.
        """
        yield self.turns[0].comes
        yield from self._wait_for(self.turns[0].waits)
        is_pass = self._trace.kind == "render"
        yield self._set_up(self._chip.encoder_launch_ns + opening_ns + self._chip.pass_launch_ns * is_pass)
        yield from self._render() if is_pass else self._dispatch(is_awaited)
        yield from close(self)
        if not self.vertex_ended.triggered:
            self.vertex_ended.succeed()
        self.ended.succeed()

    def _set_up(self, nanoseconds: float) -> simpy.Event:
        """Time that the next stage bears."""
        if self._setup_start_ps is None:
            self._setup_start_ps = int(self._env.now)
        return self._env.timeout(round(nanoseconds * PS_PER_NS))

    def _wait_for(self, earlier: Sequence[simpy.Event]) -> Process:
        """Work that has already ended costs no gap."""
        if any(not event.processed for event in earlier):
            yield self._env.all_of(earlier)
            yield self._leave_gap()

    def _leave_gap(self) -> simpy.Event:
        self._waited_ps += round(self._chip.dispatch_barrier_ns * PS_PER_NS)
        return self._set_up(self._chip.dispatch_barrier_ns)

    def _dispatch(self, is_awaited: bool) -> Process:
        stages = self._trace.stages
        running: list[simpy.Event] = []
        for number, stage in enumerate(stages):
            if stage.after_barrier:
                yield from self._wait_for(running)
                running = []
            yield self._set_up(self._chip.dispatch_launch_ns)
            handed_out = self._env.event()
            runs_alone = stages[number + 1].after_barrier if number + 1 < len(stages) else is_awaited
            running.append(self._start(number, handed_out, runs_alone))
            yield handed_out
        self.turns[0].handed_out.succeed()
        yield self._env.all_of(running)

    def _render(self) -> Process:
        """After a partial render, the vertex stage goes on once the tiles have freed the parameter buffer."""
        stages, (vertex, fragment) = self._trace.stages, self.turns
        for number, stage in enumerate(stages):
            is_last_of_kind = number >= len(stages) - 2
            turn = vertex if stage.trace.kind is StageKind.VERTEX else fragment
            if turn is fragment:
                yield fragment.comes
                yield self._env.all_of(fragment.waits)
                yield self._set_up(self._chip.fragment_stage_launch_ns)
            elif number:
                yield self._leave_gap()
            yield self._start(number, turn.handed_out if is_last_of_kind else self._env.event(), False)
            if turn is vertex and is_last_of_kind:
                self.vertex_ended.succeed()

    def _start(self, number: int, handed_out: simpy.Event, may_run_alone: bool) -> simpy.Event:
        start_ps = int(self._env.now) if self._setup_start_ps is None else self._setup_start_ps
        waited_ps, self._waited_ps, self._setup_start_ps = self._waited_ps, 0, None
        return self._env.process(self._run_stage(number, start_ps, waited_ps, handed_out, may_run_alone))

    def _run_stage(
        self, number: int, start_ps: int, waited_ps: int, handed_out: simpy.Event, may_run_alone: bool
    ) -> Process:
        stage, cores, launch_ps = self._trace.stages[number], self._runner.cores, int(self._env.now)
        draws_ps = self._draws_ps(stage)
        history = self._repeats.arrive(stage) if self._repeats else ()
        # With no event pending, nothing else runs or can start.
        is_alone = may_run_alone and self._env.peek() == math.inf
        repeats = self._repeats if is_alone else None
        if repeats and (steady := repeats.recall(history)):
            duration_ps, outcome = steady
            self._runner.pass_over(stage)
            handed_out.succeed()
            yield self._env.timeout(duration_ps)
        else:
            stages_started, draws_issued = cores.stages_started, self._env.timeout(draws_ps)
            retired = yield from self._runner.launch(stage)
            yield draws_issued
            handed_out.succeed()
            outcome = yield retired
            if repeats and cores.stages_started == stages_started + 1:
                repeats.note_run(history, launch_ps - start_ps, int(self._env.now) - launch_ps, outcome)
        if self._repeats:
            self._repeats.note_end(outcome)
        residency = self._runner.work[stage.trace].residency
        occupancy = 100 * residency.fit_per_core * stage.trace.simdgroups / self._chip.simdgroups_per_core
        self.timings[number] = StageTiming(
            start_ps,
            launch_ps,
            int(self._env.now),
            outcome,
            occupancy,
            residency.limit,
            waited_ps,
            draws_ps,
        )

    def _draws_ps(self, stage: Stage) -> int:
        """Issuing them goes on while the earlier draws' vertices are shaded."""
        if stage.trace.kind is not StageKind.VERTEX or not len(stage.trace.recording.stretches):
            return 0
        commands = stage.trace.recording.stretches["command"]
        first, end = int(commands.min()), int(commands.max()) + 1
        encoded = sum(command.is_encoded for command in self._trace.commands[first:end])
        time_ns = (end - first) * self._chip.draw_launch_ns + encoded * self._chip.encoded_draw_extra_ns
        return round(time_ns * PS_PER_NS)
