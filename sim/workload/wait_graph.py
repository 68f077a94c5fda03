"""Who waits for whom: the stages of every encoder of every frame, and the points at which their waits join.

Joins keep the graph linear in size. A signal, say, waits for all earlier encoders of its queue, and all later
ones of another queue wait for it.
"""

import bisect
import heapq
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from scenarios.errors import nearest
from scenarios.frozen import frozen
from scenarios.model import scenario as written
from sim.errors import BindingError
from sim.workload.accesses import Footprint
from sim.workload.hazards import HazardTracker
from sim.workload.schedule import Access


@frozen
class Step:
    """An encoder, a signal or a wait, as it is in every frame."""

    source: written.Encoder | written.EventUse
    queue: str
    command_buffer: int
    encoder: int
    footprint: Footprint | None  # of an encoder
    waiter: str  # what a wait for an event holds back, for messages
    after_host: written.HostTurn | None  # of a command buffer's first step


@dataclass(eq=False, slots=True)
class Point:
    """A stage of an encoder, or a join, which has no `submission`."""

    number: int
    frame: int
    after: list["Point"]
    step: Step | None = None
    submission: int | None = None
    stage: int = 0
    behind: "Point | None" = None  # in its queue; this orders execution, and is no wait
    fence: str | None = None  # of a join: the fence whose updates it gathers
    is_host: bool = False  # of a join: the host waits there for all that it has committed

    @property
    def accesses(self) -> tuple[Access, ...]:
        return self.step.footprint.stages[self.stage] if self.step and self.step.footprint else ()

    @property
    def is_vertex_stage(self) -> bool:
        return (
            self.stage == 0 and self.step is not None and isinstance(self.step.source, written.RenderEncoder)
        )

    @property
    def blockers(self) -> list["Point"]:
        return self.after if self.behind is None else [*self.after, self.behind]


@dataclass
class _Queue:
    last: Point | None = None
    held_by: Point | None = None  # its latest wait for an event
    unsignalled: list[Point] = field(default_factory=list)  # its latest signal, and all since
    fences: dict[str, Point] = field(default_factory=dict)
    hazards: HazardTracker[Point] = field(default_factory=HazardTracker)


def wait_graph(
    steps: Sequence[Step],
    tracked_as: Mapping[int, Hashable | None],
    frames: int,
    frames_in_flight: int,
    updated_fences: Collection[str],
) -> list[Point]:
    """The points, each after all that it waits for, and otherwise as written.

    Resources with the same entry of `tracked_as` are one to Metal's tracking, and None is not tracked.
    `updated_fences` are those of work that has already ended.
    """
    _check_fences(steps, frames, updated_fences)
    builder = _Builder(tracked_as, _match_events(steps))
    for frame in range(frames):
        builder.add_frame(steps, frame, frames_in_flight)
    return _in_order(builder.points)


class _Builder:
    def __init__(
        self, tracked_as: Mapping[int, Hashable | None], signal_of: dict[int, tuple[int, int]]
    ) -> None:
        self._tracked_as = tracked_as
        self._signal_of = signal_of
        self._queues: dict[str, _Queue] = defaultdict(_Queue)
        self._frame_ends: list[Point] = []
        self._step_ends: list[list[Point]] = []  # by frame and step
        self._submissions = 0
        self._host: Point | None = None  # its latest wait
        self._committed: list[Point] = []  # since then
        self.points: list[Point] = []

    def add_frame(self, steps: Sequence[Step], frame: int, frames_in_flight: int) -> None:
        gate = self._frame_ends[frame - frames_in_flight] if frame >= frames_in_flight else None
        ends = []
        for step in steps:
            if step.after_host:
                self._host, self._committed = self._add(frame, [self._host, *self._committed]), []
                self._host.is_host = True
            ends.append(self._add_step(step, frame, (gate, self._host)))
            self._committed.append(ends[-1])
        self._step_ends.append(ends)
        for wait, (frames_back, signal) in self._signal_of.items():
            if frame >= frames_back:
                ends[wait].after.append(self._step_ends[frame - frames_back][signal])
        self._frame_ends.append(self._add(frame, [*self._frame_ends[-1:], *ends]))

    def _add(self, frame: int, after: Iterable[Point | None]) -> Point:
        self.points.append(Point(len(self.points), frame, [point for point in after if point is not None]))
        return self.points[-1]

    def _enqueue(self, step: Step, frame: int, after: Iterable[Point | None]) -> Point:
        point, queue = self._add(frame, after), self._queues[step.queue]
        point.step, point.behind, queue.last = step, queue.last, point
        return point

    def _add_step(self, step: Step, frame: int, gates: Sequence[Point | None]) -> Point:
        queue, source = self._queues[step.queue], step.source
        if not isinstance(source, written.EventUse):
            return self._add_encoder(step, source.fences, frame, gates)
        if source.is_signal:
            queue.unsignalled = [self._enqueue(step, frame, [*gates, queue.held_by, *queue.unsignalled])]
            return queue.unsignalled[0]
        queue.held_by = self._enqueue(step, frame, [queue.held_by])
        return queue.held_by

    def _add_encoder(
        self, step: Step, fences: Sequence[written.FenceUse], frame: int, gates: Sequence[Point | None]
    ) -> Point:
        assert step.footprint is not None
        queue, stages = self._queues[step.queue], list[Point]()
        for stage in range(len(step.footprint.stages)):
            point = self._enqueue(step, frame, stages or [*gates, queue.held_by])
            point.submission, point.stage = self._submissions, stage
            self._track(point, queue)
            stages.append(point)
        self._submissions += 1
        for use in sorted(fences, key=lambda use: use.is_update):
            point = stages[0 if use.at_vertex_stage else -1]
            if use.is_update:
                queue.fences[use.fence] = self._add(frame, [queue.fences.get(use.fence), point])
                queue.fences[use.fence].fence = use.fence
            elif use.fence in queue.fences:
                point.after.append(queue.fences[use.fence])
        queue.unsignalled.append(stages[-1])
        return stages[-1]

    def _track(self, point: Point, queue: _Queue) -> None:
        """Any access waits for the last write of the whole resource, and a write also for the reads since."""
        is_written: dict[Hashable, bool] = {}
        for access in point.accesses:
            if (key := self._tracked_as[access.resource]) is not None:
                is_written[key] = is_written.get(key, False) or access.is_write
        for key, is_write in is_written.items():
            point.after += (earlier for earlier, _ in queue.hazards.access(point, key, is_write))


