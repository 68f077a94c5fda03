"""Stages that run the same programs, as one table.

A small stage costs more in calls to NumPy than in arithmetic, so those of a batch are priced and attributed
together. A *row* is a command of one of its stages. No chip changes a batch.
"""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from sim.memo import while_alive
from sim.trace import StageKind, StageTrace, Table, Trace, tallies_of

_MOST_ENTRIES = 1 << 15  # stretches, commands and operations, since a batch of several stages copies theirs
_STRETCHES_IN_A_PART = 2048  # so many stay in the host's cache


def joined(tables: Sequence[Table]) -> Table:
    """As bytes, since NumPy would compare their types field by field. The result is read-only."""
    if len(tables) == 1:
        return tables[0]
    return np.frombuffer(b"".join([table.tobytes() for table in tables]), tables[0].dtype)


def starts_of(lengths: Iterable[int]) -> Table:
    """Where each starts if they follow each other, and last where they end."""
    return np.cumsum([0, *lengths])


class Batch:
    """Its own stretches are the recorded ones, but one may stand for all of a dispatch's that are like it."""

    def __init__(self, traces: Sequence[StageTrace]) -> None:
        self.traces, self.first = traces, traces[0]  # which has the kind and the commands of all
        self.commands = len(self.first.programs)  # of each stage
        self.rows = len(traces) * self.commands
        recordings, stages = [trace.recording for trace in traces], np.arange(len(traces))
        self.first_recorded = starts_of(len(each.stretches) for each in recordings)  # for each stage

        workgroups = joined([each.workgroups for each in recordings])
        self.first_workgroups = starts_of(len(each.workgroups) for each in recordings)
        self.stage_of_workgroup = np.repeat(stages, np.diff(self.first_workgroups))
        # [executed workgroup, (first, end)], among the recorded stretches
        self.workgroup_stretches = np.stack([workgroups["first"], workgroups["end"]], axis=1)
        self.workgroup_stretches += self.first_recorded[self.stage_of_workgroup, None]
        weights = np.concatenate([trace.weights for trace in traces], dtype=np.float64)
        self.recorded_weights = np.repeat(weights, workgroups["end"] - workgroups["first"])

        self.stretches = joined([each.stretches for each in recordings])
        self.stage_of_stretch = np.repeat(stages, np.diff(self.first_recorded))
        first_paths = starts_of(len(each.paths) for each in recordings)
        self.path_of_stretch = first_paths[self.stage_of_stretch] + self.stretches["path"]  # among all
        self.stretch_weights: Table = self.recorded_weights
        self.stretch_of_recorded = np.arange(len(self.stretches))
        if self.first.kind is StageKind.COMPUTE and len(self.stretches) > _STRETCHES_IN_A_PART:
            self._merge_alike()
        self.row_of_stretch = self.stage_of_stretch * self.commands + self.stretches["command"]

    def _merge_alike(self) -> None:
        """Those of one path nearly always have the same tallies, so each is compared with one other."""
        own, paths = self.stretch_of_recorded, self.path_of_stretch
        examples = np.zeros(paths.max() + 1, np.int64)
        np.maximum.at(examples, paths, own)
        stand_ins = examples[paths]
        for part in self.parts():
            others = self.stretches.take(stand_ins[part])
            differs = (tallies_of(self.stretches[part]) != tallies_of(others)).any(axis=1)
            np.copyto(stand_ins[part], own[part], where=differs)
        is_kept = stand_ins == own
        self.stretch_of_recorded, kept = (np.cumsum(is_kept) - 1)[stand_ins], np.flatnonzero(is_kept)
        self.stretch_weights = np.bincount(self.stretch_of_recorded, self.recorded_weights)
        self.stretches, self.path_of_stretch = self.stretches.take(kept), paths[kept]
        self.stage_of_stretch = self.stage_of_stretch[kept]

    def parts(self) -> list[slice]:
        """Of its stretches."""
        firsts = range(0, len(self.stretches), _STRETCHES_IN_A_PART)
        return [slice(first, first + _STRETCHES_IN_A_PART) for first in firsts]

    def site_passes(self, command: int) -> tuple[Table, Table]:
        """[stage, site]: the mean of an access, and the fewest that it could have taken."""
        return (
            np.array([trace.site_passes[command] for trace in self.traces]),
            np.array([trace.site_fewest_passes[command] for trace in self.traces]),
        )


def in_batches(traces: Iterable[StageTrace]) -> list[Batch]:
    """Each distinct one is in one batch."""
    batches: list[list[StageTrace]] = []
    filling: dict[Hashable, tuple[list[StageTrace], int]] = {}  # each with the room that it has left
    for trace in dict.fromkeys(traces):
        programs = {id(program): program for program in trace.programs if program}.values()
        entries = len(trace.recording.stretches) + len(trace.programs)
        entries += sum(len(program.operations) for program in programs)
        likeness = trace.kind, tuple(map(id, trace.programs)), trace.pipelines, trace.tile_dispatches
        members, room = filling.get(likeness, ([], 0))
        if entries > room:
            members, room = [], _MOST_ENTRIES
            batches.append(members)
        members.append(trace)
        filling[likeness] = members, room - entries
    return list(map(Batch, batches))


@while_alive
def batches_of(trace: Trace) -> list[Batch]:
    return in_batches(stage.trace for stage in trace.stages)
