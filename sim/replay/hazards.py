"""Metal's hazard tracking: which earlier encoders each one waits for."""

from collections.abc import Sequence

from sim.execute.trace import EncoderTrace


def find_predecessors(encoders: Sequence[EncoderTrace]) -> list[set[int]]:
    """Any access waits for the last write of the whole buffer, and a write also for the reads since."""
    last_writer: dict[int, int] = {}
    readers: dict[int, list[int]] = {}
    predecessors = []
    for number, encoder in enumerate(encoders):
        waits = {last_writer[buffer] for buffer in encoder.reads | encoder.writes if buffer in last_writer}
        for buffer in encoder.writes:
            waits.update(readers.pop(buffer, ()))
            last_writer[buffer] = number
        for buffer in encoder.reads - encoder.writes:
            readers.setdefault(buffer, []).append(number)
        predecessors.append(waits)
    return predecessors
