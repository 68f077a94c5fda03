"""The exceptions that tilesim's functions raise."""

import contextlib
import errno
from collections.abc import Iterator


class TilesimError(Exception):
    """The base of the others. Its message names the place and the cause."""


class InputError(TilesimError):
    """A mistake in a scenario, shader, chip, sweep, query or argument, or a broken Metal limit."""


class RunError(TilesimError):
    """A shader faulted while it ran, a worker was lost, or a frame rate or a gate was missed."""


class StoreError(TilesimError):
    """A results folder cannot be read or written."""


class ClusterError(TilesimError):
    """Ray cannot be started or reached, or its nodes cannot run this tilesim."""


@contextlib.contextmanager
def public_errors() -> Iterator[None]:
    """Raises what the inner packages raise as one of the above."""
    try:
        yield
    except Exception as error:
        # Even asking whether such a path exists fails.
        if (
            isinstance(error, OSError)
            and error.filename
            and error.errno in (errno.ENAMETOOLONG, errno.EACCES)
        ):
            raise InputError(f"{error.filename}: {error.strerror}") from None
        # A file that the user named is reported where it is written, so this is a scratch file.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise StoreError(
                f"cannot write a temporary file: {error.strerror}. TMPDIR chooses the place."
            ) from None

        import scenarios.errors
        from analysis.database import QueryError
        from sim import errors
        from sim.store import folder
        from sim.sweep import errors as sweep_errors

        for inner, public in (
            (errors.ExecutionError, RunError),
            (errors.SimulationError, InputError),
            (scenarios.errors.InputError, InputError),
            (QueryError, InputError),
            (folder.StoreError, StoreError),
            (sweep_errors.ClusterError, ClusterError),
        ):
            if isinstance(error, inner):
                raise public(str(error)) from None
        raise
