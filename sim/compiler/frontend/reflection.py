"""Reads an entry function's parameters, result and attributes from unoptimised IR."""

import re
from collections import defaultdict
from dataclasses import replace

from scenarios.frozen import frozen
from sim.compiler.frontend.diagnostics import SourceError
from sim.compiler.frontend.layouts import SPACES, layout_of, resolve
from sim.compiler.frontend.metadata import Metadata, Node
from sim.compiler.frontend.module import NAME, Annotation, Module, debug_reference, symbols_in
from sim.compiler.frontend.rewrite import ENTRY_MARK, FIELD_ATTRIBUTE, MASTER_PROBE
from sim.compiler.signature import AddressSpace, ArrayLayout, Layout, StructLayout
from sim.compiler.source import Location

_ORDER_GROUPS = 8

Attributes = dict[str, Annotation]


@frozen
class Variable:
    """A parameter or the result of an entry function, or a field of one."""

    name: str
    location: Location
    attributes: Attributes
    layout: Layout  # of what it points or refers to, if it has a space
    space: AddressSpace | None = None  # None if it is a value
    is_reference: bool = False
    is_const: bool = False
    fields: tuple["Variable", ...] = ()  # of a struct that is a value
    offset_bytes: int = 0  # from the start of the struct that holds it
    llvm_type: str = ""  # with its attributes; a field has none
    master: "Variable | None" = None  # the type of which its `[[imageblock_data(type)]]` is a view


@frozen
class Reflection:
    symbol: str
    attributes: Attributes
    parameters: tuple[Variable, ...]
    result: Variable | None


def reflect(module: Module) -> Reflection:
    annotations: dict[str, dict[str, Annotation]] = defaultdict(dict)
    for record in re.findall(r"\{ ptr[^{}@]*@[^{}]*\}", module.globals["@llvm.global.annotations"]):
        subject, *operands = symbols_in(record)
        annotation = module.annotation(operands)
        annotations[subject][annotation.name] = annotation
    symbol = next(subject for subject, found in annotations.items() if ENTRY_MARK in found)
    definition, metadata = module.functions[symbol], module.metadata
    before, _, after = definition.header.partition(f" {symbol}(")
    llvm_types = re.findall(rf"(?:^|, )(.+?) %{NAME}(?=[,)](?! align))", after)
    return_type = re.findall(rf"%?{NAME}$", before)[0]
    if llvm_types and "sret(" in llvm_types[0]:
        return_type = llvm_types.pop(0)
    result = None
    if return_type != "void":
        function = metadata.node(debug_reference(definition.header))
        kind = metadata.items(metadata.node(function["type"])["types"])[0]
        result = _variable(metadata, "result", metadata.declared_at(function), kind, {})
        result = replace(result, llvm_type=return_type)
    return Reflection(symbol, annotations[symbol], _parameters(module, definition.body, llvm_types), result)


def _parameters(module: Module, body: str, llvm_types: list[str]) -> tuple[Variable, ...]:
    metadata = module.metadata
    attributes: dict[str, Attributes] = defaultdict(dict)
    for slot, operands in re.findall(rf"@llvm\.var\.annotation[\w.]*\(ptr (%{NAME})(.*)", body):
        annotation = module.annotation(symbols_in(operands))
        attributes[slot][annotation.name] = annotation
    parameters: list[Variable] = []
    for slot, reference in re.findall(rf"#dbg_declare\(ptr (%{NAME}), (!\d+)", body):
        node = metadata.node(reference)
        if "arg" in node:
            position = int(node["arg"]) - 1
            name = node.get("name", f"argument{position}")
            variable = _variable(metadata, name, metadata.declared_at(node), node["type"], attributes[slot])
            parameters.append(replace(variable, llvm_type=llvm_types[position]))
        elif node.get("name", "").startswith(MASTER_PROBE):
            argument = bytes.fromhex(node["name"].split("_")[-2]).decode()
            for position, each in enumerate(parameters):
                if (given := each.attributes.get("imageblock_data")) and given.argument == argument:
                    parameters[position] = replace(each, master=_master(metadata, node["type"], each))
    return tuple(parameters)


