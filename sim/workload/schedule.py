"""What must end before each encoder may start."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from scenarios.frozen import frozen

if TYPE_CHECKING:
    from scenarios.model.scenario import Allocation


class Access(NamedTuple):
    resource: int
    is_write: bool
    levels: range = range(1)
    slices: range = range(1)
    format: str | None = None  # as which a texture is viewed
    offset_bytes: int = 0  # at which a buffer is bound


class Link(NamedTuple):
    """Why a stage waits for another. Stage 1 is a render pass's fragment stage."""

    producer: int  # position in `Schedule.submissions`
    producer_stage: int
    consumer: int
    consumer_stage: int
    cause: str  # hazard, fence, event, host or frames_in_flight
    name: str | None  # of the fence or event


@frozen
class Wait:
    """The two flags matter only for render passes."""

    submission: int  # position in `Schedule.submissions`
    until_vertex_ends: bool = False  # of that pass, and not its fragment stage
    before_fragment: bool = False  # of this pass: its vertex stage may go ahead


@frozen
class Submission:
    """One encoder of one frame."""

    frame: int
    command_buffer: int  # position in `Workload.command_buffers`
    encoder: int  # position in that command buffer
    queue: int
    waits: tuple[Wait, ...]  # for hazards, fences, events and the limit on frames in flight
    # By resource number. Memoryless textures are in none of them.
    reads: frozenset[int]  # whose contents it uses
    writes: frozenset[int]
    overwrites: frozenset[int]  # those of `writes` whose old contents are wholly dropped
    accesses: tuple[tuple[Access, ...], ...]  # of each stage


class Commit(NamedTuple):
    """What the host commits before it next waits. Such parts of a run do not overlap."""

    submissions: range
    flushes_caches: bool  # before it


@frozen
class Schedule:
    submissions: tuple[Submission, ...]  # frame by frame, in the order written
    order: tuple[int, ...]  # an order in which to execute them, that keeps every wait and each queue's order
    links: tuple[Link, ...]
    queues: tuple[str, ...]  # their names
    allocations: Mapping[int, "Allocation"]  # by resource number
    commits: tuple[Commit, ...]
