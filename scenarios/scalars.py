"""Numbers, flags and choices as people write them. Each parser raises ValueError."""

import contextlib
import functools
import math
import re
from collections.abc import Sequence

from scenarios.errors import UnknownNameError

_FLAGS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}
_LEADING_ZERO = re.compile(r"[+-]?0[\d_]+")
_WHOLE_WITH_EXPONENT = re.compile(r"([+-]?\d+)[eE]\+?(\d\d?)")
_YAML_NON_FINITE = re.compile(r"([+-]?)\.(inf|nan)", re.IGNORECASE)


def parse_number(text: str) -> int | float:
    """`16`, `1_000`, `0x10` and `1e6` are integers; `2.0`, `1e-3` and `.inf` are not."""
    text = text.strip()
    if _LEADING_ZERO.fullmatch(text):
        # This also catches `[1,024]`, which YAML reads as two numbers.
        raise ValueError(f"'{text}' is ambiguous: write numbers with no leading zero and no commas")
    with contextlib.suppress(ValueError):
        return int(text, 0)
    if whole := _WHOLE_WITH_EXPONENT.fullmatch(text):
        return int(int(whole[1]) * 10 ** int(whole[2]))
    if special := _YAML_NON_FINITE.fullmatch(text):
        return float(special[1] + special[2])
    try:
        number = float(text)
    except ValueError:
        advice = (
            "; write a decimal point, and no commas" if re.fullmatch(r"[+-]?[\d.]+,[\d,.]+", text) else ""
        )
        raise ValueError(f"expected a number, not '{text}'{advice}") from None
    if math.isinf(number) and "inf" not in text.lower():
        raise ValueError(f"'{text}' is too large")
    return number


def parse_flag(text: str) -> bool:
    try:
        return _FLAGS[text.strip().lower()]
    except KeyError:
        raise ValueError(f"expected true or false, not '{text}'") from None


def parse_choice(text: str, choices: Sequence[str], metal_prefix: str = "") -> str:
    """Letter case and separators do not matter, and the name of Metal's enumeration may come first.

    Where Metal has several enumerations for one choice, `metal_prefix` has a `|` between their names.
    """
    wanted = _fold(text)
    for prefix in _fold(metal_prefix).split("|"):
        wanted = wanted.removeprefix(prefix).removeprefix(prefix.removeprefix("mtl"))
    for choice in choices:
        if _fold(choice) == wanted:
            return choice
    raise UnknownNameError("value", text, choices)


@functools.lru_cache(maxsize=4096)
def _fold(name: str) -> str:
    return re.sub(r"[\s_.:-]", "", name).casefold()


def comparable(value: object) -> object:
    """`16`, `"16"` and `16.0` are one value, and so are `LRU` and `lru`."""
    if not isinstance(value, str):
        return value
    for parse in (parse_number, parse_flag):
        with contextlib.suppress(ValueError):
            return parse(value)
    return value.casefold()
