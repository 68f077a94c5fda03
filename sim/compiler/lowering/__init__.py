"""IR to machine operations, in small passes."""
