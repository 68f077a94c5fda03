"""A user's own classes in place of the scheduler or of a memory level.

A class is hashed with all of the user's code and data that it reaches: its methods, the functions, constants
and modules that they name, and what they close over. So an edit to any of those makes new runs, whether the
class is in a file, a script or a notebook, while an edit elsewhere in the same script does not.
"""

import contextlib
import dis
import functools
import importlib.util
import inspect
import io
import pickle
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import field
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from hwmodels.gpu import REPLACEABLE_LEVELS
from hwmodels.memory.custom import MemoryLevel
from hwmodels.timing.scheduler import Scheduler
from scenarios.files.yaml import from_python
from scenarios.frozen import frozen
from sim.cache import digest
from sim.sweep.errors import SweepError

ClassSource = type | str  # a class, or "FILE.py:Class"

_OUR_PACKAGES = ("analysis", "hwmodels", "scenarios", "sim", "tilesim")
_BOOKKEEPING = {
    "__dataclass_fields__",
    "__dataclass_params__",
    "__annotations__",
    "__dict__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}


@frozen
class Custom:
    scheduler: type | None = None
    memory_levels: Mapping[str, type] = field(default_factory=dict)
    digest: str = ""
    modules: tuple[str, ...] = ()  # the user's, which workers lack

    @property
    def labels(self) -> dict[str, str]:
        """What `runs.overrides` says of the classes."""
        classes = {"scheduler": self.scheduler, **self.memory_levels}
        return {role: chosen.__name__ for role, chosen in classes.items() if chosen}


def load_custom(
    scheduler: ClassSource | None = None, memory_levels: Mapping[str, ClassSource] | None = None
) -> Custom:
    if scheduler is None and not memory_levels:
        return Custom()
    levels = {}
    for level, source in sorted((memory_levels or {}).items()):
        if level not in REPLACEABLE_LEVELS:
            raise from_python(None, "", SweepError).unknown("memory level", level, REPLACEABLE_LEVELS)
        levels[level] = _checked(source, MemoryLevel)
    chosen = None if scheduler is None else _checked(scheduler, Scheduler)
    described = io.BytesIO()
    describer = _Describer(described, [*levels.values(), *([chosen] if chosen else [])])
    try:
        describer.dump((chosen, levels))
    except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
        raise SweepError(f"the class uses something that cannot be sent to a worker: {error}") from None
    return Custom(chosen, levels, digest(described.getvalue()), tuple(sorted(describer.modules)))


def _checked(source: ClassSource, protocol: type) -> type:
    chosen = _import_class(source) if isinstance(source, str) else source
    if not isinstance(chosen, type):
        raise SweepError(f"expected a class or FILE.py:Class, not an object of type {type(chosen).__name__}")
    methods = [
        name for name, member in vars(protocol).items() if callable(member) and not name.startswith("_")
    ]
    if missing := [
        name for name in methods if getattr(chosen, name, None) in (None, getattr(protocol, name))
    ]:
        raise SweepError(f"{chosen.__name__} is not a {protocol.__name__}: it lacks {', '.join(missing)}")
    try:
        inspect.signature(chosen).bind("chip")
    except TypeError:
        raise SweepError(f"{chosen.__name__} needs an __init__(self, chip)") from None
    return chosen


def _import_class(reference: str) -> type:
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise SweepError(f"name a class as FILE.py:Class, not as '{reference}'")
    path = Path(file).absolute()
    try:
        text = path.read_bytes()
    except OSError as error:
        raise SweepError(f"cannot be read: {error.strerror}", file) from None
    module_name = f"tilesim_custom_{path.stem.replace('.', '_')}"
    spec = importlib.util.spec_from_file_location(module_name, path)
    assert spec is not None
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    # Last, so that the file can import its neighbours but they hide nothing.
    sys.path.append(str(path.parent))
    try:
        # Not through the loader: its byte code goes stale when an edit keeps a file's size and second.
        exec(compile(text, path, "exec"), vars(module))
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        raise SweepError(f"{type(error).__name__}: {error}", file, lines[-1] if lines else None) from None
    finally:
        sys.path.remove(str(path.parent))
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if name not in classes:
        raise from_python(None, file, SweepError).unknown("class", name, classes)
    return classes[name]


@functools.cache
def _library_folders() -> tuple[Path, ...]:
    folders = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    ours = (str(Path(__file__).parents[2] / package) for package in _OUR_PACKAGES)
    return tuple(Path(folder).resolve() for folder in (*folders, *ours))


def is_users_file(file: str) -> bool:
    """As opposed to one of Python's, a library's or ours, or to generated code."""
    return Path(file).is_absolute() and not any(map(Path(file).resolve().is_relative_to, _library_folders()))


def _is_users(module_name: str | None) -> bool:
    module = sys.modules.get(module_name or "")
    if module is None or module_name == "__main__":
        return True
    file = getattr(module, "__file__", None)
    return file is not None and is_users_file(str(Path(file).absolute()))


def _globals_in(code: CodeType) -> Iterator[str]:
    yield from (
        step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    )
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_in(constant)


class _Describer(pickle.Pickler):
    """Writes equal bytes for equal code and data, in any process. They are hashed, and never loaded."""

    def __init__(self, file: io.BytesIO, roots: list[type]) -> None:
        super().__init__(file, protocol=5)
        self.fast = True  # no back references, which would tell equal objects from identical ones
        self.modules: set[str] = set()
        self._root_modules = {root.__module__ for root in roots}
        self._seen: list[object] = []

    def persistent_id(self, value: Any) -> object:
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, MappingProxyType):
            return dict(value)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, functools.cached_property):
            return [value.func]
        if isinstance(value, type | FunctionType | ModuleType):
            return self._definition(value)
        if inspect.ismemberdescriptor(value):
            return value.__name__
        # staticmethod, classmethod, functools.cache and numba.njit
        return [value.__wrapped__] if callable(getattr(value, "__wrapped__", None)) else None

    def _definition(self, value: type | FunctionType | ModuleType) -> object:
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__
        if not (_is_users(module) or module in self._root_modules):
            is_wrapper = isinstance(value, FunctionType) and hasattr(value, "__wrapped__")
            return module, value.__name__, vars(value)["__wrapped__"] if is_wrapper else None
        if any(value is seen for seen in self._seen):
            return value.__name__
        self._seen.append(value)
        self.modules.add(module or "")
        if isinstance(value, FunctionType):
            named = {
                name: value.__globals__[name]
                for name in _globals_in(value.__code__)
                if name in value.__globals__
            }
            closed_over = [cell.cell_contents for cell in value.__closure__ or ()]
            return value.__code__, value.__defaults__, value.__kwdefaults__, closed_over, named
        text = ""
        with contextlib.suppress(OSError, TypeError):  # a class typed at a prompt has no file
            text = inspect.getsource(value)
        if isinstance(value, ModuleType):
            return text, {name: member for name, member in vars(value).items() if not name.startswith("__")}
        members = {name: member for name, member in vars(value).items() if name not in _BOOKKEEPING}
        return value.__name__, text, value.__bases__, members
