"""Kernels in the forms that other libraries give them."""