def _check_fences(steps: Sequence[Step], frames: int, updated: Collection[str]) -> None:
    """A wait ahead of its fence's update is for the frame before."""
    encoders = [(step.queue, step.source) for step in steps if not isinstance(step.source, written.EventUse)]
    updaters: dict[str, dict[str, tuple[int, written.Encoder]]] = defaultdict(dict)
    for position, (queue, encoder) in enumerate(encoders):
        for use in encoder.fences:
            if use.is_update:
                updaters[use.fence].setdefault(queue, (position, encoder))
    for position, (queue, encoder) in enumerate(encoders):
        for use in (use for use in encoder.fences if use.fence not in updated):
            waits = f"{use.place}: '{encoder.label}' waits for fence '{use.fence}'"
            if use.fence not in updaters:
                raise BindingError(f"{waits}, which no encoder updates{_suggestion(use.fence, updaters)}")
            first, updater = updaters[use.fence].get(queue) or next(iter(updaters[use.fence].values()))
            by = f"'{updater.label}' ({updater.place})"
            if queue not in updaters[use.fence]:
                raise BindingError(
                    f"{waits}, which {by} updates on another queue; between queues, use an event"
                )
            if not use.is_update and first >= position and frames == 1:
                raise BindingError(f"{waits}, which is never signalled in time: {by} updates it only later")


def _match_events(steps: Sequence[Step]) -> dict[int, tuple[int, int]]:
    """For each wait, by position: how many frames back the signal that ends it is, and its position."""
    uses = [
        (position, step, step.source)
        for position, step in enumerate(steps)
        if isinstance(step.source, written.EventUse)
    ]
    signals: dict[str, list[tuple[int, int]]] = defaultdict(list)
    reached: dict[tuple[str, str], int] = defaultdict(int)
    for position, step, use in uses:
        # An event's value never falls.
        if use.is_signal and use.value > reached[step.queue, use.event]:
            reached[step.queue, use.event] = use.value
            signals[use.event].append((use.value, position))
    for each in signals.values():
        each.sort()
    matches = {}
    for position, step, use in uses:
        if use.is_signal:
            continue
        if use.event not in signals:
            raise BindingError(
                f"{_waiting(step)}, but that event is never signalled{_suggestion(use.event, signals)}"
            )
        values = signals[use.event]
        if use.value > values[-1][0]:
            raise BindingError(f"{_waiting(step)}, but it is never signalled beyond {values[-1][0]}")
        # Each frame's values start from the highest of the frame before.
        matches[position] = (
            (0, values[bisect.bisect_left(values, (use.value, 0))][1]) if use.value else (1, values[-1][1])
        )
    return matches


def _in_order(points: list[Point]) -> list[Point]:
    waiting = [len(point.blockers) for point in points]
    held: list[list[int]] = [[] for _ in points]
    for point in points:
        for blocker in point.blockers:
            held[blocker.number].append(point.number)
    ready, order = [number for number, count in enumerate(waiting) if not count], []
    while ready:
        order.append(points[heapq.heappop(ready)])
        for number in held[order[-1].number]:
            waiting[number] -= 1
            if not waiting[number]:
                heapq.heappush(ready, number)
    if len(order) < len(points):
        raise BindingError(_deadlock(next(point for point in points if waiting[point.number]), waiting))
    return order


def _deadlock(point: Point, waiting: Sequence[int]) -> str:
    blocker_of: dict[Point, Point] = {}
    while point not in blocker_of:
        blocker_of[point] = next(each for each in point.blockers if waiting[each.number])
        point = blocker_of[point]
    path = list(blocker_of)
    cycle, lines = path[path.index(point) :], []
    for member in cycle:
        step, blocker = member.step, blocker_of[member].step
        if step and blocker and _is_event(step, is_signal=False) and _is_event(blocker, is_signal=True):
            lines.append(f"{_waiting(step)}, which queue '{blocker.queue}' signals at {blocker.source.place}")
    last = "the host has waited for the first" if any(each.is_host for each in cycle) else "the first wait"
    return ", but only after a wait:\n".join(lines) + f", but only after {last}. This is a deadlock"


def _is_event(step: Step, is_signal: bool) -> bool:
    return isinstance(step.source, written.EventUse) and step.source.is_signal is is_signal


def _waiting(step: Step) -> str:
    use = step.source
    assert isinstance(use, written.EventUse)
    waiter = f"'{step.waiter}', on queue '{step.queue}',"
    return f"{use.place}: {waiter} waits for event '{use.event}' to reach {use.value}"


def _suggestion(name: str, known: Iterable[str]) -> str:
    return "" if (match := nearest(name, known)) is None else f"; did you mean '{match}'?"
