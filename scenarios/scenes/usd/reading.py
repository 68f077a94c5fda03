"""What the readers of one stage share."""

import contextlib
import textwrap
from collections.abc import Iterator
from dataclasses import field
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Tf

from scenarios.frozen import frozen
from scenarios.scenes.transforms import Floats


@frozen
class Reading:
    path: Path
    time: Any  # a Usd.TimeCode
    not_applied: dict[str, None] = field(default_factory=dict)


@contextlib.contextmanager
def naming(what: object) -> Iterator[None]:
    """Say where a fault is. An attribute may have any type, which shows as one of Python's own errors."""
    try:
        yield
    except Tf.ErrorException as error:
        # It quotes the faulty line, which may be a whole mesh.
        raise ValueError(f"{what}: {textwrap.shorten(error.args[0].commentary, 400)}") from None
    except ValueError as error:
        raise ValueError(f"{what}: {error}") from None
    except (TypeError, AttributeError, LookupError, ArithmeticError) as error:
        raise ValueError(f"{what}: a value is missing or of the wrong type ({error})") from None


def matrices(given: Any) -> Floats:
    """One or several. USD's multiply rows, and ours columns."""
    return np.array(given, float).swapaxes(-1, -2)
