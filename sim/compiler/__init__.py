"""Metal source to machine operations."""
