"""Where Numba keeps a compiled kernel. Imported only together with Numba."""

import fcntl
import functools
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core.caching import FunctionCache, UserProvidedCacheLocator
from numba.core.runtime import _nrt_python


class ContentLocator(UserProvidedCacheLocator):  # type: ignore[misc]
    """Leaves the source's path out of an entry's name, so that equal installs share their kernels."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._cache_path = str(Path(numba.config.CACHE_DIR) / function.__module__)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Holds only machine code, so no kernel can inline one of its kernels.

    Numba's own keeps the IR too, and readies the whole compiler before it loads. Both outlast a small run.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        _name_the_allocator()
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        names, library = ir.Module(), compiled.library
        for function in library.get_defined_functions():
            stub = ir.Function(names, ir.FunctionType(ir.VoidType(), []), function.name)
            ir.IRBuilder(stub.append_basic_block()).unreachable()
        library._shared_module = binding.parse_assembly(str(names))
        super().save_overload(signature, compiled)


@functools.cache
def _name_the_allocator() -> None:
    """Each kernel has its own copy of the rest of Numba's runtime."""
    for name, address in _nrt_python.c_helpers.items():
        binding.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


def cache_in(folder: Path, kernel: Any) -> None:
    """For a kernel that is not compiled yet. Without a writable folder, it has no cache."""
    if not _is_writable(folder):
        return
    users_own = numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_DIR = str(folder)
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{ContentLocator.__name__}"
    try:
        kernel._cache = _QuickCache(kernel.__wrapped__)
    finally:
        numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES = users_own


@contextmanager
def guarded(folder: Path, function: Callable[..., Any]) -> Iterator[None]:
    """To surround the compiling or loading of a kernel.

    One process compiles it, and those that waited load it. Numba would run damaged machine code, so files
    that are not as they were left are deleted first.
    """
    name = f"{function.__module__}.{function.__name__}"
    checksum = folder / f"{name}.crc32"

    def files() -> dict[Path, int]:
        """With the number that a file changes when Numba writes it again."""
        found = (folder / function.__module__).glob(f"*.{function.__name__}-*.nb[ci]")
        return {file: file.stat().st_ino for file in sorted(found)}

    before = None
    with ExitStack() as held:
        with suppress(OSError):
            fcntl.flock(lock := held.enter_context((folder / f"{name}.lock").open("a")), fcntl.LOCK_EX)
            held.callback(fcntl.flock, lock, fcntl.LOCK_UN)  # which a forked child would otherwise keep
            found = files()
            if checksum.exists() and checksum.read_bytes() == _checksum_of(found):
                before = found
            else:
                for file in found:
                    file.unlink()
        yield
        with suppress(OSError):
            if (after := files()) != before:
                checksum.write_bytes(_checksum_of(after))


def _checksum_of(files: Iterable[Path]) -> bytes:
    return b" ".join(b"%08x" % zlib.crc32(file.read_bytes()) for file in files)


@functools.cache
def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "writable").touch()
    except OSError:
        return False
    return True
