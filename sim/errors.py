"""What the engine tells a user who gave it something that it cannot run."""


class SimulationError(Exception):
    """A fault in the user's work. The message names the place and the cause."""


class ShaderError(SimulationError):
    """A shader does not compile, or uses something that is not supported."""


class BindingError(SimulationError):
    """A scenario and its shaders do not fit each other."""


class MetalLimitError(SimulationError):
    """The work breaks one of Metal's limits. A sweep stores such a point as `invalid`."""


class ExecutionError(SimulationError):
    """A shader faulted while it ran. The run is stored as `failed`."""
