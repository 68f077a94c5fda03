import pytest

from sim.execute.native import objects
from sim.execute.native.heat import NATIVE_VARIABLE


@pytest.fixture
def loads(monkeypatch):
    """The listings whose native code has been loaded."""
    loaded, load = [], objects.load
    monkeypatch.setattr(objects, "load", lambda listing: (loaded.append(listing), load(listing))[1])
    return loaded


@pytest.fixture
def both_ways(monkeypatch, loads):
    """Gives what a function gives when shaders are interpreted, and when they are compiled."""

    def run(work):
        monkeypatch.setenv(NATIVE_VARIABLE, "never")
        loads.clear()
        interpreted = work()
        assert not loads
        monkeypatch.setenv(NATIVE_VARIABLE, "always")
        compiled = work()
        assert loads
        return interpreted, compiled

    return run
