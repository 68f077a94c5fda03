"""A pass that is declared by what each of its threads does, because its shaders are not at hand."""

from typing import Annotated

from pydantic import Field

from scenarios.files import fields
from scenarios.files.expressions import Scope
from scenarios.files.fields import Count, Dimensions, Nested, Text
from scenarios.files.resources import Resources
from scenarios.files.syntax import EncoderKeys
from scenarios.files.values import read
from scenarios.files.yaml import Node
from scenarios.model.scenario import BufferSlice, FenceUse, StandIn, StandInAccess, TextureSlice

_MOST_PER_THREAD = 1_000_000


class StandInKeys(EncoderKeys):
    stand_in: Text = "stand-in"
    threads: Dimensions
    threadgroup: Dimensions | None = None
    operations: Nested = None
    registers: Annotated[fields.Positive, Field(le=128)] = 32
    threadgroup_bytes: Count = 0
    reads: Nested = None
    writes: Nested = None


def read_stand_in(node: Node, fences: tuple[FenceUse, ...], resources: Resources, scope: Scope) -> StandIn:
    keys = node.validate(StandInKeys, scope)
    accesses = []
    for key in ("reads", "writes"):
        for name, child in node[key].entries().items():
            as_value = Node(name, child.file, child.error_type, child.lines, child.path)
            resource = resources.find(as_value, scope, BufferSlice, TextureSlice)
            assert isinstance(resource, BufferSlice | TextureSlice)
            if amount := _amount(child, scope):
                accesses.append(StandInAccess(resource, key == "writes", amount, child.place))
    return StandIn(
        label=keys.stand_in,
        threads=keys.threads,
        threadgroup=keys.threadgroup or ((256, 1, 1) if keys.threads[1] == 1 else (16, 16, 1)),
        operations={name: _amount(child, scope) for name, child in node["operations"].entries().items()},
        registers=keys.registers,
        threadgroup_bytes=keys.threadgroup_bytes,
        accesses=tuple(accesses),
        fences=fences,
        place=node.place,
    )


def _amount(node: Node, scope: Scope) -> float:
    amount = read(node, fields.to_real, scope)
    if not 0 <= amount <= _MOST_PER_THREAD:
        raise node.error(
            f"expected an amount for each thread, from 0 to {_MOST_PER_THREAD:,}, not {amount:g}"
        )
    return amount
