"""Takes the cores from one event to the next, until something outside them has a say."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from hwmodels.core.core import account_for_idling
from hwmodels.timing import agenda, distributor
from hwmodels.timing.agenda import SLOT, TICKET, TIME_PS, Agenda
from hwmodels.timing.distributor import Distributor, Halt
from hwmodels.timing.queues import LATEST_PS, Integers, Queues
from sim.jit import entry_kernel, inlined_kernel
from sim.replay.addresses.expansion import Expander
from sim.replay.addresses.feed import Feed
from sim.replay.pinning import Pointer, moved_to
from sim.replay.stretch_kernels import RunningStage, Stop, advance, launch


class Machinery(NamedTuple):
    distributor: Distributor
    agenda: Agenda
    queues: Queues
    addresses: Integers  # [claim, (RunningStage, Expander, Feed)]
    state: NDArray[Any]  # one row: the time, the claim in hand, and whether Python has fed its stretch


@inlined_kernel
def _hand_out(machinery: Machinery, stages: Pointer[RunningStage]) -> int:
    """Gives a `Halt`, or TOO_LATE."""
    own, state = machinery.distributor, machinery.state[0]
    while True:
        core = distributor.next_core(own)
        if core == Halt.NO_ROOM:
            return core
        state.claim = claim = own.handing_out[own.state[0].turn]
        if core < 0:
            return core
        if own.cores.residents[core] == 0:
            account_for_idling(machinery.queues.accounts[core], state.now_ps)
        number, place = own.claims[claim].placed, distributor.place(own, claim, core)
        machinery.queues.slots[place].claim = claim
        start_ps = launch(moved_to(stages, machinery.addresses[claim, 0]), number, core, place, state.now_ps)
        if start_ps >= LATEST_PS:
            return Stop.TOO_LATE.value
        agenda.add(machinery.agenda, start_ps, place)


@entry_kernel(allocates=False)
def run_cores(
    machineries: Pointer[Machinery],
    stages: Pointer[RunningStage],
    expanders: Pointer[Expander],
    feeds: Pointer[Feed],
    until_ps: int,
    due_ticket: int,
) -> int:
    """Takes the event with that ticket, and all before that time. Another call goes on from any stop.

    Of the other three pointers only the types count: each claim has its own.
    """
    machinery = machineries[0]
    plans, state = machinery.agenda.plans, machinery.state[0]
    while True:
        halt = _hand_out(machinery, stages)
        if halt != Halt.NO_ROOM:
            return halt
        if not machinery.agenda.length[0] or (
            plans[0, TIME_PS] >= until_ps and plans[0, TICKET] != due_ticket
        ):
            return Stop.WAITING.value
        place, is_fed = plans[0, SLOT], state.is_fed
        slot = machinery.queues.slots[place]
        state.now_ps, state.claim, state.is_fed = plans[0, TIME_PS], slot.claim, 0
        stage, expander, feed = machinery.addresses[slot.claim]
        end_ps = advance(
            moved_to(stages, stage),
            moved_to(expanders, expander),
            moved_to(feeds, feed),
            is_fed,
            place,
            state.now_ps,
        )
        if end_ps >= 0:
            agenda.renew_first(machinery.agenda, end_ps)
        elif end_ps != Stop.WORKGROUP_RETIRED:
            return end_ps
        else:
            agenda.remove_first(machinery.agenda)
            if distributor.retire(machinery.distributor, slot.claim, slot.core, place):
                return Stop.STAGE_RETIRED.value
