"""Runs shaders on real data, and records a trace that no chip has shaped."""
