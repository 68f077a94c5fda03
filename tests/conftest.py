"""Keeps the tests apart from the user's own cache and settings."""

import os
from pathlib import Path

from scenarios.limits import adopt_limits

# Set on import, since Numba's folder is fixed when a kernel's module is loaded. The folder outlives a test
# run, so that the kernels and shaders are compiled once.
os.environ.setdefault("TILESIM_CACHE_DIR", str(Path(__file__).parent.parent / ".tilesim_cache"))
adopt_limits({})
