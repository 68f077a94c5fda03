"""The engine: compile, execute once, replay on each chip, store the results."""
