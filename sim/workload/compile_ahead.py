"""Starts clang on all of a scenario's functions at once. Binding would come to them one by one."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from scenarios.model import scenario as written
from sim.host import thread_count
from sim.idle import pass_the_time
from sim.workload.pipelines import Pipelines


@contextmanager
def compiling_ahead(scenario: written.Scenario, pipelines: Pipelines) -> Iterator[None]:
    """Errors wait until binding meets them."""
    wanted = [
        (library, name, constants)
        for function, constants in _functions(scenario)
        for library, name in [pipelines.home_of(function)]
        if library and library.is_new(name, constants)
    ]
    pool = ThreadPoolExecutor(thread_count() if len(wanted) > 1 else 1)
    try:
        pass_the_time([library.start(name, constants, pool) for library, name, constants in wanted])
        yield
    finally:
        pool.shutdown(cancel_futures=True)


def _functions(scenario: written.Scenario) -> Iterable[tuple[str, written.Constants]]:
    users: dict[int, written.Dispatch | written.TileDispatch | written.RenderPipeline] = {}  # by identity
    for encoder in (encoder for each in scenario.command_buffers for encoder in each.encoders):
        for command in (*getattr(encoder, "commands", ()), *getattr(encoder, "draws", ())):
            user = command.pipeline if isinstance(command, written.Draw) else command
            if isinstance(user, written.Dispatch | written.TileDispatch | written.RenderPipeline):
                users[id(user)] = user
    found: dict[tuple[str, str], tuple[str, written.Constants]] = {}
    for user in users.values():
        if isinstance(user, written.RenderPipeline):
            names = [name for name in (user.object, user.vertex, user.fragment) if name]
        else:
            names = [user.function]
        found |= {(name, repr(user.constants)): (name, user.constants) for name in names}
    return found.values()
