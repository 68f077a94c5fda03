"""What a user is told about a model of their own that cannot be used."""


class ModelError(Exception):
    """A user's own scheduler or memory level broke its protocol."""
