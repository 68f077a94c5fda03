"""All that a stage's commands did, as one row of amounts for each. Counters are sums of these."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from hwmodels.activity import STALLS, Count, Unit
from hwmodels.chip import SIMD_WIDTH, Chip
from hwmodels.core.occupancy import Footprint
from hwmodels.memory.requests import Traffic
from scenarios.model.formats import FORMATS
from sim.counters.catalog.terms import Block, Client
from sim.counters.pipes import STEPS, pipe_times
from sim.memo import while_alive
from sim.replay.attribution.commands import Attribution, attribute
from sim.replay.attribution.runs import Runs
from sim.replay.attribution.totals import totals_of
from sim.replay.pricing.block_counts import Integers, Reals, block_counts_of
from sim.replay.pricing.work import BatchWork
from sim.replay.timing import NO_FLUSH, StageTiming, Timing
from sim.trace import Resource, Stage, Statistic, Trace

FIRST_COLUMNS = dict(zip(Block, accumulate((block.width for block in Block), initial=0), strict=False))
# The stalls follow the blocks.
FIRST_STALL = sum(block.width for block in Block)
COLUMNS = FIRST_STALL + len(STALLS)
_BUSY, _USEFUL, _COUNTS = (FIRST_COLUMNS[block] for block in (Block.BUSY_PS, Block.USEFUL_PS, Block.COUNTS))
_FS_INVOCATIONS = FIRST_COLUMNS[Block.STATISTICS] + Statistic.FS_INVOCATIONS
_CLIENT_TRAFFIC = [int(Traffic.LLC_MISSES), int(Traffic.LLC_DIRTIED)]
_LEAST_INTENSITY = 0.01
_RUNS_AT_A_TIME = 1024
_NOTHING = np.broadcast_to(0.0, COLUMNS)


class Shader(NamedTuple):
    """For each operation of a pipeline, in one run of a stage."""

    costs_ps: Reals
    visits: Reals


@dataclass(slots=True)
class TimedStage:
    encoder: int
    position: int  # in its encoder
    stage: Stage
    timed: StageTiming
    flushed: Reals  # [column]: writing the LLC back, which the last command bears
    amounts: Reals = field(init=False)  # [command, column], without those of the flush
    time_shares: Reals = field(init=False)  # for each command
    shaders: dict[int, Shader] = field(init=False)  # for each pipeline
    footprint: Footprint = field(init=False)  # of one workgroup
    share_ps: float = 0  # of the run's busy time
    repeats: list[int] = field(default_factory=list)  # the positions of those that differ only in their start

    @property
    def count(self) -> int:
        return 1 + len(self.repeats)


def columns_of(block: Block) -> slice:
    return slice(FIRST_COLUMNS[block], FIRST_COLUMNS[block] + block.width)


def timed_stages(trace: Trace, chip: Chip, timing: Timing) -> list[TimedStage]:
    """Encoder by encoder. One stands for all that repeat it."""
    stages, are_alone = [], iter(_are_alone(timing))
    for number, (encoder, own) in enumerate(zip(trace.encoders, timing.encoders, strict=True)):
        firsts: dict[Hashable, TimedStage] = {}
        for position, (stage, timed) in enumerate(zip(encoder.stages, own, strict=True)):
            likeness = None
            if next(are_alone) and encoder.kind == "compute":
                likeness = _likeness(stage, timed), encoder.commands[position].resources
                if likeness in firsts:
                    firsts[likeness].repeats.append(position)
                    continue
            stages.append(TimedStage(number, position, stage, timed, _flushed(timed, chip)))
            firsts[likeness] = stages[-1]
    for work, runs in _by_batch(timing, stages):
        _fill_in(work, runs, _clients_of(trace), chip)
    _share_busy_time(stages, chip)
    return stages


_Alike = tuple[int, list[TimedStage]]  # a position in a batch, and stages that have the same amounts


def _by_batch(timing: Timing, stages: Sequence[TimedStage]) -> Iterator[tuple[BatchWork, list[_Alike]]]:
    """A steady loop has one outcome many times."""
    runs: dict[Hashable, dict[Hashable, list[TimedStage]]] = defaultdict(lambda: defaultdict(list))
    for own in stages:
        runs[own.stage.trace.identity][own.timed.outcome, own.stage.resources.tobytes()].append(own)
    for work in timing.batches:
        traces = enumerate(work.batch.traces)
        found = [(place, alike) for place, trace in traces for alike in runs.pop(trace.identity, {}).values()]
        for first in range(0, len(found), _RUNS_AT_A_TIME):
            yield work, found[first : first + _RUNS_AT_A_TIME]


def _fill_in(work: BatchWork, alike: Sequence[_Alike], clients: Integers, chip: Chip) -> None:
    firsts = [stages[0] for _, stages in alike]
    runs = Runs(work, [place for place, _ in alike], [own.timed.outcome for own in firsts])
    parts, block_counts = attribute(runs, chip), block_counts_of(work.batch)
    port_clients = clients[np.concatenate([own.stage.resources for own in firsts])]
    amounts, time_shares = map(runs.by_run, (_amounts(runs, parts, port_clients, chip), parts.time_shares))
    visits = {
        work.batch.first.pipelines[block_counts.commands_of(number)[0]]: own
        for number, own in enumerate(block_counts.by_operation())
    }
    for run, (place, stages) in enumerate(alike):
        costs = parts.operation_costs_ps.items()
        shaders = {pipeline: Shader(costs_ps[run], visits[pipeline][place]) for pipeline, costs_ps in costs}
        for own in stages:
            own.amounts, own.time_shares, own.shaders = amounts[run], time_shares[run], shaders
            own.footprint = work.residencies[place].footprint


def _likeness(stage: Stage, timed: StageTiming) -> Hashable:
    times_ps = timed.launch_ps - timed.start_ps, timed.end_ps - timed.start_ps, timed.waited_ps
    return stage.trace, stage.resources.tobytes(), timed.outcome, times_ps, timed.flush


def _are_alone(timing: Timing) -> list[bool]:
    """For each stage: whether no other overlaps it, and so takes a share of its time."""
    stages = list(chain.from_iterable(timing.encoders))
    are_alone, latest_ps, last = [True] * len(stages), 0, 0
    for number in sorted(range(len(stages)), key=lambda number: stages[number].start_ps):
        if stages[number].start_ps < latest_ps:
            are_alone[number] = are_alone[last] = False
        if stages[number].end_ps > latest_ps:
            latest_ps, last = stages[number].end_ps, number
    return are_alone


@while_alive
def _clients_of(trace: Trace) -> Integers:
    """For each resource, and last for the ports that reach none."""

    def client(resource: Resource) -> Client:
        if resource.storage is None:
            return Client.BUFFER
        return Client.TEXTURE if FORMATS[resource.format].is_color else Client.DEPTH_TEXTURE

    return np.array([*map(client, trace.resources), Client.DRIVER])


def _amounts(runs: Runs, parts: Attribution, port_clients: Integers, chip: Chip) -> Reals:
    totals, rows = totals_of(runs.work.batch), runs.rows
    places, instructions = runs.row_of_port * len(Client) + port_clients, totals.instructions[rows]
    read, written = (
        np.bincount(places, lines, len(rows) * len(Client)).reshape(len(rows), -1) * chip.llc_line_bytes
        for lines in runs.port_traffic.T[_CLIENT_TRAFFIC]
    )
    pipes = pipe_times(instructions, parts.busy_ps, parts.useful_ps, chip)
    blocks = {
        Block.BUSY_PS: parts.busy_ps,
        Block.USEFUL_PS: pipes.useful_ps,
        Block.ATTEMPTED_PS: pipes.attempted_ps,
        Block.WAITED_PS: pipes.waited_ps,
        Block.ACTIVITY_HELD_PS: parts.activities.held_ps,
        Block.ACTIVITY_USEFUL_PS: parts.activities.useful_ps,
        Block.COUNTS: parts.counts,
        Block.BYTES_READ: read,
        Block.BYTES_WRITTEN: written,
        Block.STATISTICS: np.concatenate([trace.statistics for trace in runs.traces]),
        Block.TALLIES: totals.tallies[rows],
        Block.INSTRUCTIONS: instructions * STEPS,
        Block.ACTIVE_LANES: totals.active_lanes[rows] * STEPS,
        Block.LANE_BYTES: totals.lane_bytes[rows],
    }
    amounts = np.hstack([*(blocks[block] for block in FIRST_COLUMNS), parts.stalled_ps])
    # Xcode counts them in whole SIMD groups.
    amounts[:, _FS_INVOCATIONS] += -amounts[:, _FS_INVOCATIONS] % SIMD_WIDTH
    return amounts


def _flushed(timed: StageTiming, chip: Chip) -> Reals:
    if (flush := timed.flush) == NO_FLUSH:
        return _NOTHING
    amounts = np.zeros(COLUMNS)
    amounts[_BUSY + Unit.SLC] = amounts[_USEFUL + Unit.SLC] = flush.slc_ps
    amounts[_BUSY + Unit.DRAM] = flush.dram_ps
    amounts[_USEFUL + Unit.DRAM] = flush.dram_ps * chip.dram_efficiency * chip.dram_write_ratio
    amounts[_COUNTS + Count.DRAM_WRITE_BYTES] = flush.dram_bytes
    amounts[_COUNTS + Count.LLC_DIRTIED_BYTES] = flush.uncharged_bytes
    return amounts


def _share_busy_time(stages: list[TimedStage], chip: Chip) -> None:
    """Stages that overlap split the time by the load on their busiest units."""
    spans_ps = np.array([(own.timed.start_ps, own.timed.end_ps) for own in stages], np.float64)
    busy = columns_of(Block.BUSY_PS)
    busy_ps = np.array([own.amounts[:, busy].sum(axis=0) + own.flushed[busy] for own in stages])
    busiest_ps = (busy_ps / [1 if unit.is_shared else chip.cores for unit in Unit]).max(axis=1)
    intensities = np.clip(busiest_ps / np.maximum(spans_ps[:, 1] - spans_ps[:, 0], 1), _LEAST_INTENSITY, 1)
    times, places = np.unique(spans_ps, return_inverse=True)
    starts, ends = places.reshape(spans_ps.shape).T
    changes = np.bincount(starts, intensities, len(times)) - np.bincount(ends, intensities, len(times))
    running = np.cumsum(changes)[:-1]
    is_busy = running > _LEAST_INTENSITY / 2
    so_far = np.concatenate([[0], np.cumsum(np.diff(times) * is_busy / np.where(is_busy, running, 1))])
    for own, share_ps in zip(stages, ((so_far[ends] - so_far[starts]) * intensities).tolist(), strict=True):
        own.share_ps = share_ps
