"""What a user is told about a chip, or a model of their own, that cannot be used."""

from tilesim_yaml import InputError


class ChipError(InputError):
    """An unknown chip, or a mistake in a chip file or in an override of one of its fields."""


class ModelError(Exception):
    """A user's own scheduler or memory level broke its protocol."""
