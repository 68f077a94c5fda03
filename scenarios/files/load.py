"""A scenario from a file, from a model, from a bundled example's name or from a mapping."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from scenarios.captures import CAPTURE_SUFFIX
from scenarios.errors import ScenarioError
from scenarios.files.bindings import has
from scenarios.files.params import read_params
from scenarios.files.shaders import read_libraries
from scenarios.files.syntax import ScenarioKeys, keys_of
from scenarios.files.values import read, to_text
from scenarios.files.yaml import Node, from_python, read_yaml
from scenarios.model.languages import SHADER_SUFFIXES
from scenarios.model.scenario import Buffer, Scenario, Texture
from scenarios.recorder import Recorder
from scenarios.scenes import expand_scenes, model_document
from scenarios.scenes.suffixes import MODEL_SUFFIXES

_EXAMPLES = Path(__file__).parents[1] / "examples"


def example_names() -> list[str]:
    return sorted(path.stem for path in _EXAMPLES.glob("*.yaml"))


def load_scenario(
    source: str | os.PathLike[str] | Mapping[str, Any],
    params: Mapping[str, object] | None = None,
    buffers: Mapping[str, ArrayLike] | None = None,
) -> Scenario:
    """Read a scenario, or raise ScenarioError.

    `params` override its defaults. Each array of `buffers` replaces the contents and the size of the
    buffer or texture of that name. Paths in a mapping are relative to the working directory.
    """
    if isinstance(source, Mapping):
        name, root, document = "scenario", Path.cwd(), from_python(source, "scenario", ScenarioError)
    else:
        path = _find(Path(source))
        name, root = path.stem, path.absolute().parent
        is_model = path.suffix.lower() in MODEL_SUFFIXES
        document = model_document(path) if is_model else read_yaml(path, ScenarioError)
    return read_scenario(document, name, root, params, buffers)


def read_scenario(
    document: Node,
    name: str,
    root: Path,
    params: Mapping[str, object] | None = None,
    buffers: Mapping[str, ArrayLike] | None = None,
) -> Scenario:
    """`name` is the default one, and paths are relative to `root`."""
    document.check_keys(keys_of(ScenarioKeys))
    scope = read_params(document["params"], _arguments(params, document, "params"))
    document, warnings = expand_scenes(document, root, scope)
    keys = document.validate(ScenarioKeys, scope)
    shaders, libraries = read_libraries(document, root, scope)
    recorder = Recorder(root, scope, document["heaps"])
    all_buffers, textures = _record_resources(recorder, document, _arguments(buffers, document, "buffers"))
    for pipeline, node in document["pipelines"].entries().items():
        recorder.pipeline(pipeline, node)
    encoded = document["indirect_command_buffers"].entries()
    all_buffers += tuple(recorder.indirect_command_buffer(*each) for each in encoded.items())
    return Scenario(
        name=keys.name or name,
        params=scope,
        shaders=shaders,
        buffers=all_buffers,
        textures=textures,
        command_buffers=recorder.command_buffers(document["command_buffers"]),
        frames=keys.frames,
        frames_in_flight=keys.frames_in_flight,
        warm_caches=keys.caches == "warm",
        warnings=(*(read(each, to_text, scope) for each in document["warnings"].items()), *warnings),
        libraries=libraries,
    )


def _record_resources(
    recorder: Recorder, document: Node, replacements: Node
) -> tuple[tuple[Buffer, ...], tuple[Texture, ...]]:
    arrays, nodes = replacements.entries(), document["textures"].entries()
    views = {name: node for name, node in nodes.items() if has(node, "view")}
    wholes = {name: node for name, node in nodes.items() if name not in views}
    declared = document["buffers"].entries()
    for name in arrays:
        if name not in declared and name not in wholes:
            raise replacements.unknown(
                "buffer or texture" if wholes else "buffer", name, [*declared, *wholes]
            )
    buffers = {name: recorder.buffer(name, node, arrays.get(name)) for name, node in declared.items()}
    structures = recorder.structures(document["acceleration_structures"], buffers)
    textures = tuple(recorder.texture(name, node, arrays.get(name)) for name, node in wholes.items())
    for name, node in views.items():
        recorder.view(name, node)
    for name, node in document["samplers"].entries().items():
        recorder.sampler(name, node)
    return (*buffers.values(), *structures), textures


def _arguments(given: Mapping[str, object] | None, document: Node, key: str) -> Node:
    """What the caller gave for a key of the document. Its errors name the file, and no line of it."""
    return from_python({key: given}, document.file, ScenarioError)[key]


def _find(path: Path) -> Path:
    if path.suffix.lower() in SHADER_SUFFIXES:
        raise ScenarioError(
            "this is a shader; give a scenario file that lists it under `shaders`, as `tilesim new` writes",
            str(path),
        )
    if path.suffix.lower() == CAPTURE_SUFFIX:
        raise ScenarioError("this is a capture; `tilesim import` writes its scenario", str(path))
    # Unlike Path's methods, these take a name that is too long as one that does not exist.
    exists, is_folder = os.path.exists(path), os.path.isdir(path)  # noqa: PTH110, PTH112
    if str(path) in example_names() and (is_folder or not exists):
        return _EXAMPLES / f"{path}.yaml"
    if exists:
        return path
    neighbours = sorted(path.parent.glob("*.y*ml")) if os.path.isdir(path.parent) else []  # noqa: PTH112
    known = [*example_names(), *map(str, neighbours)]
    raise from_python(None, "", ScenarioError).unknown("scenario file or example", str(path), known)
