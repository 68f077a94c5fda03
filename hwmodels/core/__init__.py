"""A GPU core, and the blocks that each core has."""
