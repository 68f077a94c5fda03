"""A scenario compiled, bound and checked: all that execution needs, and no file."""
