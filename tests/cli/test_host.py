import os
import subprocess
import sys

import pytest

import tilesim
from sim.host import THREADS_VARIABLE, thread_count

SMALL_RUN = "import sys, tilesim; tilesim.run('scale.yaml'); print('joblib' in sys.modules)"


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no affinity")
def test_threads_stay_within_the_affinity_unless_the_user_says(monkeypatch):
    monkeypatch.delenv(THREADS_VARIABLE, raising=False)
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert thread_count() == 1
        monkeypatch.setenv(THREADS_VARIABLE, "3")
        assert thread_count() == 3
    finally:
        os.sched_setaffinity(0, allowed)


def test_a_small_run_does_not_wait_for_the_count(project, monkeypatch):
    monkeypatch.delenv(THREADS_VARIABLE, raising=False)
    tilesim.run("scale.yaml", out="first")  # compiling the kernels does ask

    assert subprocess.check_output([sys.executable, "-c", SMALL_RUN], text=True) == "False\n"
