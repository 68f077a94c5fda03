"""A dispatch's bindings, checked against its function's parameters."""

from collections.abc import Sequence

from scenarios import model as written
from sim.compiler.signature import AddressSpace, Parameter, StructLayout
from sim.errors import BindingError
from sim.workload.arguments import Argument, BufferArgument, BytesArgument, ThreadgroupArgument
from sim.workload.buffers import PreparedBuffer
from sim.workload.layouts import SIGNIFICAND_BITS, alignment_bytes, innermost, scalar_names
from sim.workload.limits import check_inline_size
from sim.workload.literals import as_elements, lay_out_literal
from sim.workload.model import Pipeline
from tilesim_yaml.errors import UnknownNameError

_MIN_CONSTANT_ALIGNMENT_BYTES = 4  # Apple's Metal Feature Set Tables
_MOST_FIELDS_NAMED = 8


def left_out_warning(place: str, fields: Sequence[str]) -> str:
    more = len(fields) - _MOST_FIELDS_NAMED
    names = ", ".join(fields[:_MOST_FIELDS_NAMED]) + (f" and {more:,} more" if more > 0 else "")
    return f"{place}: no value is given for {names}; zero is used"


class Binder:
    def __init__(self, buffers: Sequence[PreparedBuffer]) -> None:
        self._buffers = buffers
        self._positions = {prepared.buffer.name: position for position, prepared in enumerate(buffers)}
        self._known: dict[tuple[str, str, str], Argument] = {}
        self.warnings: list[str] = []

    def arguments(self, dispatch: written.Dispatch, pipeline: Pipeline) -> tuple[Argument, ...]:
        signature, flow = pipeline.signature, pipeline.program.data_flow
        names = [parameter.name for parameter in signature.parameters]
        bindings = {binding.parameter: binding for binding in dispatch.bindings}
        for name, binding in bindings.items():
            if name not in names:
                unknown = UnknownNameError("parameter", name, names)
                raise BindingError(
                    f"{binding.place}: binding {signature.name} ({signature.location}): {unknown}"
                )
        arguments: list[Argument] = []
        for position, parameter in enumerate(signature.parameters):
            if parameter.name in bindings:
                arguments.append(self._argument(bindings[parameter.name], pipeline, position))
            elif position in flow.read or position in flow.written:
                raise BindingError(
                    f"{dispatch.place}: missing binding: {signature.name} uses {_described(parameter)}, "
                    f"but `bind` has no '{parameter.name}'"
                )
            else:
                arguments.append(None)
        return tuple(arguments)

    def _argument(self, binding: written.Binding, pipeline: Pipeline, position: int) -> Argument:
        # In a long repeat, most bindings do not change with the counter.
        key = (pipeline.label, binding.parameter, repr(binding.target))
        if key not in self._known:
            parameter = pipeline.signature.parameters[position]
            try:
                self._known[key] = self._bind(
                    binding, parameter, position in pipeline.program.data_flow.written
                )
            except ValueError as error:
                raise BindingError(f"{binding.place}: binding {_described(parameter)}: {error}") from None
        return self._known[key]

    def _bind(self, binding: written.Binding, parameter: Parameter, is_written: bool) -> Argument:
        target = binding.target
        if parameter.space is AddressSpace.THREADGROUP:
            if not isinstance(target, written.ThreadgroupMemory):
                raise ValueError("threadgroup memory takes a size, as in {threadgroup_bytes: 1024}")
            _check_holds_reference(parameter, target.size_bytes, "threadgroup_bytes gives")
            return ThreadgroupArgument(target.size_bytes)
        if isinstance(target, written.ThreadgroupMemory):
            raise ValueError("threadgroup_bytes is only for parameters in the threadgroup address space")
        if isinstance(target, written.BufferSlice):
            return self._slice(target, parameter, binding.place)
        if is_written:
            raise ValueError("the function writes to it, so it needs a buffer, not a literal")
        return self._inline(target.value, parameter, binding.place)

    def _slice(self, target: written.BufferSlice, parameter: Parameter, place: str) -> BufferArgument:
        position, offset = self._positions[target.buffer], target.offset_bytes
        prepared = self._buffers[position]
        buffer = prepared.buffer
        if offset >= buffer.size_bytes:
            raise ValueError(
                f"offset {offset:,} is outside buffer '{buffer.name}', of {buffer.size_bytes:,} bytes"
            )
        alignment = alignment_bytes(parameter.layout)
        if parameter.space is AddressSpace.CONSTANT:
            alignment = max(alignment, _MIN_CONSTANT_ALIGNMENT_BYTES)
        if offset % alignment:
            raise ValueError(
                f"offset {offset:,} is misaligned: it counts bytes, and must be a multiple of {alignment}"
            )
        after = f" after offset {offset:,}" if offset else ""
        _check_holds_reference(parameter, buffer.size_bytes - offset, f"buffer '{buffer.name}'{after} has")
        if _is_misread(prepared.holds, parameter):
            self.warnings.append(
                f"{place}: buffer '{buffer.name}' holds {buffer.type_name}, but {_described(parameter)} "
                "takes its bits as another type; nothing is converted"
            )
        return BufferArgument(position, offset)

    def _inline(self, value: written.Literal, parameter: Parameter, place: str) -> BytesArgument:
        layout = parameter.layout
        if not parameter.is_reference:
            value, layout = as_elements(value, layout)
        if layout.size_bytes == 0:
            raise ValueError("the literal makes no bytes")
        check_inline_size(parameter.name, layout.size_bytes, place)
        data, left_out = lay_out_literal(value, layout, parameter.name)
        if left_out:
            self.warnings.append(left_out_warning(place, left_out))
        return BytesArgument(data)


def _described(parameter: Parameter) -> str:
    kind = f"{parameter.space} {parameter.layout.name}{'&' if parameter.is_reference else '*'}"
    return f"'{parameter.name}' ({kind}, {parameter.location})"


def _check_holds_reference(parameter: Parameter, size_bytes: int, holder: str) -> None:
    if parameter.is_reference and size_bytes < parameter.layout.size_bytes:
        raise ValueError(f"it needs {parameter.layout.size_bytes:,} bytes, but {holder} only {size_bytes:,}")


def _is_misread(held: frozenset[str], parameter: Parameter) -> bool:
    """Metal allows it, but it is nearly always a slip. Bytes and structs are often meant to be recast."""
    if len(held) != 1 or isinstance(innermost(parameter.layout)[0], StructLayout):
        return False
    unsigned = {name.removeprefix("u") for name in held | scalar_names(parameter.layout)}
    is_slip = "long" in unsigned or not unsigned.isdisjoint(SIGNIFICAND_BITS)
    return len(unsigned) > 1 and is_slip and "char" not in unsigned
