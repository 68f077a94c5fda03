"""The part of a wrapper that serves imageblocks, payloads and meshes.

A kernel reaches these as memory, through our headers. A fragment function's `[[imageblock_data]]` is words
of its inputs and outputs, as its colours are, so that only fragments which survive the tests change it.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from sim.compiler.frontend.diagnostics import SourceError
from sim.compiler.frontend.ir_body import Body
from sim.compiler.frontend.reflection import Variable, order_group_of
from sim.compiler.frontend.slots import Slots
from sim.compiler.signature import (
    ArrayLayout,
    ImplicitImageblock,
    Layout,
    Meaning,
    Mesh,
    Slot,
    StageMemory,
    StructLayout,
)

DECLARATION = "declare ptr addrspace(5) @__ts_stage_memory__payload(i32) nounwind willreturn memory(none)"

_SLOT_WORDS = 4
_ALIASES = {"alias_implicit_imageblock", "alias_implicit_imageblock_color"}


class StageTypes:
    def __init__(self, stage: str, inputs: Slots, outputs: Slots, body: Body) -> None:
        self.fields: dict[str, Any] = {}  # of the signature
        self._stage, self._inputs, self._outputs, self._body = stage, inputs, outputs, body
        self._cell = ""

    def payload(self, parameter: Variable) -> str | None:
        """Its pointer, if it is one."""
        if "payload" not in parameter.attributes:
            return None
        self._require(parameter, "[[payload]]", "object", "mesh")
        if "addrspace(5)" not in parameter.llvm_type:
            raise SourceError.at(parameter.location, "a [[payload]] is an object_data pointer or reference")
        self.fields["payload_bytes"] = parameter.layout.size_bytes
        return self._body.emit(
            f"call ptr addrspace(5) @__ts_stage_memory__payload(i32 {StageMemory.PAYLOAD})"
        )

    def supply(self, variable: Variable, memory: str) -> bool:
        """False if it is none of ours."""
        name, parts = variable.layout.name, {field.name: field for field in variable.fields}
        if "__is_implicit" in parts:
            self._require(variable, "an imageblock<T>", "kernel")
            self._imageblock(variable, parts["__cell"], memory)
        elif "__primitive" in parts:
            self._require(variable, "a mesh", "mesh")
            self._mesh(parts)
        elif name == "mesh_grid_properties":
            self._require(variable, name, "object")
        elif "imageblock_data" in variable.attributes:
            self._require(variable, "[[imageblock_data]]", "fragment")
            for offset_bytes, place, size_bytes in self._pieces(variable):
                self._copy(self._cell, place, memory, offset_bytes, size_bytes)
        else:
            return False
        return True

    def take_output(self, variable: Variable, memory: str) -> bool:
        """False if it is not `[[imageblock_data]]`."""
        if "imageblock_data" not in variable.attributes:
            return False
        self._require(variable, "[[imageblock_data]]", "fragment")
        pieces = self._pieces(variable)
        for offset_bytes, place, size_bytes in pieces:
            self._copy(memory, offset_bytes, self._cell, place, size_bytes)
        # Padding is cleared and written with the rest, so that keeping it does not take a read.
        layout = self.fields["explicit_imageblock"]
        members, words = list(_scalars(layout)), {place // 4 for _, place, _ in pieces}
        if len(pieces) == len(members):
            words = set(range(-(-layout.size_bytes // 4)))
        used = {start + byte for start, size_bytes in members for byte in range(size_bytes)}
        for byte in sorted({4 * word + byte for word in words for byte in range(4)} - used):
            self._body.add(f"store i8 0, ptr {self._body.offset(self._cell, byte)}")
        for word, number in _add_words(self._outputs, variable, words):
            value = self._body.emit(f"load i32, ptr {self._body.offset(self._cell, 4 * word)}, align 4")
            self._body.add(f"call void @__ts_stage_output(i32 {value}, i32 {number})")
        return True

    def _require(self, variable: Variable, what: str, *stages: str) -> None:
        if aliases := _ALIASES & variable.attributes.keys():
            raise SourceError.at(variable.location, f"[[{min(aliases)}]] is not supported")
        if self._stage not in stages:
            message = f"{what} is supported only in {' and '.join(stages)} functions"
            raise SourceError.at(variable.location, message)

    def _imageblock(self, variable: Variable, cell: Variable, memory: str) -> None:
        has_colors = any("color" in leaf.attributes for leaf, _ in _leaves(cell))
        stated = variable.layout.name.rpartition("::")[2]
        is_implicit = "imageblock_layout_implicit" in stated or (has_colors and "explicit" not in stated)
        key = "implicit_imageblock" if is_implicit else "explicit_imageblock"
        if key in self.fields:
            message = f"a second {key.replace('_', ' ')} in one function is not supported"
            raise SourceError.at(variable.location, message)
        self.fields[key] = cell.layout
        if is_implicit:
            colors = _placed_slots(Slots("tile", "attachment"), cell, None)
            self.fields[key] = ImplicitImageblock(cell.layout.size_bytes, colors)
        self._body.add(f"store i8 {int(is_implicit)}, ptr {memory}")

    def _mesh(self, parts: dict[str, Variable]) -> None:
        vertex, layout = parts["__vertex"], parts["__output"].layout
        bare = Meaning.VARYING if vertex.fields else Meaning.POSITION
        self._outputs.found[:] = _placed_slots(self._outputs, vertex, bare)
        primitives = _placed_slots(
            Slots("mesh", "output for a primitive"), parts["__primitive"], Meaning.VARYING
        )
        for slot in primitives:
            if slot.meaning is Meaning.VARYING and any(
                slot.name == each.name for each in self._outputs.found
            ):
                message = f"'{slot.name}' is a field of both the mesh's vertices and its primitives"
                raise SourceError.at(slot.location, message)
        assert isinstance(layout, StructLayout)
        self.fields["mesh"] = Mesh(layout, primitives)

    def _pieces(self, view: Variable) -> list[tuple[int, int, int]]:
        """Each scalar's offset in the view, its offset in the cell, and its size. The cell is made ready."""
        master = view.master or view
        if not master.fields:
            raise SourceError.at(view.location, "[[imageblock_data]] must be a struct")
        if not self._cell:
            self._read_cell(view, master.layout)
        elif master.layout != self.fields["explicit_imageblock"]:
            message = "a function's [[imageblock_data]] must all be of one type, or views of one master type"
            raise SourceError.at(view.location, message)
        members = {_link_name(member): member for member in master.fields}
        pieces = []
        for field in view.fields:
            member = members.get(_link_name(field))
            if member is None or member.layout != field.layout:
                message = (
                    f"{master.layout.name} has no {field.layout.name} '{_link_name(field)}' for this view"
                )
                raise SourceError.at(field.location, message)
            pieces += [
                (field.offset_bytes + start, member.offset_bytes + start, size_bytes)
                for start, size_bytes in _scalars(field.layout)
            ]
        return pieces

    def _read_cell(self, view: Variable, layout: Layout) -> None:
        """Optimisation drops the words that are not used. A word that is written in part keeps the rest."""
        words = -(-layout.size_bytes // 4)
        self.fields["explicit_imageblock"] = layout
        self._cell = self._body.emit(f"alloca [{words} x i32], align 16")
        for word, number in _add_words(self._inputs, view, set(range(words))):
            value = self._body.emit(f"call i32 @__ts_stage_input(i32 {number})")
            self._body.add(f"store i32 {value}, ptr {self._body.offset(self._cell, 4 * word)}, align 4")

    def _copy(self, source: str, source_bytes: int, target: str, target_bytes: int, size_bytes: int) -> None:
        kind = f"i{8 * size_bytes}"
        value = self._body.emit(f"load {kind}, ptr {self._body.offset(source, source_bytes)}")
        self._body.add(f"store {kind} {value}, ptr {self._body.offset(target, target_bytes)}")


def _leaves(variable: Variable, start_bytes: int = 0) -> Iterator[tuple[Variable, int]]:
    """Those that no function constant has switched off, each with its offset."""
    if not isinstance(variable.layout, StructLayout):
        yield variable, start_bytes
    for field in variable.fields:
        condition = field.attributes.get("function_constant")
        if not (condition and condition.value == 0):
            yield from _leaves(field, start_bytes + field.offset_bytes)


def _placed_slots(slots: Slots, variable: Variable, default: Meaning | None) -> tuple[Slot, ...]:
    placed = tuple(replace(slots.add(leaf, default), offset_bytes=start) for leaf, start in _leaves(variable))
    slots.check_distinct()
    return placed


def _link_name(field: Variable) -> str:
    return field.attributes["user"].argument if "user" in field.attributes else field.name


def _scalars(layout: Layout, start_bytes: int = 0) -> Iterator[tuple[int, int]]:
    if isinstance(layout, StructLayout):
        for field in layout.fields:
            yield from _scalars(field.layout, start_bytes + field.offset_bytes)
    elif isinstance(layout, ArrayLayout):
        for index in range(layout.count):
            yield from _scalars(layout.element, start_bytes + index * layout.element.size_bytes)
    else:
        yield start_bytes, layout.size_bytes


def _order_groups(variable: Variable, start_bytes: int, outer: int) -> dict[int, int]:
    """By word."""
    group = order_group_of(variable, outer)
    groups = dict.fromkeys(
        range(start_bytes // 4, -(-(start_bytes + variable.layout.size_bytes) // 4)), group
    )
    for field in variable.fields:
        groups |= _order_groups(field, start_bytes + field.offset_bytes, group)
    return groups


def _add_words(slots: Slots, view: Variable, words: set[int]) -> Iterator[tuple[int, int]]:
    """Gives each word of the cell with its number among the slots'. Neighbours in one group move together."""
    groups = _order_groups(view.master or view, 0, 0)
    runs = groupby(
        enumerate(sorted(words)), lambda pair: (pair[1] - pair[0], pair[1] // _SLOT_WORDS, groups[pair[1]])
    )
    for (_, _, group), pairs in runs:
        run, first = [word for _, word in pairs], sum(slot.components for slot in slots.found)
        slot = Slot(
            Meaning.IMAGEBLOCK_DATA, view.name, run[0], "uint", len(run), first, view.location, "flat"
        )
        slots.found.append(replace(slot, order_group=group))
        yield from zip(run, range(first, first + len(run)), strict=True)
