"""The columns of every stored table."""
