"""Reads an entry function's parameters and attributes from unoptimised IR."""

import re
from collections import defaultdict
from dataclasses import dataclass

from sim.compiler.frontend.layouts import layout_of, resolve
from sim.compiler.frontend.module import NAME, Annotation, Module, debug_reference, symbols_in
from sim.compiler.frontend.rewrite import ENTRY_MARK
from sim.compiler.signature import AddressSpace, Layout
from sim.compiler.source import Location

_SPACES = {"1": AddressSpace.DEVICE, "3": AddressSpace.THREADGROUP, "4": AddressSpace.CONSTANT}


@dataclass(frozen=True)
class Argument:
    """Any parameter of an entry function, whoever supplies it."""

    name: str
    location: Location
    llvm_type: str  # with its attributes
    attributes: dict[str, Annotation]
    layout: Layout  # of what it points or refers to, if it has a space
    space: AddressSpace | None  # None if it is passed by value
    is_reference: bool
    is_const: bool


@dataclass(frozen=True)
class Reflection:
    symbol: str
    return_type: str
    attributes: dict[str, Annotation]
    arguments: tuple[Argument, ...]


def reflect(module: Module) -> Reflection:
    annotations: dict[str, dict[str, Annotation]] = defaultdict(dict)
    for record in re.findall(r"\{ ptr[^{}@]*@[^{}]*\}", module.globals["@llvm.global.annotations"]):
        subject, *operands = symbols_in(record)
        annotation = module.annotation(operands)
        annotations[subject][annotation.name] = annotation
    symbol = next(subject for subject, found in annotations.items() if ENTRY_MARK in found)
    before, _, after = module.functions[symbol].header.partition(f" {symbol}(")
    llvm_types = re.findall(rf"(?:^|, )(.+?) %{NAME}(?=[,)](?! align))", after)
    arguments = _arguments(module, module.functions[symbol].body, llvm_types)
    return Reflection(symbol, before.split()[-1], annotations[symbol], arguments)


def _arguments(module: Module, body: str, llvm_types: list[str]) -> tuple[Argument, ...]:
    metadata = module.metadata
    attributes: dict[str, dict[str, Annotation]] = defaultdict(dict)
    for slot, operands in re.findall(rf"@llvm\.var\.annotation[\w.]*\(ptr (%{NAME})(.*)", body):
        annotation = module.annotation(symbols_in(operands))
        attributes[slot][annotation.name] = annotation
    declared = [
        (slot, metadata.node(variable))
        for slot, variable in re.findall(rf"#dbg_declare\(ptr (%{NAME}), (!\d+)", body)
    ]
    arguments = []
    for (slot, variable), llvm_type in zip(
        [each for each in declared if "arg" in each[1]], llvm_types, strict=True
    ):
        kind, _ = resolve(metadata, variable["type"])
        is_reference = kind.get("tag") == "DW_TAG_reference_type"
        target, space = variable["type"], None
        if is_reference or kind.get("tag") == "DW_TAG_pointer_type":
            number = re.match(r"ptr addrspace\((\d+)\)", llvm_type)
            target, space = kind["baseType"], _SPACES.get(number[1] if number else "", AddressSpace.THREAD)
        arguments.append(
            Argument(
                name=variable.get("name", f"argument{int(variable['arg']) - 1}"),
                location=metadata.declared_at(variable),
                llvm_type=llvm_type,
                attributes=attributes[slot],
                layout=layout_of(metadata, target),
                space=space,
                is_reference=is_reference,
                is_const=resolve(metadata, target)[1],
            )
        )
    return tuple(arguments)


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
