"""Lets many threads share a few processes. Starting clang takes longer than compiling a small function."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar

_MOST_IN_A_BATCH = 32

_JOINED: ContextVar["Batches"] = ContextVar("batches")


class Batches:
    """While every process is busy, requests gather. The next process takes all that are of one kind."""

    def __init__(self, processes: int) -> None:
        self._idle_processes = processes
        self._changed = threading.Condition()
        self._waiting: dict[Hashable, dict[Future[bytes | None], bytes]] = defaultdict(dict)

    def join(self) -> None:
        """The calling thread's requests come here from now on."""
        _JOINED.set(self)

    def run(
        self,
        kind: Hashable,
        given: bytes,
        alone: Callable[[], bytes],
        together: Callable[[Sequence[bytes]], Sequence[bytes] | None],
    ) -> bytes:
        """If `together` fails, it gives None. Each request then runs alone, and so has its own error."""
        own: Future[bytes | None] = Future()
        with self._changed:
            waiting = self._waiting[kind]
            waiting[own] = given
            self._changed.wait_for(lambda: own not in waiting or self._idle_processes)
            others = [each for each in waiting if each is not own][: _MOST_IN_A_BATCH - 1]
            batch = {each: waiting.pop(each) for each in (own, *others)} if own in waiting else {}
            self._idle_processes -= bool(batch)
        if batch:
            self._lead(batch, together)
        if (output := own.result()) is not None:
            return output
        with self._changed:
            self._changed.wait_for(lambda: self._idle_processes)
            self._idle_processes -= 1
        try:
            return alone()
        finally:
            self._release()

    def _lead(
        self,
        batch: dict[Future[bytes | None], bytes],
        together: Callable[[Sequence[bytes]], Sequence[bytes] | None],
    ) -> None:
        outputs = None
        try:
            outputs = together(list(batch.values())) if len(batch) > 1 else None
        finally:
            for position, request in enumerate(batch):
                request.set_result(outputs[position] if outputs else None)
            self._release()

    def _release(self) -> None:
        with self._changed:
            self._idle_processes += 1
            self._changed.notify_all()


def joined_batches() -> Batches | None:
    return _JOINED.get(None)
