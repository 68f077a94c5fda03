"""What can be said of a shader without running it. Nothing here may import Numba, Ray or DuckDB."""
