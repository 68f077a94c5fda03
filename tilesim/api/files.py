"""The files that a user asks for by name: dumps, exports, heat maps, reports and chips."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from sim.store.folder import replacing
from tilesim.errors import InputError, StoreError


def check_replaceable(path: Path) -> None:
    # Path's own tests raise where a name is too long or a folder is closed to us.
    if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113
        raise InputError(f"{path} is not a file")


@contextlib.contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. A link is followed, and stays a link."""
    check_replaceable(path)
    try:
        with replacing(Path(os.path.realpath(path))) as file:
            yield file
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror or error}") from None
