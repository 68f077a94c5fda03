"""Reads stored results, and nothing else."""
