"""A short way to declare the kernels' records, most of whose fields are counts and addresses."""

from typing import Any

import numpy as np

from sim.trace import record


def record_of(integers: str, reals: str = "", **others: str) -> np.dtype[Any]:
    """The first two list the fields of 64 bits."""
    return record(**dict.fromkeys(integers.split(), "i8"), **dict.fromkeys(reals.split(), "f8"), **others)
