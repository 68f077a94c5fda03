"""From a scenario to its workload."""

import hashlib
from collections.abc import Iterator

from scenarios import model as written
from sim.cache import digest, source_digest
from sim.compiler.frontend import Library
from sim.workload.bindings import Binder, left_out_warning
from sim.workload.buffers import prepare_buffer
from sim.workload.limits import check_dispatch
from sim.workload.model import CommandBuffer, ComputePass, Dispatch, Workload
from sim.workload.pipelines import Pipelines
from sim.workload.schedule import Schedule, Submission, Wait


def assemble(scenario: written.Scenario, libraries: dict[str, Library]) -> Workload:
    pipelines = Pipelines(_library(scenario.shaders, libraries))
    buffers = [prepare_buffer(buffer, pipelines.layout_of) for buffer in scenario.buffers]
    binder = Binder(buffers)
    encoding = _Encoding(pipelines, binder)
    command_buffers = tuple(map(encoding.command_buffer, scenario.command_buffers))
    warnings = [
        left_out_warning(source.place, prepared.left_out)
        for source, prepared in zip(scenario.buffers, buffers, strict=True)
        if prepared.left_out
    ]
    return Workload(
        digest=digest(
            source_digest("sim/workload"),  # which turns the recipes into bytes
            pipelines.library.digest,
            repr((scenario.frames, scenario.warm_caches)),
            encoding.hash.hexdigest(),
            *(prepared.digest for prepared in buffers),
        ),
        buffers=tuple(prepared.buffer for prepared in buffers),
        pipelines=tuple(pipelines.compiled),
        command_buffers=command_buffers,
        frames=scenario.frames,
        textures=(),
        schedule=_in_turn(command_buffers, scenario.frames),
        warm_caches=scenario.warm_caches,
        sources=dict(pipelines.library.sources),
        warnings=tuple(dict.fromkeys(warnings + binder.warnings)),
    )


def _in_turn(buffers: tuple[CommandBuffer, ...], frames: int) -> Schedule:
    places = [
        (f, b, e)
        for f in range(frames)
        for b, buffer in enumerate(buffers)
        for e in range(len(buffer.encoders))
    ]
    submissions = tuple(Submission(*place, 0, (Wait(n - 1),) if n else ()) for n, place in enumerate(places))
    return Schedule(submissions, tuple(range(len(places))))


def _library(shaders: written.Shaders, libraries: dict[str, Library]) -> Library:
    key = repr(shaders)
    if key not in libraries:
        libraries[key] = Library(
            shaders.files, shaders.root, shaders.include_dirs, shaders.defines, shaders.fast_math
        )
    return libraries[key]


class _Encoding:
    """Binds and checks each distinct dispatch once, and hashes all commands in their order."""

    def __init__(self, pipelines: Pipelines, binder: Binder) -> None:
        self._pipelines = pipelines
        self._binder = binder
        # By identity: a scenario repeats a dispatch as the same object, and outlives this table.
        self._known: dict[tuple[int, bool], tuple[Dispatch, bytes]] = {}
        self.hash = hashlib.sha256()

    def command_buffer(self, source: written.CommandBuffer) -> CommandBuffer:
        self.hash.update(repr(("command buffer", source.label)).encode())
        encoders = (
            ComputePass(encoder.label, tuple(self._dispatches(encoder))) for encoder in source.encoders
        )
        return CommandBuffer(source.label, tuple(encoders))

    def _dispatches(self, encoder: written.ComputeEncoder) -> Iterator[Dispatch]:
        self.hash.update(repr(("encoder", encoder.label)).encode())
        after_barrier = not encoder.is_concurrent
        for command in encoder.commands:
            if isinstance(command, written.MemoryBarrier):
                after_barrier = True
                continue
            key = (id(command), after_barrier)
            if key not in self._known:
                self._known[key] = self._dispatch(command, after_barrier)
            dispatch, identity = self._known[key]
            self.hash.update(identity)
            yield dispatch
            after_barrier = not encoder.is_concurrent

    def _dispatch(self, source: written.Dispatch, after_barrier: bool) -> tuple[Dispatch, bytes]:
        position = self._pipelines.position_of(source)
        pipeline = self._pipelines.compiled[position]
        arguments = self._binder.arguments(source, pipeline)
        dispatch = Dispatch(
            source.label, position, source.threads, source.threadgroup, arguments, after_barrier, source.place
        )
        check_dispatch(dispatch, pipeline)
        identity = (
            source.label,
            pipeline.label,
            source.threads,
            source.threadgroup,
            arguments,
            after_barrier,
        )
        return dispatch, repr(identity).encode()
