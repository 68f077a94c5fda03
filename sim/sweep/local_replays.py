"""Replays one trace on many chips without Ray: in this process, and if that is slow in others beside it."""

import contextlib
from collections import deque
from collections.abc import Generator, Mapping
from concurrent.futures import BrokenExecutor, Future

from hwmodels.chip import Chip
from sim.host import thread_count
from sim.sweep.custom import Custom
from sim.sweep.tasks import Replayed, replay_runs
from sim.trace import Trace

# Another process needs a few seconds to start, and its own copy of the trace.
SECONDS_WORTH_A_PROCESS = 4.0
_MOST_PROCESSES = 8

_given: list[tuple[Trace, Custom, bool]] = []  # in a helper


def _receive(trace: Trace, custom: Custom, detail: bool) -> None:
    _given[:] = [(trace, custom, detail)]


def _replay_given(run_id: str, chip: Chip) -> Replayed:
    trace, custom, detail = _given[0]
    return replay_runs(trace, {run_id: chip}, custom, detail)


def replay_here(
    trace: Trace, chips: Mapping[str, Chip], custom: Custom, detail: bool
) -> Generator[tuple[str, Replayed], None, None]:
    """`chips` is by run id. Gives each run as it finishes."""
    waiting = deque(chips)

    def replay_next() -> tuple[str, Replayed]:
        run_id = waiting.popleft()
        return run_id, replay_runs(trace, {run_id: chips[run_id]}, custom, detail)

    seconds = 0.0
    # The first also loads the kernels, so it is the second that shows how long the rest will take.
    for _ in range(min(2, len(waiting))):
        yield (done := replay_next())
        seconds = done[1].seconds
    helpers = min(int(seconds * len(waiting) / SECONDS_WORTH_A_PROCESS), _MOST_PROCESSES, len(waiting))
    if helpers and not (custom.scheduler or custom.memory_levels) and thread_count() > 1:
        from joblib.externals.loky import ProcessPoolExecutor

        helpers = min(helpers, thread_count() - 1)
        pool = ProcessPoolExecutor(helpers, initializer=_receive, initargs=(trace, custom, detail))
        sent: dict[str, Future[Replayed]] = {}
        try:
            # A helper that dies, perhaps for want of memory, leaves its runs to this process.
            with contextlib.suppress(BrokenExecutor, OSError):
                while waiting or sent:
                    # A second run in the queue keeps a helper busy while this process replays its own.
                    while len(sent) < min(2 * helpers, len(waiting)):
                        sent[waiting[-1]] = pool.submit(_replay_given, waiting[-1], chips[waiting[-1]])
                        waiting.pop()
                    if waiting:
                        yield replay_next()
                    for run_id in [run_id for run_id, future in sent.items() if future.done() or not waiting]:
                        replayed = sent[run_id].result()
                        del sent[run_id]
                        yield run_id, replayed
        finally:
            pool.shutdown(kill_workers=True)
        waiting.extend(sent)
    while waiting:
        yield replay_next()
