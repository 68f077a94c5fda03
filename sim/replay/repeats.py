"""Fast-forwards through a steady loop of dispatches."""

from collections.abc import Hashable, Sequence

from sim.execute.trace import Command
from sim.replay.gpu import Outcome, identity_of

_COMMANDS_OF_HISTORY = 2
_STEADY_TOLERANCE = 0.01


class Repeats:
    """A command is steady once it has run alone twice, after the same commands and for the same time."""

    def __init__(self, commands: Sequence[Command]) -> None:
        self._identities = [identity_of(command) for command in commands]
        self._latest_ps: dict[Hashable, int] = {}
        self._steady: dict[Hashable, tuple[int, Outcome]] = {}

    def recall(self, number: int) -> tuple[int, Outcome] | None:
        return self._steady.get(self._key(number))

    def note(self, number: int, duration_ps: int, outcome: Outcome) -> None:
        key = self._key(number)
        if abs(duration_ps - self._latest_ps.get(key, 0)) <= _STEADY_TOLERANCE * duration_ps:
            self._steady[key] = duration_ps, outcome
        self._latest_ps[key] = duration_ps

    def _key(self, number: int) -> Hashable:
        return tuple(self._identities[max(number - _COMMANDS_OF_HISTORY, 0) : number + 1])
