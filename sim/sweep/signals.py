"""A batch system's SIGTERM and a lost terminal should store the finished runs, as Ctrl-C does."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator

_ENDINGS = (signal.SIGTERM, signal.SIGHUP)


@contextlib.contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """A signal that would end the process on the spot raises SystemExit. Under nohup, none does."""
    statuses: list[int] = []

    def end(number: int, _: object) -> None:
        statuses.append(128 + number)
        sys.exit(statuses[0])

    with handlers_restored():
        for ending in _ENDINGS:
            if _is_main_thread() and signal.getsignal(ending) == signal.SIG_DFL:
                signal.signal(ending, end)
        try:
            yield
        except SystemExit:
            if statuses:  # Ray turns any exit that passes through it into status 1
                sys.exit(statuses[0])
            raise


@contextlib.contextmanager
def handlers_restored() -> Iterator[None]:
    handlers = {ending: signal.getsignal(ending) for ending in _ENDINGS if _is_main_thread()}
    try:
        yield
    finally:
        for ending, handler in handlers.items():
            if handler is not None:  # None stands for one that was not set from Python
                signal.signal(ending, handler)


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
