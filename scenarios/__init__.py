"""What runs: Metal-shaped, frozen data, its YAML reader and the bundled examples."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scenarios.files.load import example_names, load_scenario
    from scenarios.model.scenario import Scenario

__all__ = ["Scenario", "example_names", "load_scenario"]


def __getattr__(name: str) -> Any:
    """The readers are slow to import, and the compiler needs only Metal's enumerations."""
    if name not in __all__:
        raise AttributeError(f"module 'scenarios' has no attribute {name!r}")
    return getattr(
        importlib.import_module("scenarios.model.scenario" if name == "Scenario" else "scenarios.files.load"),
        name,
    )
