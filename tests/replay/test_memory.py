"""The collector goes by numbers of objects, not by bytes, so what is large must not wait for it."""

import gc
import weakref

import pytest

from hwmodels.gpu import SharedMemory
from scenarios.files.chips import load_chip
from scenarios.files.load import load_scenario
from sim.execute import execute, profile_of
from sim.execute.machine.memory import Memory
from sim.replay import replay
from sim.replay.pricing.work import StageWork
from sim.trace import StageTrace
from sim.workload import prepare


@pytest.mark.parametrize("detail", [False, True])
@pytest.mark.parametrize(
    ("example", "params"), [("saxpy", {"n": 1024}), ("deferred", {"width": 64, "height": 64})]
)
def test_a_finished_run_gives_its_memory_back_at_once(example, params, detail):
    workload, chip = prepare(load_scenario(example, params)), load_chip("m3")

    def run():
        trace = execute(workload, False, (), profile_of(workload, chip), detail).trace
        replay(trace, chip, detail=detail)

    def alive():
        kinds = (Memory, StageTrace, StageWork, SharedMemory)
        return weakref.WeakSet(each for each in gc.get_objects() if type(each) in kinds)

    run()  # compiling the kernels leaves cycles of its own
    gc.disable()
    try:
        before = alive()
        run()
        assert [type(each) for each in alive() - before] == []
    finally:
        gc.enable()
