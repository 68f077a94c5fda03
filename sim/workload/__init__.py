"""A scenario compiled, bound and checked: all that execution needs, and no file."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scenarios.model.scenario import Scenario
    from sim.compiler.frontend import Library
    from sim.workload.model import Workload


def prepare(scenario: "Scenario", libraries: "dict[str, Library] | None" = None) -> "Workload":
    """Compile a scenario's shaders and bind them. Raises ShaderError, BindingError or MetalLimitError.

    Calls that pass the same `libraries`, empty at first, read their shaders once for each set of compile
    options. That saves most of the time of a sweep's point, and does not see later edits.
    """
    # Imported here, so that a worker that only unpickles a workload does not load the compiler.
    from sim.workload.assemble import assemble

    return assemble(scenario, {} if libraries is None else libraries)
