"""Our inner packages have short names, which a user's own sim.py or analysis.py can hide."""

import importlib.machinery
import itertools
import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[1]
_PACKAGES = ("analysis", "hwmodels", "scenarios", "sim")


def check_packages() -> None:
    """The command line has no use for the user's modules, and goes round them. A program may need them."""
    for name in _PACKAGES:
        if (other := _hiding(name)) is None:
            continue
        if not _is_command_line():
            raise ImportError(
                f"{other} hides tilesim's own package `{name}`. Rename it, or run from another folder.",
                name=name,
            )
        sys.path.insert(0, str(_ROOT))


def _hiding(name: str) -> str | None:
    if name in sys.modules:
        origin = getattr(sys.modules[name], "__file__", None)
    else:
        spec = importlib.machinery.PathFinder.find_spec(name)
        origin = spec.origin if spec else None
    return None if origin is None or Path(origin).resolve().parent == _ROOT / name else origin


def _is_command_line() -> bool:
    if sys.argv[:1] == ["-m"]:
        return ("-m", "tilesim") in itertools.pairwise(sys.orig_argv)
    return bool(sys.argv) and Path(sys.argv[0]).name == "tilesim"
