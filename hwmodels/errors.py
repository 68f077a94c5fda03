"""What a user is told about a chip that cannot be loaded."""

from tilesim_yaml import InputError


class ChipError(InputError):
    """An unknown chip, or a mistake in a chip file or in an override of one of its fields."""
