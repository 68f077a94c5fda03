"""What a user is told about a model of their own that cannot be used."""

from tilesim.errors import RunError


class ModelError(RunError):
    """A user's own scheduler or memory level broke its protocol."""
