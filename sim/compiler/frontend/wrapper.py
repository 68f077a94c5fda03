"""Decides who supplies each parameter of a kernel, and writes the function that calls it with them.

The wrapper keeps the bound addresses as its own parameters while LLVM optimises, because only a parameter can
say that it is `dereferenceable`, which lets loads from a `constant` struct move out of loops and branches.
"""

import itertools
import re
from dataclasses import replace

from sim.compiler.frontend.diagnostics import SourceError, suggestion
from sim.compiler.frontend.reflection import Argument, Reflection
from sim.compiler.frontend.rewrite import Entry
from sim.compiler.opcodes import ThreadInput
from sim.compiler.signature import AddressSpace, ArrayLayout, OpaqueLayout, Parameter, Signature

WRAPPER = "@__ts_entry"

_INPUTS = {member.name.lower(): member for member in ThreadInput} | {
    "thread_execution_width": ThreadInput.THREADS_PER_SIMDGROUP
}
_INDEX_ATTRIBUTES = {
    AddressSpace.DEVICE: "buffer",
    AddressSpace.CONSTANT: "buffer",
    AddressSpace.THREADGROUP: "threadgroup",
}
_THREAD_INPUT = "declare i32 @__ts_thread_input(i32, i32) nounwind willreturn speculatable memory(none)"


def wrap_kernel(entry: Entry, reflection: Reflection) -> tuple[Signature, str]:
    """The signature, and the wrapper's IR."""
    if reflection.return_type != "void":
        raise SourceError.at(entry.location, f"kernel '{entry.name}' must return void")
    bound: list[Argument] = []
    body: list[str] = []
    passed = []
    for position, argument in enumerate(reflection.arguments):
        llvm_type = argument.llvm_type
        if not _is_enabled(argument):
            llvm_type = re.sub(r" (noundef|nonnull|dereferenceable\w*\(\d+\))", "", llvm_type)
            value = (
                _allocate(argument, f"%absent{position}", body) if "byval" in llvm_type else "zeroinitializer"
            )
        elif names := _INPUTS.keys() & argument.attributes:
            value = _read_input(argument, _INPUTS[min(names)], f"%input{position}", body)
        else:
            _check_bindable(argument)
            value = f"%bound{len(bound)}"
            bound.append(argument)
        passed.append(f"{llvm_type} {value}")
    declared = ", ".join(f"{argument.llvm_type} %bound{index}" for index, argument in enumerate(bound))
    lines = (
        f'define void {WRAPPER}({declared}) convergent nounwind "no-builtins" "no-jump-tables"="true" {{',
        "start:",
        *body,
        f"call void {reflection.symbol}({', '.join(passed)})",
        "ret void",
        "}",
    )
    limit = reflection.attributes.get("max_total_threads_per_threadgroup")
    most_threads = limit.value if limit and limit.value and limit.value > 0 else None
    signature = Signature(entry.name, entry.stage, _number(bound, entry), entry.location, most_threads)
    return signature, "\n".join((*lines, _THREAD_INPUT, ""))


def _is_enabled(argument: Argument) -> bool:
    for attribute in argument.attributes.values():
        if attribute.value is not None and attribute.value < 0:
            message = f"'{argument.name}' depends on '{attribute.argument}', which was given no value"
            raise SourceError.at(argument.location, message)
    condition = argument.attributes.get("function_constant")
    return condition is None or bool(condition.value)


def _check_bindable(argument: Argument) -> None:
    name, kind = argument.name, argument.layout.name
    if argument.space in _INDEX_ATTRIBUTES:
        unknown = argument.attributes.keys() - {_INDEX_ATTRIBUTES[argument.space], "function_constant"}
        if not unknown - {"raster_order_group"}:
            return
        message = f"[[{min(unknown)}]] does not apply to the {argument.space} parameter '{name}'"
    elif re.match(r"(array<(metal::)?)?(texture|depth)", kind):
        message = f"parameter '{name}' is a texture, and textures are not supported"
    elif isinstance(argument.layout, OpaqueLayout) or "stage_in" in argument.attributes:
        feature = "[[stage_in]]" if "stage_in" in argument.attributes else f"of type {kind}"
        message = f"parameter '{name}' is {feature}, which is not supported"
    elif unknown := argument.attributes.keys() - {"buffer", "threadgroup", "function_constant"}:
        message = f"[[{min(unknown)}]] is not an input of a kernel{suggestion(min(unknown), _INPUTS)}"
    else:
        message = (
            f"parameter '{name}' must be a device, constant or threadgroup pointer or reference, "
            "or a built-in input such as [[thread_position_in_grid]]"
        )
    raise SourceError.at(argument.location, message)


def _number(bound: list[Argument], entry: Entry) -> tuple[Parameter, ...]:
    """A parameter without an index takes the first that is free."""
    taken: dict[tuple[str, int], str] = {}
    parameters = {}
    tables = [_INDEX_ATTRIBUTES[argument.space] for argument in bound if argument.space]
    for position in sorted(range(len(bound)), key=lambda each: tables[each] not in bound[each].attributes):
        argument, table = bound[position], tables[position]
        index = argument.attributes[table].value if table in argument.attributes else None
        if index is None:
            index = next(free for free in itertools.count() if (table, free) not in taken)
        if (table, index) in taken:
            message = f"'{taken[table, index]}' and '{argument.name}' are both [[{table}({index})]]"
            raise SourceError.at(argument.location, message)
        taken[table, index] = argument.name
        assert argument.space is not None
        location = replace(argument.location, function=entry.name)
        parameters[position] = Parameter(
            argument.name,
            argument.space,
            index,
            argument.layout,
            argument.is_reference,
            argument.is_const,
            location,
        )
    return tuple(parameters[position] for position in range(len(bound)))


def _allocate(argument: Argument, name: str, body: list[str]) -> str:
    body.append(f"{name} = alloca [{argument.layout.size_bytes} x i8], align 16")
    return name


def _read_input(argument: Argument, source: ThreadInput, name: str, body: list[str]) -> str:
    layout = argument.layout
    element, count = (layout.element, layout.count) if isinstance(layout, ArrayLayout) else (layout, 1)
    most = 3 if source <= ThreadInput.GRID_SIZE else 1
    if argument.space or element.name not in ("uint", "ushort", "int", "short") or count > most:
        allowed = "uint or ushort" + ", or a vector of two or three" * (most > 1)
        message = f"[[{source.name.lower()}]] must be {allowed}, but '{argument.name}' is {layout.name}"
        raise SourceError.at(argument.location, message)
    if count > 1:
        _allocate(argument, name, body)
    for component in range(count):
        value = f"{name}.{component}"
        body.append(f"{value} = call i32 @__ts_thread_input(i32 {source.value}, i32 {component})")
        if element.size_bytes == 2:
            body.append(f"{value}.short = trunc i32 {value} to i16")
            value += ".short"
        if count > 1:
            body.append(f"{value}.slot = getelementptr i8, ptr {name}, i64 {component * element.size_bytes}")
            body.append(f"store i{8 * element.size_bytes} {value}, ptr {value}.slot")
    return name if count > 1 else value
