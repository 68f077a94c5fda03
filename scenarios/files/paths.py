"""Paths and text as users give them."""

import json
import os
from pathlib import Path


def user_path(given: str | os.PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` would fail on a name such as `~old.metal`."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


def decoded(data: bytes, errors: str = "replace") -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark."""
    return data.decode(json.detect_encoding(data), errors)
