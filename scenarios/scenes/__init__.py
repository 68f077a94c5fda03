from pathlib import Path

from scenarios.errors import ScenarioError
from scenarios.files.expressions import Scope
from scenarios.files.yaml import Node, from_python, read_yaml

_VIEWER = Path(__file__).parent / "viewer.yaml"


def model_document(path: Path) -> Node:
    """The scenario that draws a model with the bundled shaders. Its root is the model's folder."""
    files = {"shaders": _VIEWER.with_suffix(".metal"), "scenes": {"model": {"file": Path(path.name)}}}
    return from_python(read_yaml(_VIEWER, ScenarioError).value | files, str(path), ScenarioError)


def expand_scenes(document: Node, root: Path, scope: Scope) -> tuple[Node, tuple[str, ...]]:
    """The plain document, and warnings about its models."""
    if all(document[key].value is None for key in ("scenes", "cameras", "acceleration_structures")):
        return document, ()
    from scenarios.scenes.expand import Expansion  # which most scenarios need not wait for

    expansion = Expansion(document, root, scope)
    return expansion.document(), expansion.warnings()
