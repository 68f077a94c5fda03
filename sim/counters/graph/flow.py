"""Where the contents that each encoder reads come from, and whether anything uses what it writes.

An encoder has the same uses in every frame, and an action counts as needed if it is so in any frame.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from sim.counters.graph.uses import Use, texture_of
from sim.counters.graph.writes import Writes
from sim.workload.model import TextureWrite, Workload

_ALL_PARTS = -1


class Transfer(NamedTuple):
    producer: int
    written: Use
    consumer: int
    read: Use


class Flow:
    def __init__(self, workload: Workload, uses: Sequence[Sequence[Use]]) -> None:
        """`uses` are by submission."""
        self._workload, self._uses = workload, uses
        self._written_by_host = {
            workload.first_texture + write.texture
            for each in workload.command_buffers
            for write in each.host_writes
            if isinstance(write, TextureWrite)
        }
        self.transfers = list(self._transfers())
        self.produced = {transfer.read for transfer in self.transfers}
        kept = self._kept()
        self.consumed = self._live(kept, only_for_results=False)
        self.needed = self._live(kept, only_for_results=True)

    def _transfers(self) -> Iterator[Transfer]:
        writers: dict[int, set[Use]] = defaultdict(set)
        for use in chain.from_iterable(self._uses):
            if use.writes:
                writers[use.resource].add(use)
        writes = {
            resource: Writes(own, is_texture=texture_of(self._workload, resource) is not None)
            for resource, own in writers.items()
        }
        for number in self._workload.schedule.order:
            for use in self._uses[number]:
                if use.reads and use.resource in writes:
                    for write in writes[use.resource].read_by(use):
                        yield Transfer(write.submission, write.use, number, use)
            for use in self._uses[number]:
                if use.writes:
                    writes[use.resource].add(number, use)

    def _kept(self) -> dict[int, int]:
        """The parts of each resource that are used after the scenario ends."""
        workload = self._workload
        flags = [each.is_output for each in workload.buffers] + [each.is_output for each in workload.textures]
        outputs = {resource for resource, is_output in enumerate(flags) if is_output}
        kept = defaultdict(int, dict.fromkeys(outputs or set(range(len(flags))) - self._aids(), _ALL_PARTS))
        # What is read before another encoder first writes it, as a history buffer is, serves the next frame.
        read_first: dict[int, int] = defaultdict(int)
        for uses in self._uses if workload.frames == 1 else ():
            for use in uses:
                kept[use.resource] |= use.parts & read_first[use.resource] if use.writes else 0
            for use in uses:
                if use.consuming == "read" and not use.writes and use not in self.produced:
                    read_first[use.resource] |= use.parts
        return kept

    def _aids(self) -> set[int]:
        """A scenario that marks no output may want any contents but these, which only help to draw."""
        aids = set()
        for uses in self._uses:
            roles = {use.role for use in uses if use.role}
            has_color = any(role.startswith("color") for role in roles)
            for use in uses:
                if f"{use.role}.resolve" in roles or (has_color and use.role in ("depth", "stencil")):
                    aids.add(use.resource)
        return aids

    def _live(self, kept: dict[int, int], only_for_results: bool) -> set[Use]:
        """The writes that something reads later. With the flag, only readers that lead to a result count."""
        wanted, live = defaultdict(int, kept), set[Use]()
        schedule = self._workload.schedule
        awaited = {schedule.order[commit.submissions[-1]] for commit in schedule.commits[:-1]}
        for number in reversed(schedule.order):
            # The host may read an output whenever it has waited.
            for resource, parts in kept.items() if number in awaited else ():
                wanted[resource] |= parts
            uses = self._uses[number]
            useful = [use for use in uses if use.writes and use.parts & wanted[use.resource]]
            live.update(useful)
            if only_for_results and not useful:
                continue
            for use in uses:
                wanted[use.resource] &= ~use.parts if use.replaces else _ALL_PARTS
            for use in uses:
                wanted[use.resource] |= use.parts if use.reads else 0
        return live

    def is_produced(self, use: Use) -> bool:
        """Whether an earlier encoder or the scenario gives what it reads."""
        texture = texture_of(self._workload, use.resource)
        is_given = texture is None or texture.image is not None or use.resource in self._written_by_host
        return use in self.produced or is_given
