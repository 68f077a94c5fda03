from tests.sweep.project import project  # noqa: F401
