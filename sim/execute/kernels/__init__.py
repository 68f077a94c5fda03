"""The executor's hot loops, in Numba."""
