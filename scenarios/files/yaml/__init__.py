"""The one reader of the YAML files that users write: scenarios, chips and sweeps."""

from scenarios.files.yaml.node import Node, from_python
from scenarios.files.yaml.reader import read_yaml

__all__ = ["Node", "from_python", "read_yaml"]
