"""SimPy's clock, with tickets that keep simultaneous events in the order in which they were planned.

A core plans the end of each stretch as it starts, but tells SimPy only of the earliest.
"""

from collections.abc import Iterator
from itertools import count
from typing import cast

import simpy
from simpy.core import SimTime
from simpy.events import NORMAL, EventPriority


class Clock(simpy.Environment):
    def __init__(self) -> None:
        super().__init__()
        self.tickets = cast("Iterator[EventPriority]", count(NORMAL + 1))
        self.planned_until_ps: SimTime = -1  # by all but the cores
        self.schedule_by_ticket = super().schedule

    def schedule(self, event: simpy.Event, priority: EventPriority = NORMAL, delay: SimTime = 0) -> None:
        if priority == NORMAL:
            priority, self.planned_until_ps = next(self.tickets), max(self.planned_until_ps, self.now + delay)
        super().schedule(event, priority, delay)


class Alarm(simpy.Event):
    """A timeout that is set again and again: give it new `callbacks`, and schedule it."""

    def __init__(self, env: simpy.Environment) -> None:
        super().__init__(env)
        self._ok, self._value = True, None
