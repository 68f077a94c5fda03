"""What a user is told about a scenario that cannot be read."""

from tilesim_yaml import InputError


class ScenarioError(InputError):
    """A mistake in a scenario, in a parameter given to it, or in a file that it names."""
