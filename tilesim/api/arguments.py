"""The forms in which the public functions take their arguments."""

import os
from collections.abc import Iterable, Sequence
from typing import TypeVar, cast

Location = str | os.PathLike[str]
Paths = Location | Sequence[Location]

_Name = TypeVar("_Name", bound=Location)


def listed(given: _Name | Iterable[_Name]) -> list[_Name]:
    """One name or path stands for a list of it."""
    return [cast("_Name", given)] if isinstance(given, str | os.PathLike) else list(given)
