"""Sweeps on Ray. No other code imports it."""
