"""What a user is told about a sweep that cannot start."""

from tilesim.errors import InputError


class SweepError(InputError):
    """A mistake in a sweep file, or in the arguments that stand for one."""
