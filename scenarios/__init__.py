"""What runs: Metal-shaped, frozen data, its YAML reader and the bundled examples."""

from scenarios.load import example_names, load_scenario
from scenarios.model import Scenario

__all__ = ["Scenario", "example_names", "load_scenario"]
