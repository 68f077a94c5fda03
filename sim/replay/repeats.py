"""Fast-forwards through a steady loop of dispatches."""

from collections import deque
from collections.abc import Hashable

from sim.execute.trace import Stage
from sim.replay.accounts import Outcome
from sim.replay.budget import identity_of

_STAGES_OF_HISTORY = 2
_STEADY_TOLERANCE = 0.01


class Repeats:
    """A stage is steady once it has run alone twice, after the same stages and for the same time."""

    def __init__(self) -> None:
        self._recent: deque[Hashable] = deque(maxlen=_STAGES_OF_HISTORY + 1)
        self._latest_ps: dict[Hashable, int] = {}
        self.steady: dict[Hashable, tuple[int, Outcome]] = {}

    def arrive(self, stage: Stage) -> Hashable:
        """Gives the key of this stage, in these circumstances."""
        self._recent.append(identity_of(stage))
        return tuple(self._recent)

    def note(self, key: Hashable, duration_ps: int, outcome: Outcome) -> None:
        if abs(duration_ps - self._latest_ps.get(key, 0)) <= _STEADY_TOLERANCE * duration_ps:
            self.steady[key] = duration_ps, outcome
        self._latest_ps[key] = duration_ps
