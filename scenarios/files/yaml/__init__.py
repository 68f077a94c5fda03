"""The one reader of the YAML files that users write: scenarios, chips and sweeps."""

from scenarios.errors import InputError, nearest
from scenarios.files.yaml.node import Node, from_python
from scenarios.files.yaml.reader import read_yaml
from scenarios.scalars import parse_choice, parse_flag, parse_number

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
