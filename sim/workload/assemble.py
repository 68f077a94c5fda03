"""From a scenario to its workload."""

from scenarios.limits import Limit
from scenarios.model import scenario as written
from sim.cache import digest, tracing_digest
from sim.compiler.frontend import Library
from sim.errors import MetalLimitError
from sim.workload.assembler import Assembler, library_of
from sim.workload.compile_ahead import compiling_ahead
from sim.workload.model import Workload
from sim.workload.rays import prepare_buffers_and_structures, stale_structure_warnings
from sim.workload.texture_table import texture_identity


def assemble(scenario: written.Scenario, libraries: dict[str, Library]) -> Workload:
    assembler = Assembler(first_texture=len(scenario.buffers))
    for texture in scenario.textures:
        assembler.add_texture(texture)
    own = {"": scenario.shaders} if scenario.shaders.files else {}
    for name, shaders in (own | dict(scenario.libraries)).items():
        if repr(shaders) not in libraries:
            libraries[repr(shaders)] = library_of(shaders)
        assembler.functions.libraries[name] = libraries[repr(shaders)]
    with compiling_ahead(scenario, assembler.functions):
        return _bound(scenario, assembler)


def _bound(scenario: written.Scenario, assembler: Assembler) -> Workload:
    prepared = prepare_buffers_and_structures(scenario.buffers, assembler.functions.layout_of)
    for source, each in zip(scenario.buffers, prepared, strict=True):
        assembler.add_buffer(source, each)
    steps = sum(len(each.steps) for each in scenario.command_buffers)
    if steps * scenario.frames > Limit.ENCODERS.most:
        raise MetalLimitError(
            f"{scenario.name}: {scenario.frames:,} frames of {steps:,} encoders are "
            f"more than {Limit.ENCODERS}"
        )
    work = assembler.bind(scenario.command_buffers, scenario.frames, scenario.frames_in_flight, is_all=True)
    buffers, compiled = tuple(each.buffer for each in prepared), assembler.functions.libraries
    stale = stale_structure_warnings(scenario.buffers, buffers, work.changing)
    return Workload(
        digest=digest(
            tracing_digest(),  # of the code that turns the recipes into bytes
            repr([(name, library.digest) for name, library in compiled.items()]),
            repr([pipeline.label for pipeline in assembler.pipelines]),
            repr((scenario.frames, scenario.frames_in_flight, scenario.warm_caches)),
            repr([buffer.allocation for buffer in scenario.buffers]),
            work.digest,
            *map(texture_identity, scenario.textures),
            *(each.digest for each in prepared),
        ),
        buffers=buffers,
        textures=tuple(assembler.textures.values()),
        pipelines=tuple(assembler.pipelines),
        command_buffers=work.command_buffers,
        frames=scenario.frames,
        schedule=work.schedule,
        warm_caches=scenario.warm_caches,
        sources={file: text for library in compiled.values() for file, text in library.sources.items()},
        warnings=tuple(dict.fromkeys([*scenario.warnings, *stale, *assembler.take_warnings()])),
    )
