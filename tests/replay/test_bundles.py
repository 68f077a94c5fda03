"""Which tiles share a bundle."""

import numpy as np

from hwmodels.activity import Unit
from sim.replay.bundles import _bundles_of_like
from sim.replay.loads import Load


def tiles(*issue_ps):
    loads = np.zeros((len(issue_ps), max(Load) + 1))
    loads[:, Unit.ISSUE] = issue_ps
    return loads


def test_light_tiles_go_together_and_so_do_heavy_ones():
    bundles = _bundles_of_like(tiles(90, 1, 2, 30, 91, 31), places=3, longest_ps=200)
    assert bundles[:, Unit.ISSUE].tolist() == [181, 3, 61]


def test_heavy_tiles_are_not_queued_up_to_outlast_their_stage():
    assert _bundles_of_like(tiles(90, 1, 2, 30, 91, 31), places=3, longest_ps=180) is None
