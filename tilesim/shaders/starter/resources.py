"""A resource or a literal for each parameter of a function."""

import re
from collections.abc import Callable, Iterator, Mapping

from scenarios.files.fields import metal_name
from scenarios.model.metal import TextureType
from sim.compiler.frontend.resources import holds_handles, is_command_buffer
from sim.compiler.ray_layout import PRIMITIVE_STRUCTURE, structure_type
from sim.compiler.signature import AddressSpace, ArrayLayout, Layout, Parameter, StructLayout, TextureKind
from sim.workload.layouts import innermost, scalar_names
from sim.workload.limits import MAX_INLINE_BYTES, padded_threadgroup_bytes
from tilesim.shaders.starter import guesses
from tilesim.shaders.starter.guesses import CORNERS, SIDE, TOTAL, Guesses
from tilesim.shaders.starter.text import Block, Noted
from tilesim.shaders.survey.declared import declared_type
from tilesim.shaders.survey.entries import Compiled

PIXEL_FORMATS = {"float": "rgba8Unorm", "int": "rgba32Sint", "uint": "rgba32Uint"}

_SETTINGS_IN_AN_ARRAY = 16
_LARGEST_SHORT_LITERAL_BYTES = 1024
_LARGE_ELEMENT_BYTES = 256
_LAYERS = 4
_VOLUME_SIDE = 32
_UNTYPED = ("void", "char")
_SHAPE_ARRAY = re.compile(r"(^|_)(dims|shapes?|strides?|sizes)(_|$)")


