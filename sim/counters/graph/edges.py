"""The rows of `dependencies`: one for each resource, fence or event between two encoders."""

from collections.abc import Sequence
from functools import cache

from sim.counters.graph.flow import Flow
from sim.counters.graph.hazards import READ_AFTER_WRITE, TrackedUses, hazards
from sim.counters.graph.uses import Use
from sim.counters.tables.rows import Row, Rows
from sim.trace import Trace
from sim.workload.schedule import Link


def stage_name(kind: str, stage: int) -> str:
    return ("vertex", "fragment")[stage] if kind == "render" else "compute"


def edge_rows(trace: Trace, uses: Sequence[Sequence[Use]], flow: Flow) -> Rows:
    edges: dict[tuple[int, int, object], Row] = {}

    def add(link: Link, resource: int | None, is_wait: bool) -> Row:
        producer, consumer = trace.encoders[link.producer], trace.encoders[link.consumer]
        key = (link.consumer, link.producer, (link.cause, link.name) if resource is None else resource)
        row = {
            "producer": producer.label,
            "consumer": consumer.label,
            "resource": None if resource is None else trace.resources[resource].name,
            "kind": "synchronization",
            "cause": link.cause,
            "primitive": link.name,
            "is_wait": is_wait,
            "producer_encoder": link.producer,
            "consumer_encoder": link.consumer,
            "producer_stage": stage_name(producer.kind, link.producer_stage),
            "consumer_stage": stage_name(consumer.kind, link.consumer_stage),
        }
        return edges.setdefault(key, row)

    @cache
    def tracked(number: int, stage: int) -> TrackedUses:
        return TrackedUses((use for use in uses[number] if use.stage == stage), trace.schedule.allocations)

    for link in trace.schedule.links:
        if link.cause != "hazard":
            add(link, None, is_wait=True)
            continue
        earlier, later = (
            tracked(link.producer, link.producer_stage),
            tracked(link.consumer, link.consumer_stage),
        )
        for cause, heap, resource in hazards(earlier, later):
            add(link._replace(cause=cause, name=heap), resource, is_wait=True)
    for each in flow.transfers:
        link = Link(each.producer, each.written.stage, each.consumer, each.read.stage, READ_AFTER_WRITE, None)
        queues = {trace.schedule.submissions[number].queue for number in (each.producer, each.consumer)}
        is_tracked = trace.schedule.allocations[each.read.resource].is_tracked and len(queues) == 1
        add(link, each.read.resource, is_tracked).update(kind="data_flow", cause=link.cause)
    return sorted(edges.values(), key=lambda edge: (edge["consumer_encoder"], edge["producer_encoder"]))
