"""The parameters that a command binds: buffers, threadgroup memory, textures and samplers."""

import itertools
import re
from dataclasses import replace

from scenarios.frozen import frozen
from scenarios.model.metal import TextureType
from sim.compiler.frontend.diagnostics import SourceError
from sim.compiler.frontend.reflection import Variable, components_of, order_group_of
from sim.compiler.ray_layout import structure_type
from sim.compiler.signature import (
    AddressSpace,
    ArrayLayout,
    Layout,
    OpaqueLayout,
    Parameter,
    StructLayout,
    TextureKind,
)

_TABLES = {
    AddressSpace.DEVICE: "buffer",
    AddressSpace.CONSTANT: "buffer",
    AddressSpace.THREADGROUP: "threadgroup",
    AddressSpace.TEXTURE: "texture",
    AddressSpace.SAMPLER: "sampler",
}
# naga marks with `user` the resources that it has been given no index for.
_OF_ANY_RESOURCE = ("function_constant", "raster_order_group", "id", "user")
_TEXTURE_TYPES = {
    "1d": TextureType.TYPE_1D,
    "1d_array": TextureType.TYPE_1D_ARRAY,
    "2d": TextureType.TYPE_2D,
    "2d_array": TextureType.TYPE_2D_ARRAY,
    "2d_ms": TextureType.TYPE_2D_MULTISAMPLE,
    "2d_ms_array": TextureType.TYPE_2D_MULTISAMPLE_ARRAY,
    "3d": TextureType.TYPE_3D,
    "cube": TextureType.CUBE,
    "cube_array": TextureType.CUBE_ARRAY,
    "_buffer": TextureType.TEXTURE_BUFFER,
}
_TEXTURE = re.compile(rf"(texture|depth)({'|'.join(_TEXTURE_TYPES)})<([\w ]+), \(metal::access\)(\d).*")
_ACCESSES = ("sample", "read", "write", "read_write")  # in the order of texture.h
_SHADER_TYPES = {"float": "float", "half": "float", "int": "int", "short": "int"}


@frozen
class _Request:
    parameters: list[Parameter]  # one, or an array's, with indices from 0
    table: str
    index: int | None


def space_of(variable: Variable) -> AddressSpace | None:
    """None unless it is a resource, or an array of them."""
    if variable.space is not None:
        return variable.space if variable.space in _TABLES else None
    return opaque_space(components_of(variable.layout)[0])


class Resources:
    """Collects an entry function's resources, in the order in which `__ts_argument` numbers them."""

    def __init__(self) -> None:
        self._requests: list[_Request] = []

    def add(self, variable: Variable, name: str, space: AddressSpace) -> None:
        table = _TABLES[space]
        if unknown := variable.attributes.keys() - {table, *_OF_ANY_RESOURCE}:
            message = f"[[{min(unknown)}]] does not apply to the {space} parameter '{name}'"
            raise SourceError.at(variable.location, message)
        layout, names = variable.layout, [name]
        if variable.space is None and isinstance(layout, ArrayLayout):
            names = [f"{name}[{element}]" for element in range(layout.count)]
            layout = layout.element
        texture = None if variable.space else texture_kind(layout)
        is_const = variable.is_const if variable.space else is_read_only(layout)
        parameters = [
            Parameter(each, space, index, layout, variable.is_reference, is_const, variable.location, texture)
            for index, each in enumerate(names)
        ]
        if table == "buffer" and variable.space and holds_handles(layout):
            parameters = [replace(parameters[0], is_argument_buffer=True)]
        if "raster_order_group" in variable.attributes:
            parameters = [replace(each, order_group=order_group_of(variable)) for each in parameters]
        given = variable.attributes.get(table)
        self._requests.append(_Request(parameters, table, given.value if given else None))

    def add_attribute(self, variable: Variable, name: str) -> None:
        """Outside a plain vertex function, each field of `[[stage_in]]` is bound to an array of its type."""
        given = variable.attributes.get("attribute")
        parameter = Parameter(name, AddressSpace.DEVICE, 0, variable.layout, False, True, variable.location)
        self._requests.append(_Request([parameter], "attribute", given.value if given else None))

    def numbered(self, function: str) -> tuple[Parameter, ...]:
        """A parameter without an index takes the first that is free."""
        taken: dict[tuple[str, int], str] = {}
        indices = {}
        for request in sorted(self._requests, key=lambda each: each.index is None):
            table, count = request.table, len(request.parameters)
            free = (n for n in itertools.count() if all((table, n + i) not in taken for i in range(count)))
            first = next(free) if request.index is None else request.index
            for parameter in request.parameters:
                index = indices[parameter.name] = first + parameter.index
                if (table, index) in taken:
                    message = f"'{taken[table, index]}' and '{parameter.name}' are both [[{table}({index})]]"
                    raise SourceError.at(parameter.location, message)
                taken[table, index] = parameter.name
        return tuple(
            replace(each, index=indices[each.name], location=replace(each.location, function=function))
            for request in self._requests
            for each in request.parameters
        )


def opaque_space(layout: Layout) -> AddressSpace | None:
    if isinstance(layout, StructLayout | ArrayLayout):
        return None
    is_table = layout.name.startswith("intersection_function_table<")
    if structure_type(layout) or is_table or is_command_buffer(layout):
        return AddressSpace.DEVICE
    if layout.name == "sampler":
        return AddressSpace.SAMPLER
    return AddressSpace.TEXTURE if _TEXTURE.fullmatch(layout.name) else None


def is_command_buffer(layout: Layout) -> bool:
    return isinstance(layout, OpaqueLayout) and layout.name == "command_buffer"


def is_read_only(handle: Layout) -> bool:
    texture = texture_kind(handle)
    return "write" not in texture.access if texture else not is_command_buffer(handle)


def is_handle(layout: Layout) -> bool:
    return isinstance(layout, OpaqueLayout) and bool(layout.pointee or opaque_space(layout))


def holds_handles(layout: Layout) -> bool:
    if isinstance(layout, StructLayout):
        return any(holds_handles(field.layout) for field in layout.fields)
    return holds_handles(layout.element) if isinstance(layout, ArrayLayout) else is_handle(layout)


def texture_kind(layout: Layout) -> TextureKind | None:
    if not (match := _TEXTURE.fullmatch(layout.name)):
        return None
    family, shape, scalar, access = match.groups()
    shader_type = _SHADER_TYPES.get(scalar, "uint")
    return TextureKind(
        _TEXTURE_TYPES[shape], shader_type, family == "depth", _ACCESSES[int(access)], "long" in scalar
    )
