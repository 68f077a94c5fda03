"""The timeline: when each command buffer, encoder, stage and shader ran, and on which track."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from hwmodels.chip import Chip
from sim.counters.amounts import TimedStage
from sim.counters.readings import read
from sim.counters.tables.rows import Row, Rows
from sim.replay.pricing.block_counts import Reals
from sim.replay.timing import PS_PER_US
from sim.trace import StageKind, Trace

_ACTIONS = -1


def timeline_rows(
    trace: Trace, chip: Chip, encoders: Rows, stages: Sequence[TimedStage], sums: Sequence[Reals]
) -> Rows:
    """`encoders` are the rows of that table, and `sums` those of each stage's commands."""
    parts = [part for pair in zip(stages, sums, strict=True) for part in _stage_parts(trace, *pair)]
    rows, part_sums, elapsed_ps = zip(*parts, strict=True)
    for row, bottleneck in zip(rows, read(chip, np.array(part_sums), elapsed_ps).bottlenecks(), strict=True):
        row["top_limiter"] = bottleneck["top_limiter"]
    return [*_outer_rows(trace, encoders), *rows]


def _place(trace: Trace, encoder: int) -> Row:
    submission = trace.schedule.submissions[encoder]
    return {"queue": submission.queue, "frame": submission.frame}


def _outer_rows(trace: Trace, encoders: Rows) -> Iterator[Row]:
    def command_buffer(row: Row) -> tuple[int, int]:
        return row["frame"], trace.schedule.submissions[row["encoder"]].command_buffer

    for _, group in groupby(encoders, command_buffer):
        own = list(group)
        yield {
            **dict.fromkeys(("kind", "track"), "command_buffer"),
            **_place(trace, own[0]["encoder"]),
            "label": own[0]["command_buffer"],
            "start_us": min(row["start_us"] for row in own),
            "end_us": max(row["end_us"] for row in own),
            "gpu_time_us": sum(row["gpu_time_us"] for row in own),
        }
        for row in own:
            yield {
                **dict.fromkeys(("kind", "track"), "encoder"),
                **_place(trace, row["encoder"]),
                **{
                    key: row[key]
                    for key in ("label", "encoder", "start_us", "end_us", "gpu_time_us", "top_limiter")
                },
            }


def _stage_parts(trace: Trace, own: TimedStage, sums: Reals) -> Iterator[tuple[Row, Reals, float]]:
    """The stage, then its shaders and actions: each a row, its sums and the time to take them over."""
    encoder, stage, timed = trace.encoders[own.encoder], own.stage.trace, own.timed
    is_pass, span_ps = encoder.kind == "render", timed.end_ps - timed.start_ps
    command = None if is_pass else encoder.commands[own.position]
    shared = {
        **_place(trace, own.encoder),
        "track": (StageKind.COMPUTE if stage.kind is StageKind.BLIT else stage.kind).value,
        "encoder": own.encoder,
        "command": None if is_pass else own.position,
        "start_us": timed.start_ps / PS_PER_US,
        "end_us": timed.end_ps / PS_PER_US,
    }

    def part(kind: str, label: str, pipeline: str | None, commands: list[int]) -> tuple[Row, Reals, float]:
        share = float(own.time_shares[commands].sum())
        row = {
            "kind": kind,
            "label": label,
            "pipeline": pipeline,
            "gpu_time_us": share * own.share_ps / PS_PER_US,
        }
        return shared | row, sums[commands].sum(axis=0), share * span_ps

    yield part(
        "stage", (command or encoder).label, command.pipeline if command else None, list(range(len(sums)))
    )
    users: dict[int | None, list[int]] = {}
    for index in np.unique(stage.recording.stretches["command"]).tolist() if is_pass else [0]:
        is_actions = is_pass and index == len(encoder.commands)
        users.setdefault(_ACTIONS if is_actions else stage.pipelines[index], []).append(index)
    for number, commands in users.items():
        if number == _ACTIONS:
            yield part("actions", "load and store actions", None, commands)
        elif number is not None:
            pipeline = trace.pipelines[number]
            yield part("shader", pipeline.function, pipeline.label, commands)
