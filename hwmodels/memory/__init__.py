"""The levels of memory that the cores share."""
