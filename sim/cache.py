"""A disk cache keyed by content. Losing it, or any entry of it, costs only time."""

import contextlib
import fnmatch
import functools
import hashlib
import os
import pickle
import random
import re
import uuid
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import TypeVar, cast

import platformdirs

from scenarios.limits import Limit

_Value = TypeVar("_Value")
_ROOT = Path(__file__).parent.parent
_CHECKSUM_BYTES = 32
_KEY = re.compile("[0-9a-f]{64}")
_TRIMS_PER_FILLING = 16

ENGINE_FOLDERS = ("hwmodels", "scenarios", "sim")
# A chip or a scenario enters a key by value, so one of them leaves the entries of the others alone.
# So does what a capture becomes.
BUNDLED_INPUTS = (
    "hwmodels/chips/*",
    "scenarios/examples/*",
    "scenarios/validation/*",
    "scenarios/captures/*",
)
# They decide a run's range of error, which is stored but never cached.
_MEASUREMENTS = "sim/counters/*.csv"
# An import contract keeps the rest of the engine from using these.
_AFTER_TRACING = ("sim/replay/*", "sim/counters/*", "sim/store/*", "sim/sweep/*", "sim/device*")
# What an editor or the Finder leaves beside our files.
_LITTER = ("*/.*", "*/#*", "*~")


def cache_directory() -> Path:
    return Path(os.environ.get("TILESIM_CACHE_DIR") or platformdirs.user_cache_dir("tilesim"))


def digest(*parts: str | bytes | memoryview) -> str:
    """A hash in which the boundaries between the parts count."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return whole.hexdigest()


def engine_digest() -> str:
    """For what any part of the engine may decide."""
    return source_digest(*ENGINE_FOLDERS, without=(*BUNDLED_INPUTS, _MEASUREMENTS))


def tracing_digest() -> str:
    """For what is made on the way to a trace. It outlasts a change to timing."""
    return source_digest(*ENGINE_FOLDERS, without=(*BUNDLED_INPUTS, _MEASUREMENTS, *_AFTER_TRACING))


def digest_for(module: str) -> str:
    """A hash of all the code that one of the engine's modules may import."""
    is_later = re.match(_any_of(_AFTER_TRACING), module.replace(".", "/"))
    return engine_digest() if is_later else tracing_digest()


@functools.cache
def source_digest(*folders: str, without: tuple[str, ...] = ()) -> str:
    """A hash of whole folders of ours, so that an upgrade ends old entries. `without` holds glob patterns."""
    left_out = re.compile(_any_of((*without, *_LITTER)))
    files = sorted(file for folder in folders for file in _files_in(folder) if not left_out.match(file))
    return digest("\0".join(files), b"".join(map(_file_digest, files)))


def _any_of(patterns: tuple[str, ...]) -> str:
    return "|".join(map(fnmatch.translate, patterns))


@functools.cache
def _files_in(folder: str) -> list[str]:
    files = []
    with os.scandir(_ROOT / folder) as entries:
        for entry in entries:
            if entry.is_file():
                files.append(f"{folder}/{entry.name}")
            elif entry.is_dir() and entry.name != "__pycache__":
                files += _files_in(f"{folder}/{entry.name}")
    return files


@functools.cache
def _file_digest(file: str) -> bytes:
    return hashlib.sha256((_ROOT / file).read_bytes()).digest()


def is_cached(kind: str, key: str) -> bool:
    return os.access(cache_directory() / kind / key, os.R_OK)


def cached(kind: str, key: str, make: Callable[[], _Value]) -> _Value:
    """The stored value for `key`. One that is missing or damaged is made again."""
    path = cache_directory() / kind / key
    with contextlib.suppress(OSError):
        stored = memoryview(path.read_bytes())
        if hashlib.sha256(stored[_CHECKSUM_BYTES:]).digest() == stored[:_CHECKSUM_BYTES]:
            with contextlib.suppress(OSError):
                os.utime(path)
            return cast("_Value", pickle.loads(stored[_CHECKSUM_BYTES:]))
    value = make()
    # A full or read-only disk must not fail the work that has just succeeded.
    with contextlib.suppress(OSError):
        _store(path, value)
    return value


def _store(path: Path, value: object) -> None:
    pieces: list[bytes | pickle.PickleBuffer] = []  # large arrays are written from where they are
    pickle.dump(value, SimpleNamespace(write=pieces.append), pickle.HIGHEST_PROTOCOL)
    payload = [pickle.PickleBuffer(piece).raw() for piece in pieces]
    size_bytes, most_bytes = sum(map(len, payload)), Limit.CACHE_MIB.most_bytes
    if size_bytes > most_bytes:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    # Listing the folder for every small entry would be slow, and processes share no count. So chance decides.
    if random.SystemRandom().random() * most_bytes < _TRIMS_PER_FILLING * size_bytes:
        _trim(path.parent, most_bytes - size_bytes)
    checksum = hashlib.sha256()
    for piece in payload:
        checksum.update(piece)
    draft = path.with_name(f"draft-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            file.writelines((checksum.digest(), *payload))
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def _trim(folder: Path, room_bytes: int) -> None:
    """Keeps the entries that were used last."""
    entries = []
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):  # another process trims too
            if _KEY.fullmatch(path.name):
                entries.append((path.stat(), path))
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        if (room_bytes := room_bytes - status.st_size) < 0:
            path.unlink(missing_ok=True)
