"""Numba for the hardware's hot paths. Replay builds them into kernels of its own, and caches those."""

from collections.abc import Callable
from typing import TypeVar, cast

from numba import njit
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., object])
_OPTIONS = {"error_model": "numpy", "_nrt": False, "forceinline": True}


def kernel(function: _Function) -> _Function:
    """It allocates nothing, and is inlined: passing its arrays would outlast a short stretch."""
    return cast("_Function", njit(nogil=True, **_OPTIONS)(function))


def formula(function: _Function) -> _Function:
    """Compiled where a kernel calls it, and plain Python elsewhere."""
    return cast("_Function", register_jitable(**_OPTIONS)(function))
