"""A disk cache keyed by content. Losing it, or any entry of it, costs only time."""

import contextlib
import functools
import hashlib
import os
import pickle
import random
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import platformdirs

from scenarios.limits import Limit

_Value = TypeVar("_Value")
_ROOT = Path(__file__).parent.parent
_CHECKSUM_BYTES = 32
_KEY = re.compile("[0-9a-f]{64}")
_TRIMS_PER_FILLING = 16


def cache_directory() -> Path:
    return Path(os.environ.get("TILESIM_CACHE_DIR") or platformdirs.user_cache_dir("tilesim"))


def digest(*parts: str | bytes | memoryview) -> str:
    """A hash in which the boundaries between the parts count."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return whole.hexdigest()


@functools.cache
def source_digest(*places: str) -> str:
    """A hash of our own files and folders, such as `sim/compiler`, so that an upgrade ends old entries."""
    found = (path for place in places for path in (_ROOT / place, *(_ROOT / place).rglob("*")))
    files = sorted(path for path in found if path.is_file() and not _is_litter(path))
    return digest(*(part for file in files for part in (str(file.relative_to(_ROOT)), file.read_bytes())))


def _is_litter(path: Path) -> bool:
    """What Python, an editor or the Finder leaves beside our files."""
    return "__pycache__" in path.parts or path.name.startswith((".", "#")) or path.name.endswith("~")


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
        _store(path, pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    return value


def _store(path: Path, payload: bytes) -> None:
    most_bytes = Limit.CACHE_MIB.most_bytes
    if len(payload) > most_bytes:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    # Listing the folder for every small entry would be slow, and processes share no count. So chance decides.
    if random.SystemRandom().random() * most_bytes < _TRIMS_PER_FILLING * len(payload):
        _trim(path.parent, most_bytes - len(payload))
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / path.name
        with draft.open("wb") as file:
            file.write(hashlib.sha256(payload).digest())
            file.write(payload)
        draft.replace(path)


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
