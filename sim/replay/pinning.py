"""Keeps a tuple of arrays in Numba's own form, so that a kernel takes only its address.

To unpack thirty arrays at each call would take longer than to replay a stretch.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, Generic, TypeVar, cast

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

from sim.jit import entry_kernel

_Value = TypeVar("_Value", bound=tuple[Any, ...])
Pointer = list[_Value]  # how a kernel sees it: the tuple is its item 0


class _PointerType(numba.types.CPointer):  # type: ignore[misc]
    """Python passes it as an integer."""


register_model(_PointerType)(models.PointerModel)


@unbox(_PointerType)  # type: ignore[untyped-decorator]
def _from_integer(kind: Any, address: Any, boxing: Any) -> Any:
    pointer_type = boxing.context.get_value_type(kind)
    return NativeValue(boxing.builder.inttoptr(boxing.pyapi.long_as_longlong(address), pointer_type))


@intrinsic  # type: ignore[untyped-decorator]
def moved_to(typing: Any, pointer: Any, address: Any) -> Any:
    """For kernels: a pointer of the same type, to another address."""
    return pointer(pointer, address), lambda _, builder, __, given: builder.inttoptr(given[1], given[0].type)


@entry_kernel(allocates=False)
def _store(pointer: Pointer[_Value], value: _Value) -> None:
    pointer[0] = value


def _blank(value: Any) -> Any:
    """Of the same types, but writable: Numba would compile again for the read-only arrays that Ray gives."""
    if isinstance(value, np.ndarray):
        return np.empty((0,) * value.ndim, value.dtype) if value.flags.c_contiguous else value
    return value._make(map(_blank, value)) if hasattr(value, "_make") else value


class _Layout:
    def __init__(self, value: Any) -> None:
        kind, context = numba.typeof(_blank(value)), cpu_target.target_context
        self.pointer_type = _PointerType(kind)
        self.size_bytes = context.get_abi_sizeof(context.get_data_type(kind))
        self.store = cast("Any", _store).compile((self.pointer_type, kind))


_layouts: dict[type, _Layout] = {}


class Pinned(Generic[_Value]):
    """All tuples of one class must have fields of the same types: only the first is looked at."""

    def __init__(self, value: _Value) -> None:
        if type(value) not in _layouts:
            _layouts[type(value)] = _Layout(value)
        self.layout = _layouts[type(value)]
        self._words = np.empty(-(-self.layout.size_bytes // 8), np.int64)
        self.address = self._words.ctypes.data
        self.replace(value)

    def replace(self, value: _Value) -> None:
        self.value = value
        self.layout.store(self.address, value)


def bind(kernel: Callable[..., int], *pinned: Pinned[Any]) -> Callable[..., int]:
    """The kernel takes these and then integers. They must outlive the result."""
    return partial(_compiled(kernel, *(each.layout for each in pinned)), *(each.address for each in pinned))


@cache
def _compiled(kernel: Any, *layouts: _Layout) -> Any:
    integers = [numba.int64] * (kernel.__code__.co_argcount - len(layouts))
    return kernel.compile((*(layout.pointer_type for layout in layouts), *integers))
