"""Numba kernels for the tiler, the rasteriser and the work around a fragment function."""
