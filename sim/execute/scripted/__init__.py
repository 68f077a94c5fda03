"""Work that runs no shader of the user's: blits and stand-ins."""
