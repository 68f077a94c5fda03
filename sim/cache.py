"""A disk cache keyed by content. Losing it, or any entry of it, costs only time."""

import contextlib
import functools
import hashlib
import os
import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import platformdirs

_Value = TypeVar("_Value")
_ROOT = Path(__file__).parent.parent
_CHECKSUM_BYTES = 32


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
    files = sorted(path for path in found if path.is_file() and "__pycache__" not in path.parts)
    return digest(*(part for file in files for part in (str(file.relative_to(_ROOT)), file.read_bytes())))


def cached(kind: str, key: str, make: Callable[[], _Value]) -> _Value:
    """The stored value for `key`. One that is missing or damaged is made again."""
    path = cache_directory() / kind / key
    with contextlib.suppress(OSError):
        stored = memoryview(path.read_bytes())
        if hashlib.sha256(stored[_CHECKSUM_BYTES:]).digest() == stored[:_CHECKSUM_BYTES]:
            return cast("_Value", pickle.loads(stored[_CHECKSUM_BYTES:]))
    value = make()
    # A full or read-only disk must not fail the work that has just succeeded.
    with contextlib.suppress(OSError):
        _store(path, pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    return value


def _store(path: Path, payload: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / path.name
        with draft.open("wb") as file:
            file.write(hashlib.sha256(payload).digest())
            file.write(payload)
        draft.replace(path)
