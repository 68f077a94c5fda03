"""Marks the hardware's hot paths for Numba. Replay builds them into kernels of its own, and caches those.

Until `load_numba` is called they are only noted, so that pricing a shader does not wait for Numba to load.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., object])

# They allocate nothing, and are inlined: passing their arrays would outlast a short stretch.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "forceinline": True}

_registrations: list[Callable[[Any], object]] = []  # each takes the module `numba`


def load_numba() -> None:
    """Lets kernels call all that has been marked so far."""
    import numba.extending

    while _registrations:
        _registrations.pop()(numba)


def kernel(function: _Function) -> _Function:
    """Compiled where a kernel calls it, and plain Python elsewhere."""
    _registrations.append(lambda numba: numba.extending.register_jitable(**_OPTIONS)(function))
    return function


def compiled_as(by_type: Mapping[type, Callable[..., object]]) -> Callable[[_Function], _Function]:
    """A kernel that calls it gets the one of these that goes with its first argument, a named tuple."""

    def decorate(function: _Function) -> _Function:
        @functools.wraps(function)  # Numba goes by its signature
        def choose(first: Any, *_: Any) -> object:
            return by_type[first.instance_class]

        _registrations.append(
            lambda numba: numba.extending.overload(function, _OPTIONS, strict=False)(choose)
        )
        return function

    return decorate


def machine_code(generate: Callable[[Any, Any, Any, Any], object]) -> Callable[..., int]:
    """For a writer of LLVM's IR. Kernels call it with an array and three integers, and get an integer."""

    def register(numba: Any) -> None:
        def signature(array: Any, first: Any, second: Any, third: Any) -> Any:
            return numba.int64(array, *[numba.int64] * 3)

        numba.extending.type_callable(generate)(lambda _: signature)
        numba.extending.lower_builtin(generate, numba.types.Array, numba.types.VarArg(numba.int64))(generate)

    _registrations.append(register)
    return generate  # type: ignore[return-value]
