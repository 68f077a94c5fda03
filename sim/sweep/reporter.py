"""How long work tells its user where it stands."""

import sys
import time


class Reporter:
    """This one is silent."""

    def start(self, stage: str, total: int) -> None:
        """A stage of so many steps begins, and the one before it is over."""

    def advance(self, steps: int) -> None:
        """So many more steps of the stage are done."""

    def within_step(self, activity: str, share_done: float) -> None:
        """How far one long part of the next step has come."""

    def note(self, message: str) -> None:
        """Something that explains a wait."""


class LineReporter(Reporter):
    """Plain lines on standard error, for a log."""

    _EVERY_S = 10.0

    def __init__(self) -> None:
        self._stage, self._done, self._total, self._said = "", 0, 0, time.monotonic()

    def start(self, stage: str, total: int) -> None:
        self._stage, self._done, self._total, self._said = stage, 0, total, time.monotonic()

    def advance(self, steps: int) -> None:
        self._done += steps
        if self._done == self._total or time.monotonic() - self._said >= self._EVERY_S:
            self._said = time.monotonic()
            self.note(f"{self._stage}: {self._done:,}/{self._total:,}")

    def within_step(self, activity: str, share_done: float) -> None:
        if time.monotonic() - self._said >= self._EVERY_S:
            self._said = time.monotonic()
            self.note(f"{activity}: {share_done:.0%}")

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)
