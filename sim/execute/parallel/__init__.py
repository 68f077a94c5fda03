"""Runs the parts of a large stage on the host's cores, with the outcome of running them in order."""
