"""Writes a first scenario from a shader's signature, and tries it."""