def _variable(
    metadata: Metadata, name: str, location: Location, kind: str, attributes: Attributes
) -> Variable:
    node, _ = resolve(metadata, kind)
    is_reference = node.get("tag") == "DW_TAG_reference_type"
    if is_reference or node.get("tag") == "DW_TAG_pointer_type":
        space = SPACES.get(node.get("dwarfAddressSpace", ""), AddressSpace.THREAD)
        layout, is_const = layout_of(metadata, node["baseType"]), resolve(metadata, node["baseType"])[1]
        return Variable(name, location, attributes, layout, space, is_reference, is_const)
    layout = layout_of(metadata, kind)
    fields = tuple(_fields(metadata, node)) if isinstance(layout, StructLayout) else ()
    return Variable(name, location, attributes, layout, fields=fields)


def _master(metadata: Metadata, pointer: str, view: Variable) -> Variable:
    return _variable(metadata, view.name, view.location, metadata.node(pointer)["baseType"], {})


def _fields(metadata: Metadata, struct: Node) -> list[Variable]:
    members = [metadata.node(item) for item in metadata.items(struct.get("elements", ""))]
    attributes: dict[str, Attributes] = defaultdict(dict)
    masters: dict[str, str] = {}
    for method in members:
        if method.get("name", "").startswith(FIELD_ATTRIBUTE):
            text = bytes.fromhex(method["name"].removeprefix(FIELD_ATTRIBUTE)).decode()
            field, name, argument = text.split(" ", 2)
            types = metadata.items(metadata.node(method["type"])["types"])
            pointer = metadata.node(types[-1])
            if name == "imageblock_data" and argument:
                masters[field] = types[-2]
            number = re.search(r"-?\d+", metadata.node(pointer["baseType"])["name"])
            attributes[field][name] = Annotation(name, argument, int(number[0]) if number else None)
    fields = []
    for member in members:
        offset_bytes = int(member.get("offset", 0)) // 8
        if member.get("tag") == "DW_TAG_member" and "name" in member:
            if "StaticMember" not in member.get("flags", ""):
                name, location = member["name"], metadata.declared_at(member)
                found = _variable(metadata, name, location, member["baseType"], attributes[name])
                master = _master(metadata, masters[name], found) if name in masters else None
                fields.append(replace(found, offset_bytes=offset_bytes, master=master))
        elif member.get("tag") in ("DW_TAG_member", "DW_TAG_inheritance"):
            inner = _fields(metadata, resolve(metadata, member["baseType"])[0])
            fields += [replace(each, offset_bytes=offset_bytes + each.offset_bytes) for each in inner]
    return fields


def order_group_of(variable: Variable, default: int = 0) -> int:
    given = variable.attributes.get("raster_order_group")
    if given is None or given.value is None:
        return default
    if not 0 <= given.value < _ORDER_GROUPS:
        message = (
            f"'{variable.name}' is in raster order group {given.argument}; Metal has {_ORDER_GROUPS}, from 0"
        )
        raise SourceError.at(variable.location, message)
    return given.value


def components_of(layout: Layout) -> tuple[Layout, int]:
    """The element of a vector or an array and how many it has, or else the type itself and one."""
    return (layout.element, layout.count) if isinstance(layout, ArrayLayout) else (layout, 1)


def probed_layouts(module: Module, prefix: str) -> dict[str, tuple[Layout, int]]:
    """The type and the number of each `__ts_constant_probe` variable, by the rest of its name."""
    metadata = module.metadata
    found = {}
    for symbol, text in module.globals.items():
        variable = metadata.variable(debug_reference(text)) if prefix in symbol else {}
        if variable.get("name", "").startswith(prefix):
            probe, _ = resolve(metadata, variable["type"])
            kind, number = map(metadata.node, metadata.items(probe["templateParams"]))
            layout = layout_of(metadata, kind["type"])
            found[variable["name"].removeprefix(prefix)] = layout, int(number["value"].split()[-1])
    return found
