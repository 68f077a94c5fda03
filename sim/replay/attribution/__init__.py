"""Lays a stage's time and traffic to its commands, its operations and the kinds of its work."""
