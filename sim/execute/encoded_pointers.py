"""The pointers that kernels leave in indirect command buffers.

A pointer names a parameter of its own dispatch, and so means nothing to later work. When that dispatch ends,
each becomes the number of a *target*, which lasts, and an offset in it.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from scenarios.frozen import frozen
from scenarios.model.encoded import commands_in
from sim.compiler.frontend.resources import is_command_buffer
from sim.compiler.program import REGION_SHIFT, region_pointer
from sim.compiler.signature import AddressSpace, Parameter, TextureKind
from sim.execute.machine.memory import Memory
from sim.workload.argument_buffers import HANDLE_BYTES, encode_handles
from sim.workload.arguments import Argument, BufferArgument, BytesArgument
from sim.workload.model import Dispatch

_LASTING, _TARGET_SHIFT = 1 << 63, 40
_ORIGIN = 1 << _TARGET_SHIFT - 1  # an offset may be negative
_NULL, _FOREIGN = 0, 1


@frozen
class _Target:
    argument: Argument
    texture: TextureKind | None = None
    handles: tuple[tuple[int, int], ...] = ()  # of an argument buffer: offsets, in order, and their targets

    def handles_in(self, start_bytes: int, size_bytes: int) -> dict[int, int]:
        first, end = (bisect_left(self.handles, (edge,)) for edge in (start_bytes, start_bytes + size_bytes))
        return {offset - start_bytes: target for offset, target in self.handles[first:end]}


class Pointers:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._targets = [_Target(None), _Target(None)]
        self._numbers = {_Target(None): _NULL}

    def settle(self, dispatch: Dispatch) -> None:
        """Those that it has written."""
        pipeline = self._memory.inventory.pipelines[dispatch.pipeline]
        parameters = pipeline.signature.parameters
        for position in pipeline.program.data_flow.written:
            argument = dispatch.arguments[position]
            if isinstance(argument, BufferArgument) and is_command_buffer(parameters[position].layout):
                commands = commands_in(self._memory.buffer(argument.buffer))
                for words in (commands["indices"], commands["slots"]):
                    if (is_new := words.view("<i8") > 0).any():
                        words[is_new] = self._lasting(words[is_new], parameters, dispatch.arguments)

    def argument(self, pointer: int) -> Argument:
        """Raises ValueError, as does `arguments`."""
        return self._at(*self._split(pointer))

    def arguments(
        self,
        parameters: Sequence[Parameter],
        inherited: Sequence[Argument],
        pointers: Mapping[int, int],
    ) -> tuple[Argument, ...]:
        """`pointers` are by position. One to an argument buffer brings what that holds."""
        arguments, opened = list(inherited), dict[int, tuple[bytes, dict[int, int]]]()
        for position, parameter in enumerate(parameters):
            if position in pointers:
                number, offset_bytes = self._split(pointers[position])
            elif parameter.held_at and parameter.held_at[0] in opened:
                (data, handles), start = opened[parameter.held_at[0]], parameter.held_at[1]
                if parameter.space is AddressSpace.SAMPLER:
                    arguments[position] = BytesArgument(data[start : start + HANDLE_BYTES]) if data else None
                    continue
                number, offset_bytes = handles.pop(start, _NULL), 0
            else:
                continue
            try:
                argument, target = self._at(number, offset_bytes), self._targets[number]
                if argument and target.texture != parameter.texture:
                    raise ValueError("was given to the encoding kernel as another type")
                if parameter.is_argument_buffer:
                    data = _one_struct(argument, parameter)
                    opened[position] = data, target.handles_in(offset_bytes, len(data))
                    argument = argument and BytesArgument(data)
            except ValueError as error:
                raise ValueError(f"'{parameter.name}' ({parameter.location}) {error}") from None
            arguments[position] = argument
        for position, (_, handles) in opened.items():
            if handles:
                raise ValueError(
                    f"'{parameters[position].name}' has an array of more than 16 handles, or others than the "
                    "encoding kernel's type has; give it to the `bind` of the `execute`"
                )
        return tuple(encode_handles(parameters, arguments) if opened else arguments)

    def _lasting(
        self, words: NDArray[np.uint64], parameters: Sequence[Parameter], arguments: Sequence[Argument]
    ) -> NDArray[np.uint64]:
        held = defaultdict(list)
        for position, parameter in enumerate(parameters):
            if parameter.held_at and parameter.space is not AddressSpace.SAMPLER:
                held[parameter.held_at[0]].append((parameter.held_at[1], position))

        def number_of(position: int) -> int:
            if position < 0 or (position < len(arguments) and arguments[position] is None):
                return _NULL
            if position >= len(arguments) or parameters[position].space is AddressSpace.THREADGROUP:
                return _FOREIGN
            handles = ((offset, number_of(inner)) for offset, inner in sorted(held[position]))
            target = _Target(
                arguments[position], parameters[position].texture, tuple(h for h in handles if h[1] != _NULL)
            )
            if target not in self._numbers:
                self._numbers[target] = len(self._targets)
                self._targets.append(target)
            return self._numbers[target]

        regions, which = np.unique(words >> REGION_SHIFT, return_inverse=True)
        numbers = np.array([number_of(region - 1) for region in regions.tolist()], np.uint64)[which]
        offsets = words.astype(np.int64) % (1 << REGION_SHIFT) - region_pointer(0)
        placed = (offsets.clip(-_ORIGIN, _ORIGIN - 1) + _ORIGIN).astype(np.uint64)
        return np.asarray(numbers << _TARGET_SHIFT | placed | np.uint64(_LASTING))

    def _split(self, pointer: int) -> tuple[int, int]:
        number, placed = divmod(pointer ^ _LASTING if pointer else 0, 1 << _TARGET_SHIFT)
        return number if number < len(self._targets) else _FOREIGN, placed - _ORIGIN

    def _at(self, number: int, offset_bytes: int) -> Argument:
        if number == _FOREIGN:
            raise ValueError("points to nothing that was bound to the encoding kernel")
        argument = self._targets[number].argument
        if isinstance(argument, BufferArgument):
            try:
                buffer = self._memory.inventory.buffers[argument.buffer]
            except KeyError:
                raise ValueError("points to a buffer that has been freed") from None
            offset_bytes += argument.offset_bytes
            _check_inside(offset_bytes, buffer.size_bytes, f"buffer '{buffer.name}'")
            return BufferArgument(argument.buffer, offset_bytes)
        if isinstance(argument, BytesArgument):
            _check_inside(offset_bytes, len(argument.data), "a literal")
            return BytesArgument(argument.data[offset_bytes:])
        return argument


def _check_inside(offset_bytes: int, size_bytes: int, holder: str) -> None:
    if not 0 <= offset_bytes < size_bytes:
        raise ValueError(f"points to offset {offset_bytes:,} of {holder}, which has {size_bytes:,} bytes")


def _one_struct(argument: Argument, parameter: Parameter) -> bytes:
    """The function was compiled for the handles of no more, so reading further must be a fault."""
    if argument is None:
        return b""
    if not isinstance(argument, BytesArgument) or len(argument.data) < parameter.layout.size_bytes:
        raise ValueError("is an argument buffer, and must point into one of the encoding kernel's")
    return argument.data[: parameter.layout.size_bytes]