class Resources:
    def __init__(self, has_type: Callable[[Layout], bool], growth: Mapping[str, int]) -> None:
        """`growth` multiplies the size of a buffer, or of a threadgroup parameter's memory, by its name."""
        self.buffers, self.textures, self.samplers = Block(), Block(), Block()
        self.structures, self.commands = Block(), Block()
        self._has_type, self._growth = has_type, growth

    def bindings(self, function: Compiled, guess: Guesses, threads_per_threadgroup: int = 1) -> Block:
        flow, bound = function.program.data_flow, Block()
        is_vertex = function.signature.stage == "vertex"
        lacks_positions = is_vertex and not any(
            slot.meaning == "attribute" for slot in function.signature.inputs
        )
        # A kernel that encodes commands hands pointers on, without reading through them.
        encodes = any(is_command_buffer(function.signature.parameters[n].layout) for n in flow.written)
        for number, parameter in enumerate(function.signature.parameters):
            is_read, is_written = encodes or number in flow.read, number in flow.written
            # A sampler in an argument buffer is read as part of it.
            is_held_sampler = parameter.held_at and parameter.space is AddressSpace.SAMPLER
            if not (encodes or number in flow.used or is_held_sampler):
                continue
            if parameter.is_argument_buffer:
                path = parameter.name + "[0]" * (not parameter.is_reference)
                bound.update(_numbers_beside_handles(path, parameter.layout, guess))
                continue
            value: object
            if parameter.texture is not None:
                value = self._texture(parameter.name, parameter.texture, is_written, number in flow.atomic)
            elif parameter.space is AddressSpace.SAMPLER:
                value = self.add(self.samplers, parameter.name, {"filter": "linear"})
            elif kind := structure_type(parameter.layout):
                value = self.add(self.structures, parameter.name, _structure(kind))
            elif is_command_buffer(parameter.layout):
                count = _times(self._growth.get(parameter.name, 1), SIDE)
                value = self.add(self.commands, parameter.name, {"count": count})
            elif parameter.space is AddressSpace.THREADGROUP:
                value = {"threadgroup_bytes": self._threadgroup_bytes(parameter, threads_per_threadgroup)}
            elif is_vertex and not is_written and (name := _vertex_role(parameter, lacks_positions)):
                value = self.corners(parameter.name, name, parameter.layout, guess)
                lacks_positions &= guesses.is_coordinate(name)
            else:
                value = self._data(parameter, guess, is_read, is_written, is_vertex)
            bound[parameter.name] = Noted(value, declared_type(parameter))
        return bound

    def add(self, section: Block, wanted_name: str, entry: object) -> str:
        """All kinds of resource share their names."""
        name = re.sub(r"\W+", "_", wanted_name).strip("_") or "unnamed"
        name = f"_{name}" if name.isdecimal() else name  # or a literal could be taken for it
        sections = (self.buffers, self.textures, self.samplers, self.structures, self.commands)
        while any(name in taken for taken in sections):
            name += "_"
        section[name] = entry
        return name

    def corners(self, name: str, role: str, layout: Layout, guess: Guesses) -> object:
        values = [guess.at_corner(role, layout, corner) for corner in CORNERS]
        if not self._has_type(layout):
            return values
        entry = Block(type=layout.name, values=values)
        return self.add(self.buffers, name, Noted(entry, "at the corners of the screen"))

    def _data(
        self, parameter: Parameter, guess: Guesses, is_read: bool, is_written: bool, is_vertex: bool
    ) -> object:
        name, layout = parameter.name, parameter.layout
        is_grown = name in self._growth
        is_one = parameter.is_reference and not guesses.is_open_ended(layout)
        fits_inline = not is_written and not is_grown and 0 < layout.size_bytes <= MAX_INLINE_BYTES
        is_short = layout.size_bytes <= _LARGEST_SHORT_LITERAL_BYTES or not self._has_type(layout)
        if is_one and fits_inline and is_short:
            return guess.literal(name, layout)
        holds_settings = not is_written and (
            is_one
            or is_vertex
            or (parameter.space is AddressSpace.CONSTANT and isinstance(layout, StructLayout))
            or (not guesses.is_float(layout) and bool(_SHAPE_ARRAY.search(guesses.snake_case(name))))
            or (parameter.space is AddressSpace.CONSTANT and guesses.gives_shape(name, layout))
        )
        count: int | str = 1 if is_one else _SETTINGS_IN_AN_ARRAY if holds_settings else TOTAL
        if count == TOTAL and layout.size_bytes > _LARGE_ELEMENT_BYTES:
            count = SIDE
        factor, type_name = self._growth.get(name, 1), layout.name
        fill = guess.settings_fill(name, layout) if holds_settings else guess.data_fill(name, layout)
        if layout.name in _UNTYPED:
            type_name, fill = "float", "random"
        elif not self._has_type(layout):
            is_floats = scalar_names(layout) == {"float"}
            type_name, fill = ("float", "random") if is_floats else ("uchar", 0)
            factor *= -(-max(layout.size_bytes, 1) // (4 if is_floats else 1))
        entry: dict[str, object] = {"type": type_name, "count": _times(factor, count)}
        # An integer that is updated in place is most often a counter.
        if is_read and (not is_written or scalar_names(layout) - {"int", "uint"} or layout.name in _UNTYPED):
            entry["fill"] = fill
        if is_written:
            entry["output"] = True
        note = f"for {declared_type(parameter)}: the type is a guess"
        return self.add(self.buffers, name, entry if type_name == layout.name else Noted(entry, note))

    def _threadgroup_bytes(self, parameter: Parameter, threads: int) -> int:
        each_bytes = 4 if parameter.layout.name in _UNTYPED else parameter.layout.size_bytes
        size_bytes = (
            each_bytes * (1 if parameter.is_reference else threads) * self._growth.get(parameter.name, 1)
        )
        return padded_threadgroup_bytes(size_bytes)

    def _texture(self, name: str, kind: TextureKind, is_written: bool, is_atomic: bool) -> str:
        shape = metal_name(kind.type)
        entry: dict[str, object] = {} if kind.type is TextureType.TYPE_2D else {"type": shape}
        entry["format"] = "depth32Float" if kind.is_depth else PIXEL_FORMATS[kind.shader_type]
        if kind.is_wide or (is_atomic and kind.shader_type != "float"):
            entry["format"] = kind.atomic_format
        is_line = shape.startswith("1d") or kind.type is TextureType.TEXTURE_BUFFER
        entry["size"] = [SIDE] if is_line else [SIDE, SIDE, _VOLUME_SIDE] if shape == "3d" else [SIDE, SIDE]
        if "Array" in shape:
            entry["array_length"] = _LAYERS
        if "Multisample" in shape:
            entry["samples"] = 4
        elif kind.access != "write":
            entry["fill"] = "noise" if kind.shader_type == "float" and not kind.is_depth else 1
        if is_written:
            entry["output"] = True
        return self.add(self.textures, name, entry)


def _structure(kind: str) -> Noted:
    triangle = {
        "vertices": [[-1, -1, 0], [1, -1, 0], [0, 1, 0]],
        "opaque": True,
        "primitive_data": {"type": "uchar", "count": _LARGE_ELEMENT_BYTES},
        "primitive_data_stride": _LARGE_ELEMENT_BYTES,
    }
    flat = Block(geometry=triangle)
    structure = flat if kind == PRIMITIVE_STRUCTURE else Block(instances=Block(structure=flat))
    return Noted(structure, "one triangle: give your own buffers, or a scene")


def _numbers_beside_handles(path: str, layout: Layout, guess: Guesses) -> Iterator[tuple[str, object]]:
    """Of an argument buffer, by path. Its handles are parameters of their own."""
    if not holds_handles(layout):
        yield path, Noted(guess.literal(path.rpartition(".")[2], layout), layout.name)
    elif isinstance(layout, StructLayout):
        for field in layout.fields:
            yield from _numbers_beside_handles(f"{path}.{field.name}", field.layout, guess)
    elif isinstance(layout, ArrayLayout):
        for index in range(layout.count):
            yield from _numbers_beside_handles(f"{path}[{index}]", layout.element, guess)


def _vertex_role(parameter: Parameter, lacks_positions: bool) -> str | None:
    """What an array that a vertex function indexes by itself holds, if that is geometry."""
    layout = parameter.layout
    if parameter.is_reference:
        return None
    if isinstance(layout, StructLayout):
        has_position = any(guesses.is_position(field.name) for field in layout.fields)
        return "position" if lacks_positions and has_position else None
    if not guesses.is_float(layout) or len(innermost(layout)[1]) != 1:
        return None
    if guesses.is_coordinate(parameter.name):
        return parameter.name
    return "position" if lacks_positions else None


def _times(factor: int, count: int | str) -> int | str:
    if isinstance(count, int):
        return factor * count
    return count if factor == 1 else f"{factor} * {count}"
