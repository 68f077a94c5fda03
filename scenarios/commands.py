"""Command buffers, encoders and dispatches, with every repeat written out."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from pydantic import BaseModel

from scenarios import syntax
from scenarios.bindings import check_binding_keys, read_bindings
from scenarios.expressions import REFERENCE, Scope
from scenarios.model import CommandBuffer, ComputeEncoder, Dispatch, MemoryBarrier, Number
from scenarios.values import check_name, read, to_count, to_number_or_flag
from tilesim_yaml import Node

MAX_WRITTEN_OUT = 500_000  # passes through dispatches, encoders, command buffers and groups

_Path = tuple[str | int, ...]


def read_command_buffers(node: Node, buffers: Collection[str], scope: Scope) -> tuple[CommandBuffer, ...]:
    """Encoders and command buffers that `repeat: 0` leaves empty are dropped."""
    _check_keys(node, buffers)
    _spend(node, scope, MAX_WRITTEN_OUT)
    command_buffers = tuple(_Unroller(buffers).command_buffers(node, scope))
    if not command_buffers:
        raise node.error("there is no dispatch to run")
    return command_buffers


def _check_keys(command_buffers: Node, buffers: Collection[str]) -> None:
    """Check the whole outline first, so that a misspelt key is found even where nothing repeats."""

    def check(node: Node, kind: type[BaseModel], *other_kinds: type[BaseModel]) -> None:
        # A key of no kind comes first: misspelling it may be what made the item seem of this kind.
        node.check_keys(syntax.keys_of(kind, *other_kinds))
        node.check_keys(syntax.keys_of(kind))
        if kind is syntax.DispatchGroupKeys:
            node.validate(kind)

    def check_encoders(encoders: Node) -> None:
        for item in encoders.items():
            syntax.refuse_unsupported(item, render="render encoders", blit="blit encoders", draws="draws")
            check(item, _encoder_kind(item), syntax.ComputeEncoderKeys, syntax.EncoderGroupKeys)
            check_encoders(item["encoders"])
            check_commands(item["dispatches"])

    def check_commands(commands: Node) -> None:
        for item in commands.items():
            check(
                item, _command_kind(item), syntax.DispatchKeys, syntax.DispatchGroupKeys, syntax.BarrierKeys
            )
            check_commands(item["dispatches"])
            for binding in item["bind"].entries().values():
                check_binding_keys(binding, buffers)

    for command_buffer in command_buffers.items():
        check(command_buffer, syntax.CommandBufferKeys)
        check_encoders(command_buffer["encoders"])


def _spend(node: Node, outer: Scope, budget: int) -> int:
    """What is left of a budget of passes. Counting them first refuses too many before any is built."""
    for item in node.items():
        budget -= max(_repeat_count(item, outer), 1)
        if budget < 0:
            raise item["repeat"].error(f"more than {MAX_WRITTEN_OUT:,} items, with repeats written out")
        for inner in (item["encoders"], item["dispatches"]):
            if inner.value is not None:
                for scope in _repeats(item, outer):
                    budget = _spend(inner, scope, budget)
    return budget


def _repeat_count(node: Node, scope: Scope) -> int:
    repeat = node["repeat"]
    return 1 if repeat.value is None else read(repeat, to_count, scope)


def _repeats(node: Node, scope: Scope) -> Iterator[Scope]:
    """The scope of each pass through an item."""
    name = node["as"]
    counter = None if name.value is None else check_name(name, name.value)
    if counter in scope:
        raise name.error(f"'{counter}' is already a parameter or the counter of an outer repeat")
    for index in range(_repeat_count(node, scope)):
        yield scope if counter is None else {**scope, counter: index}


def _encoder_kind(node: Node) -> type[BaseModel]:
    is_group = node["encoders"].value is not None and "compute" not in node.value
    return syntax.EncoderGroupKeys if is_group else syntax.ComputeEncoderKeys


def _command_kind(node: Node) -> type[BaseModel]:
    if node["function"].value is not None or node.value is None:
        return syntax.DispatchKeys
    if "barrier" in node.value:
        return syntax.BarrierKeys
    return syntax.DispatchGroupKeys if "dispatches" in node.value else syntax.DispatchKeys


class _Cycling:
    """A written dispatch for one value of each counter that it uses. Equal turns give the same object."""

    def __init__(self, node: Node, buffers: Collection[str], scope: Scope) -> None:
        keys = node.validate(syntax.DispatchKeys, scope)
        width, height, depth = keys.threadgroup
        x, y, z = keys.threadgroups or (0, 0, 0)
        self._unbound = Dispatch(
            label=keys.label or keys.function,
            function=keys.function,
            constants={name: _constant(child, scope) for name, child in node["constants"].entries().items()},
            threads=keys.threads or (x * width, y * height, z * depth),
            threadgroup=keys.threadgroup,
            bindings=(),
            place=node.place,
        )
        self._cycles = read_bindings(node["bind"], buffers, scope)
        self._period = math.lcm(*map(len, self._cycles))
        self._by_turn: dict[int, Dispatch] = {}

    def at(self, turn: int) -> Dispatch:
        turn %= self._period
        if turn not in self._by_turn:
            bindings = tuple(cycle[turn % len(cycle)] for cycle in self._cycles)
            self._by_turn[turn] = replace(self._unbound, bindings=bindings)
        return self._by_turn[turn]


def _constant(node: Node, scope: Scope) -> Number | tuple[Number, ...]:
    if isinstance(node.value, list):
        return tuple(read(item, to_number_or_flag, scope) for item in node.items())
    return read(node, to_number_or_flag, scope)


class _Unroller:
    def __init__(self, buffers: Collection[str]) -> None:
        self._buffers = buffers
        self._turns: Counter[_Path] = Counter()  # how often each written dispatch has run
        self._names_used: dict[_Path, list[str]] = {}
        self._dispatches: dict[tuple[object, ...], _Cycling] = {}

    def command_buffers(self, node: Node, outer: Scope) -> Iterator[CommandBuffer]:
        position = 0
        for item in node.items():
            for scope in _repeats(item, outer):
                label = item.validate(syntax.CommandBufferKeys, scope).label
                if encoders := tuple(self._encoders(item["encoders"], scope)):
                    yield CommandBuffer(label or f"command buffer {position}", encoders)
                    position += 1

    def _encoders(self, node: Node, outer: Scope) -> Iterator[ComputeEncoder]:
        for item in node.items():
            is_group = _encoder_kind(item) is syntax.EncoderGroupKeys
            for scope in _repeats(item, outer):
                if is_group:
                    yield from self._encoders(item["encoders"], scope)
                    continue
                keys = item.validate(syntax.ComputeEncoderKeys, scope)
                commands = tuple(self._commands(item["dispatches"], scope))
                if any(isinstance(command, Dispatch) for command in commands):
                    yield ComputeEncoder(keys.compute, keys.dispatch_type == "concurrent", commands)

    def _commands(self, node: Node, outer: Scope) -> Iterator[Dispatch | MemoryBarrier]:
        for item in node.items():
            kind = _command_kind(item)
            for scope in _repeats(item, outer):
                if kind is syntax.DispatchKeys:
                    yield self._dispatch(item, scope)
                elif kind is syntax.BarrierKeys:
                    item.validate(syntax.BarrierKeys, scope)
                    yield MemoryBarrier()
                else:
                    yield from self._commands(item["dispatches"], scope)

    def _dispatch(self, node: Node, scope: Scope) -> Dispatch:
        if node.path not in self._names_used:
            self._names_used[node.path] = [
                plain or braced for plain, braced in REFERENCE.findall(str(node.value))
            ]
        key = (node.path, *map(scope.get, self._names_used[node.path]))
        if key not in self._dispatches:
            self._dispatches[key] = _Cycling(node, self._buffers, scope)
        self._turns[node.path] += 1
        return self._dispatches[key].at(self._turns[node.path] - 1)
