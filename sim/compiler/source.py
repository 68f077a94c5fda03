"""Positions in the user's shaders."""

from scenarios.frozen import frozen


@frozen
class Location:
    """A place in a shader, with the calls that were inlined on the way to it."""

    file: str  # as the scenario names it, so it is the same on every machine
    line: int
    column: int  # good for ordering only: rewriting the source shifts columns
    function: str
    caller: "Location | None" = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def call_stack(self) -> tuple["Location", ...]:
        """The entry function first, and this place last."""
        return (self,) if self.caller is None else (*self.caller.call_stack(), self)
