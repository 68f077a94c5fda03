from tests.cli.conftest import command  # noqa: F401
from tests.sweep.project import project  # noqa: F401
