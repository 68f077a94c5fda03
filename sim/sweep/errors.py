"""What a user is told about a sweep that cannot start or go on."""

from scenarios.files.yaml import InputError


class SweepError(InputError):
    """A mistake in a sweep file, or in the arguments that stand for one."""


class ClusterError(Exception):
    """Ray cannot be started or reached, or its nodes cannot run this tilesim."""
