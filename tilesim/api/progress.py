"""Progress on standard error: a bar in a terminal, and plain lines in a log."""

import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sim.progress import listening
from sim.sweep.reporter import LineReporter, Reporter

if TYPE_CHECKING:
    from rich.progress import Progress


class _Bar(Reporter):
    def __init__(self, display: "Progress") -> None:
        self._display = display
        self._task = display.add_task("", visible=False)
        self._part = display.add_task("", total=100, visible=False)
        self._share_done = 0.0

    def start(self, stage: str, total: int) -> None:
        self._display.reset(self._task, description=stage, total=total, visible=total > 0)

    def advance(self, steps: int) -> None:
        self._display.advance(self._task, steps)
        self._display.update(self._part, visible=False)

    def within_step(self, activity: str, share_done: float) -> None:
        if share_done < self._share_done:  # another has begun, with a pace of its own
            self._display.reset(self._part)
        self._share_done = share_done
        self._display.update(self._part, description=activity, completed=100 * share_done, visible=True)

    def note(self, message: str) -> None:
        self._display.console.print(message, markup=False, highlight=False)


@contextlib.contextmanager
def reporting(shown: bool) -> Iterator[Reporter]:
    with _reporter(shown) as reporter, listening(reporter.within_step):
        yield reporter


@contextlib.contextmanager
def _reporter(shown: bool) -> Iterator[Reporter]:
    if not shown:
        yield Reporter()
    elif not sys.stderr.isatty():
        yield LineReporter()
    else:
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
        ) as display:
            yield _Bar(display)
