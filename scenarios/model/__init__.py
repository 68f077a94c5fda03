"""A scenario as typed, frozen data, in Metal's terms."""
