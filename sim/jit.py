"""Numba, set up so that its cache never goes stale and needs no writable install.

Numba keys a cached function on its own file alone, so it would miss an edit to a callee. We key the cache's
folder on all the code that the kernel's module may import.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from sim.cache import cache_directory, digest_for

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel_cache(module: str) -> Path:
    return cache_directory() / "numba" / digest_for(module)[:24]


def entry_kernel(*, allocates: bool = True) -> Callable[[_Function], _Function]:
    """For a function that only Python calls. It is compiled on first use and cached.

    One that allocates nothing is called faster, since its arrays' references are not counted.
    """

    def decorate(function: _Function) -> _Function:
        import numba

        from sim.kernel_cache import cache_in, guarded

        kernel = numba.njit(error_model="numpy", nogil=True, _nrt=allocates)(function)
        if kernel is not function:  # NUMBA_DISABLE_JIT leaves it as it is
            cache_in(kernel_cache(function.__module__), kernel)
            kernel.compile = guarded(kernel_cache(function.__module__), function)(kernel.compile)
            kernel.get_call_template = _refuse_call
        return cast("_Function", kernel)

    return decorate


def _refuse_call(*_: object) -> None:
    raise TypeError("a kernel cannot call an entry kernel, whose cache has no IR to inline")


def separate_kernel(*records: Any) -> Callable[[_Function], _Function]:
    """For a large function, which Numba would otherwise compile again as part of each function above it.

    It is compiled or loaded when it is defined. It takes records of these types and then integers, and gives
    an integer or nothing.
    """

    def decorate(function: _Function) -> _Function:
        import numba
        from llvmlite.binding import add_symbol
        from numba.core.ccallback import CFunc

        from sim.kernel_cache import cache_in, guarded

        integers = [numba.int64] * (function.__code__.co_argcount - len(records))
        result = numba.none if function.__annotations__["return"] is None else numba.int64
        arguments = (*map(numba.from_dtype, records), *integers)
        kernel = CFunc(function, (arguments, result), {}, {"error_model": "numpy"})
        cache_in(kernel_cache(function.__module__), kernel)
        with guarded(kernel_cache(function.__module__), function):
            kernel.compile()
        symbol = f"{function.__module__}.{function.__name__}"
        # Numba keeps the machine code for as long as the process lasts.
        add_symbol(symbol, kernel.address)
        return cast("_Function", numba.types.ExternalFunction(symbol, result(*arguments)))

    return decorate


def symbol_of(kernel: Any) -> str:
    """The name by which machine code calls a separate kernel."""
    return str(kernel.symbol)


def address_of(kernel: Any) -> int:
    """Of a separate kernel. Kernels that call it by this need not wait for it to compile."""
    from llvmlite.binding import address_of_symbol

    return int(address_of_symbol(symbol_of(kernel)))


def inner_kernel(function: _Function) -> _Function:
    """For a function that only kernels call. It cannot allocate, and so counts no references."""
    return _inner(function, forceinline=False)


def inlined_kernel(function: _Function) -> _Function:
    """An inner kernel on a hot path."""
    return _inner(function, forceinline=True)


def _inner(function: _Function, forceinline: bool) -> _Function:
    import numba

    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}
    kernel = numba.njit(forceinline=forceinline, **options)(function)
    # Numba would compile it again for each constant that is passed to it.
    resolve = kernel.get_call_template
    kernel.get_call_template = lambda kinds, named: resolve([*map(numba.types.unliteral, kinds)], named)
    return cast("_Function", kernel)
