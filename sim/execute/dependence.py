"""Which dispatches must run in full, so that sampling never silently changes later work."""

from collections.abc import Iterable, Sequence

from sim.workload.arguments import BufferArgument
from sim.workload.model import Dispatch, Pipeline


def buffers_of(dispatch: Dispatch, parameters: Iterable[int]) -> frozenset[int]:
    arguments = (dispatch.arguments[parameter] for parameter in parameters)
    return frozenset(argument.buffer for argument in arguments if isinstance(argument, BufferArgument))


def must_run_in_full(
    dispatches: Sequence[Dispatch], pipelines: Sequence[Pipeline], kept: Iterable[int]
) -> list[bool]:
    """A buffer's contents matter if the user keeps them, or if a later branch or address depends on them."""
    matters, answers = set(kept), []
    for dispatch in reversed(dispatches):
        flow = pipelines[dispatch.pipeline].program.data_flow
        is_needed = bool(buffers_of(dispatch, flow.written) & matters)
        answers.append(is_needed or flow.steered_by_atomics)
        matters |= buffers_of(dispatch, flow.read | flow.steering if is_needed else flow.steering)
    return answers[::-1]
