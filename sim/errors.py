"""What the engine tells a user who gave it something that it cannot run."""

from tilesim.errors import InputError, RunError


class SimulationError(InputError):
    """Work that the engine refuses. The message names the place and the cause."""


class ShaderError(SimulationError):
    """A shader does not compile, or uses something that is not supported."""


class ShaderNameError(ShaderError):
    """A name that was asked of the shaders is not that of one function or type. They may well be sound."""


class MissingConstantError(ShaderError):
    """A function needs a function constant that was given no value."""


class UndefinedSymbolError(ShaderError):
    """A function uses a function or a variable that none of the files defines."""

    def __init__(self, message: str, symbol: str = "") -> None:
        super().__init__(message)
        self.symbol = symbol


class BindingError(SimulationError):
    """A scenario and its shaders do not fit each other."""


class MetalLimitError(SimulationError):
    """The work breaks one of Metal's limits. A sweep stores such a point as `invalid`."""


class ExecutionError(RunError):
    """A shader faulted while it ran. The run is stored as `failed`."""


class OverrunError(ExecutionError):
    """A shader reached past the end of what is bound to a parameter."""

    # With defaults, since unpickling passes the message alone and then sets the rest.
    def __init__(
        self,
        message: str,
        parameter: str = "",
        reached_byte: int = 0,
        size_bytes: int = 0,
        is_threadgroup_memory: bool = False,
    ) -> None:
        super().__init__(message)
        self.parameter, self.is_threadgroup_memory = parameter, is_threadgroup_memory
        self.reached_byte, self.size_bytes = reached_byte, size_bytes
