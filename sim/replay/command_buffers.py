"""Command queues and their command buffers, as SimPy processes."""

import gc
from collections import Counter
from collections.abc import Container, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, groupby

from sim.replay.cores import Process
from sim.replay.encoders import RunningEncoder, Turn
from sim.replay.fast_forward.repeats import Repeats
from sim.replay.pricing.batches import batches_of
from sim.replay.stages import ReplayError, StageRunner, check_lines
from sim.replay.timing import StageTiming, Timing
from sim.trace import EncoderTrace, Trace
from sim.workload.schedule import Submission


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Events die by reference count, yet set off full collections of Numba's large heap."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Timeline:
    """One GPU, which runs one commit after another with the caches as the last one left them."""

    def __init__(self, runner: StageRunner, run_once: Container[Hashable] = ()) -> None:
        """`run_once` has the identities of any traces that are known to run no more often."""
        self._runner, self._run_once = runner, run_once
        self.frame_ends_ps: dict[int, int] = {}
        self._start_repeats()

    @property
    def now_ps(self) -> int:
        return int(self._runner.env.now)

    def flush_caches(self) -> None:
        self._runner.gpu.empty_caches()
        self._start_repeats()

    def run(
        self, submissions: Sequence[Submission], encoders: Sequence[EncoderTrace], numbers: range
    ) -> list[list[StageTiming]]:
        """Those of the `numbers`, to their end. Earlier ones have ended."""
        self._runner.price(stage for number in numbers for stage in encoders[number].stages)
        return self.run_priced(submissions, encoders, numbers)

    def run_priced(
        self, submissions: Sequence[Submission], encoders: Sequence[EncoderTrace], numbers: range
    ) -> list[list[StageTiming]]:
        return _CommandQueues(
            submissions, encoders, numbers, self._runner, self._repeats, self.frame_ends_ps
        ).run()

    def _start_repeats(self) -> None:
        # Under another policy, what a cache holds can depend on all that it has ever seen.
        runner = self._runner
        is_lru = runner.chip.llc_policy == runner.chip.slc_policy == "lru"
        skips = runner.fast_forwards and is_lru
        self._repeats = Repeats(runner.gpu.memory, self._run_once) if skips else None


def run_trace(trace: Trace, runner: StageRunner) -> Timing:
    check_lines(sum(resource.size_bytes for resource in trace.resources), runner.chip)
    batches = runner.price_batches(batches_of(trace))
    runs = Counter(own.trace.identity for own in trace.stages)
    timeline, timings = Timeline(runner, {identity for identity, count in runs.items() if count == 1}), []
    if trace.warm_caches:
        runner.warm(trace.stages)
    for commit in trace.schedule.commits:
        if commit.flushes_caches:
            timeline.flush_caches()
        timings += timeline.run_priced(trace.schedule.submissions, trace.encoders, commit.submissions)
    runner.check()
    return Timing(
        encoders=timings,
        batches=batches,
        allocations=[runner.prices_of(pipeline.program).allocation for pipeline in trace.pipelines],
        frame_ends_ps=list(accumulate((end for _, end in sorted(timeline.frame_ends_ps.items())), max)),
        stretches=runner.stretches,
        cache_accesses=runner.cache_accesses,
    )


class _CommandQueues:
    def __init__(
        self,
        submissions: Sequence[Submission],
        traces: Sequence[EncoderTrace],
        numbers: range,
        runner: StageRunner,
        repeats: Repeats | None,
        frame_ends_ps: dict[int, int],
    ) -> None:
        self._submissions, self._traces, self._numbers = submissions, traces, numbers
        self._runner, self._env, self._repeats, self._frame_ends_ps = (
            runner,
            runner.env,
            repeats,
            frame_ends_ps,
        )
        self._encoders: dict[int, RunningEncoder] = {}
        self._next_on_channel: dict[int, int] = {}
        self._line_up()

    def run(self) -> list[list[StageTiming]]:
        for queue in dict.fromkeys(self._submissions[number].queue for number in self._numbers):
            self._env.process(self._run_queue(queue))
        with _collector_paused():
            self._env.run()
        for number, encoder in self._encoders.items():
            if not encoder.ended.triggered:
                raise ReplayError(f"encoder '{self._traces[number].label}' never finished")
        return [[timing for _, timing in sorted(each.timings.items())] for each in self._encoders.values()]

    def _line_up(self) -> None:
        last: dict[tuple[int, str], tuple[int, Turn]] = {}
        for number in self._numbers:
            submission, trace, turns = self._submissions[number], self._traces[number], []
            for channel in ("vertex", "fragment") if trace.kind == "render" else ("compute",):
                before, turn = last.get((submission.queue, channel), (-1, None))
                self._next_on_channel[before] = number
                turns.append(Turn(self._env, turn))
                last[submission.queue, channel] = number, turns[-1]
            self._encoders[number] = RunningEncoder(trace, self._runner, self._repeats, turns)
        for number, encoder in self._encoders.items():
            for wait in self._submissions[number].waits:
                if other := self._encoders.get(wait.submission):
                    turn = encoder.turns[-1 if wait.before_fragment else 0]
                    turn.waits.append(other.vertex_ended if wait.until_vertex_ends else other.ended)

    def _run_queue(self, queue: int) -> Process:
        """The CPU is taken to have committed everything in good time."""
        own = [number for number in self._numbers if self._submissions[number].queue == queue]
        buffers = groupby(own, lambda n: (self._submissions[n].frame, self._submissions[n].command_buffer))
        yield self._env.all_of(
            [self._env.process(self._run_command_buffer(list(numbers))) for _, numbers in buffers]
        )

    def _run_command_buffer(self, numbers: Sequence[int]) -> Process:
        running = len(numbers)

        def close(encoder: RunningEncoder) -> Process:
            """The encoder that ends last writes the LLC back."""
            nonlocal running
            running -= 1
            if running == 0:
                last = max(encoder.timings.values(), key=lambda timing: timing.end_ps)
                last.flush, last.end_ps = self._runner.flush(last)
                if self._repeats:
                    self._repeats.note_flush()
                yield self._env.timeout(last.end_ps - self._env.now)

        chip, opening_ns = self._runner.chip, dict.fromkeys(numbers, 0.0)
        opening_ns[numbers[0]] += chip.command_buffer_launch_ns
        for first_pass in [n for n in numbers if self._traces[n].kind == "render"][:1]:
            opening_ns[first_pass] += chip.render_launch_ns
        processes = [self._encoders[n].run(opening_ns[n], self._is_awaited(n), close) for n in numbers]
        yield self._env.all_of([self._env.process(process) for process in processes])
        self._frame_ends_ps[self._submissions[numbers[0]].frame] = int(self._env.now)

    def _is_awaited(self, number: int) -> bool:
        following = self._next_on_channel.get(number)
        return following is None or any(
            wait.submission == number for wait in self._submissions[following].waits
        )
