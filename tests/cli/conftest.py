import logging
import signal
import sys
from typing import NamedTuple

import pytest

from tests.sweep.project import project  # noqa: F401
from tilesim.cli import main


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(project, monkeypatch, capsys):  # noqa: F811
    """The command line, in this process and in the project's folder."""
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(logging.getLogger("tilesim"), "handlers", [])
    on_termination = signal.getsignal(signal.SIGTERM)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["tilesim", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        return Finished(ending.value.code, *capsys.readouterr())

    yield call
    signal.signal(signal.SIGTERM, on_termination)
