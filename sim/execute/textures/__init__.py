"""Textures' contents on the host, and their places in the GPU's memory."""

from sim.execute.textures.store import TextureStore

__all__ = ["TextureStore"]
