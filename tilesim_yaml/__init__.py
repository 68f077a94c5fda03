"""The one reader of the YAML files that users write: scenarios, chips and sweeps."""

from tilesim_yaml.errors import InputError, nearest
from tilesim_yaml.node import Node, from_python
from tilesim_yaml.reader import read_yaml
from tilesim_yaml.scalars import parse_choice, parse_flag, parse_number

__all__ = [
    "InputError",
    "Node",
    "from_python",
    "nearest",
    "parse_choice",
    "parse_flag",
    "parse_number",
    "read_yaml",
]
