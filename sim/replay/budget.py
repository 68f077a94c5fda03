"""How much of each stage is simulated in full, before replay fast-forwards through the rest."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from sim.trace import Stage, StageKind, Trace

_LEAST_STRETCHES, _MOST_STRETCHES = 1_000, 12_000
_LEAST_SEGMENTS, _MOST_SEGMENTS = 4e6, 14e6
_RUNS_UNTIL_STEADY = 5
# Shared among a workload's distinct dispatches and blits, or among the stages of all its render passes.
_COMPUTE_STRETCHES, _RENDER_STRETCHES, _SEGMENTS = 36_000, 14_000, 200e6


@dataclass(frozen=True)
class Budget:
    """For one stage."""

    stretches: float
    segments: float


def identity_of(stage: Stage) -> Hashable:
    return stage.trace, stage.addresses.tobytes()


def budgets_of(trace: Trace) -> dict[StageKind, Budget]:
    if trace.is_exact:
        return dict.fromkeys(StageKind, Budget(np.inf, np.inf))
    stages, rendering = trace.stages, (StageKind.VERTEX, StageKind.FRAGMENT)
    # Render stages overlap, so none is ever steady enough to be passed over.
    render_stages = sum(stage.trace.kind in rendering for stage in stages)
    repeats = Counter(identity_of(stage) for stage in stages if stage.trace.kind not in rendering)
    others = sum(min(count, _RUNS_UNTIL_STEADY) for count in repeats.values())
    segments = np.clip(_SEGMENTS / max(render_stages + others, 1), _LEAST_SEGMENTS, _MOST_SEGMENTS)
    shares = {
        kind: _RENDER_STRETCHES / max(render_stages, 1)
        if kind in rendering
        else _COMPUTE_STRETCHES / max(others, 1)
        for kind in StageKind
    }
    return {
        kind: Budget(np.clip(share, _LEAST_STRETCHES, _MOST_STRETCHES), segments)
        for kind, share in shares.items()
    }
