"""Errors that say where in a file a mistake is, and what may have been meant."""

import difflib
import unicodedata
from collections.abc import Iterable

from tilesim.errors import InputError

_MOST_NAMES_LISTED = 16


class ScenarioError(InputError):
    """A mistake in a scenario, in a parameter given to it, or in a file that it names."""


class ChipError(InputError):
    """An unknown chip, or a mistake in a chip file or in an override of one of its fields."""


class UnknownNameError(ValueError):
    """A name that is not among the valid ones, found where its place in the file is not known."""

    def __init__(self, kind: str, name: str, valid: Iterable[str]) -> None:
        names = list(valid)
        self.nearest = nearest(name, names)
        if self.nearest is not None:
            advice = f"did you mean '{self.nearest}'?"
            if unicodedata.normalize("NFKC", name) == unicodedata.normalize("NFKC", self.nearest):
                advice += " They look alike, but an accent or a space is encoded in another way"
        elif names:
            more = ", ..." if len(names) > _MOST_NAMES_LISTED else ""
            advice = f"expected one of: {', '.join(names[:_MOST_NAMES_LISTED])}{more}"
        else:
            advice = "there are none"
        super().__init__(f"unknown {kind} '{name}'; {advice}")


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that is most like `name`, if any is close."""
    by_folded = {candidate.casefold(): candidate for candidate in valid}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None
