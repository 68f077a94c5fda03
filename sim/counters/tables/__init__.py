"""The rows of each table of a run."""
