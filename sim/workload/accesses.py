"""What each stage of an encoder reads and writes in memory."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from scenarios.frozen import frozen
from scenarios.model.metal import LoadAction
from sim.workload import passes
from sim.workload.arguments import Argument, BufferArgument, Execution
from sim.workload.attachments import STORES, by_role
from sim.workload.model import ComputePass, Dispatch, Encoder, Inventory, Pipeline, Workload
from sim.workload.schedule import Access
from sim.workload.textures import TextureView

_Command = TypeVar("_Command")
_Use = tuple[Argument, bool]  # and whether it is a write


@frozen
class Footprint:
    stages: tuple[tuple[Access, ...], ...]  # a render pass has two: vertex and fragment
    reads: frozenset[int]
    writes: frozenset[int]
    overwrites: frozenset[int]


def shader_accesses(
    pipeline: Pipeline, arguments: Sequence[Argument]
) -> Iterator[tuple[int, BufferArgument | TextureView, bool]]:
    """The position of the parameter, its resource, and whether the access is a write."""
    flow = pipeline.program.data_flow
    for position, (parameter, argument) in enumerate(
        zip(pipeline.signature.parameters, arguments, strict=True)
    ):
        if isinstance(argument, BufferArgument | TextureView):
            is_write_only = parameter.texture is not None and parameter.texture.access == "write"
            if position in flow.read and not is_write_only:
                yield position, argument, False
            if position in flow.written:
                yield position, argument, True


def measured_textures(workload: Workload) -> set[int]:
    """The resource numbers of the textures that a shader asks for their size, which is no access."""
    flows = [pipeline.program.data_flow for pipeline in workload.pipelines]
    if not any(flow.measured for flow in flows):
        return set()
    return {
        len(workload.buffers) + argument.texture
        for buffer in workload.command_buffers
        for encoder in buffer.encoders
        for pipeline, arguments in _calls(encoder)
        for position in flows[pipeline].measured
        if isinstance(argument := arguments[position], TextureView)
    }


def pipelines_of(encoder: Encoder) -> Iterator[int]:
    return (pipeline for pipeline, _ in _calls(encoder))


def _calls(encoder: Encoder) -> Iterator[tuple[int, Sequence[Argument]]]:
    if isinstance(encoder, ComputePass):
        yield from ((each.pipeline, each.arguments) for each in _distinct(encoder.dispatches))
    elif isinstance(encoder, passes.RenderPass):
        for draw in _distinct(encoder.draws):
            yield from draw.geometry_functions
            if draw.fragment is not None:
                yield draw.fragment, draw.fragment_arguments


class Footprints:
    def __init__(self, inventory: Inventory) -> None:
        self._first_texture = inventory.first_texture
        self._textures = inventory.textures
        self._pipelines = inventory.pipelines

    def of_encoder(self, encoder: Encoder) -> Footprint:
        replaced: Iterable[int] = ()
        stages: list[Iterable[_Use]]
        if isinstance(encoder, passes.RenderPass):
            draws = _distinct(encoder.draws)
            stages = [self._vertex_stage(draws), self._fragment_stage(encoder, draws)]
            replaced = self._replaced(encoder)
        elif isinstance(encoder, ComputePass):
            stages = [(use for each in _distinct(encoder.dispatches) for use in self._dispatch(each))]
        elif isinstance(encoder, passes.BlitPass):
            stages = [(use for command in encoder.commands for use in self._blit(command))]
        else:
            stages = [((access.resource, access.is_write) for access in encoder.accesses)]
        accesses = tuple(map(self._accesses, stages))
        reads, writes = (
            frozenset(
                access.resource for stage in accesses for access in stage if access.is_write is is_write
            )
            for is_write in (False, True)
        )
        return Footprint(accesses, reads, writes, writes.intersection(replaced) - reads)

    def of_dispatch(self, dispatch: Dispatch) -> tuple[Access, ...]:
        return self._accesses(self._dispatch(dispatch))

    def only_updated_by(self, dispatch: Dispatch) -> set[int]:
        """The resources that it reaches with nothing but read-modify-write atomics."""
        updated = self._pipelines[dispatch.pipeline].program.data_flow.only_updated
        others = tuple(None if n in updated else each for n, each in enumerate(dispatch.arguments))
        plain = {access.resource for access in self.of_dispatch(replace(dispatch, arguments=others))}
        return {access.resource for access in self.of_dispatch(dispatch)} - plain

    def _dispatch(self, dispatch: Dispatch) -> Iterator[_Use]:
        yield dispatch.indirect, False
        if execution := dispatch.execution:
            yield from ((execution.buffer, False), (execution.indirect, False))
            yield from ((each, False) for each in (*execution.reads, *execution.writes))
            yield from ((each, True) for each in execution.writes)
        yield from self._uses(dispatch.pipeline, dispatch.arguments)

    def _accesses(self, uses: Iterable[_Use]) -> tuple[Access, ...]:
        found: dict[Access, None] = {}
        for used, is_write in uses:
            if isinstance(used, BufferArgument):
                found[Access(used.buffer, is_write, offset_bytes=used.offset_bytes)] = None
            elif isinstance(used, TextureView):
                levels = range(used.first_level, used.first_level + used.levels)
                slices = range(used.first_slice, used.first_slice + used.slices)
                resource = self._first_texture + used.texture
                found[Access(resource, is_write, levels, slices, used.format.name)] = None
        return tuple(found)

    def _uses(self, pipeline: int, arguments: Sequence[Argument]) -> Iterator[_Use]:
        return (
            (used, is_write) for _, used, is_write in shader_accesses(self._pipelines[pipeline], arguments)
        )

    def _used_through(self, execution: Execution, functions: Iterable[int | None]) -> Iterator[_Use]:
        """By one stage: it waits for no texture if it has none, and writes only if a function of it does."""
        pipelines = [self._pipelines[each] for each in set(functions) if each is not None]
        has_textures = any(each.texture for own in pipelines for each in own.signature.parameters)
        writes = execution.writes if any(own.program.data_flow.written for own in pipelines) else ()
        for used, is_write in (
            *((each, False) for each in (*execution.reads, *execution.writes)),
            *((each, True) for each in writes),
        ):
            if pipelines and (has_textures or isinstance(used, BufferArgument)):
                yield used, is_write

    def _vertex_stage(self, draws: Sequence[passes.Draw]) -> Iterator[_Use]:
        for number, draw in enumerate(draws):
            if execution := draw.execution:
                yield from ((execution.buffer, False), (execution.indirect, False))
                templates = draws[number : number + len(execution.handles)]
                yield from self._used_through(execution, (each.vertex for each in templates))
            for function in draw.geometry_functions:
                yield from self._uses(*function)
            yield from ((source, False) for source in draw.fixed_function_inputs)

    def _fragment_stage(self, encoder: passes.RenderPass, draws: Sequence[passes.Draw]) -> Iterator[_Use]:
        for attachment in by_role(encoder).values():
            if attachment.load is LoadAction.LOAD:
                yield attachment.view, False
            if attachment.store in STORES:
                yield attachment.view, True
            yield attachment.resolve, True
        for number, draw in enumerate(draws):
            if execution := draw.execution:
                templates = draws[number : number + len(execution.handles)]
                yield from self._used_through(execution, (each.fragment for each in templates))
            if draw.fragment is not None:
                yield from self._uses(draw.fragment, draw.fragment_arguments)

    def _replaced(self, encoder: passes.RenderPass) -> Iterator[int]:
        """The textures of which the pass stores every level, slice and plane."""
        stored: Counter[int] = Counter()
        for attachment in by_role(encoder).values():
            for view in (attachment.view if attachment.store in STORES else None, attachment.resolve):
                if view is not None:
                    stored[view.texture] += view.slices
        for position, slices in stored.items():
            texture = self._textures[position]
            planes = 2 if texture.format.has_depth and texture.format.has_stencil else 1
            if slices == texture.levels * texture.slices * planes:
                yield self._first_texture + position

    def _blit(self, command: passes.Blit) -> Iterator[_Use]:
        if isinstance(command, passes.Copy):
            for end, is_write in ((command.source, False), (command.destination, True)):
                yield end.start if isinstance(end, passes.BufferRange) else end.view, is_write
        elif isinstance(command, passes.Fill):
            yield command.destination, True
        elif isinstance(command, passes.GenerateMipmaps):
            view = command.view
            yield replace(view, levels=1), False
            yield replace(view, first_level=view.first_level + 1, levels=view.levels - 1), True
        else:
            texture = self._textures[command.texture]
            whole = TextureView(
                command.texture, texture.type, texture.format, 0, texture.levels, 0, texture.slices
            )
            yield from ((whole, False), (whole, True))


def _distinct(commands: Iterable[_Command]) -> list[_Command]:
    """A command that repeats is the same object each time."""
    return list({id(command): command for command in commands}.values())
