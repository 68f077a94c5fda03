"""When two measurements of the same work show that it is steady, and for how long that is trusted."""

import numpy as np

from hwmodels.memory.requests import PAST_L1, Traffic
from sim.replay.pricing.block_counts import Reals

TIME_TOLERANCE = 0.01
TRUST, TRUST_GROWTH = 16, 4  # so many times what was measured, and more each time that it holds
_MISS_TOLERANCE = 0.03  # misses vary more than time, with how lines fall on the sets

_LLC_READS = [column for column in PAST_L1 if column is not Traffic.STORES]
_ONWARD = [Traffic.LLC_WRITTEN_BACK, Traffic.SLC_MISSES, Traffic.SLC_WRITTEN_BACK]


def miss_alike(traffic: Reals, other: Reals) -> bool:
    return bool(np.abs(_shares(traffic) - _shares(other)).max() <= _MISS_TOLERANCE)


def _shares(traffic: Reals) -> Reals:
    """The LLC's miss rate, and what goes further for each line that it is asked for."""
    miss_rate = traffic[Traffic.LLC_MISSES] / max(traffic[_LLC_READS].sum(), 1)
    return np.append(traffic[_ONWARD] / max(traffic[list(PAST_L1)].sum(), 1), miss_rate)
