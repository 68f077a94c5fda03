"""A scenario compiled, bound and checked: all that execution needs, and no file."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scenarios import Scenario
    from sim.workload.model import Workload


def prepare(scenario: "Scenario") -> "Workload":
    """Compile a scenario's shaders and bind them. Raises ShaderError, BindingError or MetalLimitError."""
    # Imported here, so that a worker that only unpickles a workload does not load the compiler.
    from sim.workload.assemble import assemble

    return assemble(scenario)
