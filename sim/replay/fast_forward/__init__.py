"""Skips what has been shown to repeat: within a long stage, and in a loop of stages."""
