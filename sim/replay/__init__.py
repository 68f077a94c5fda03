"""Times a trace on one chip."""
