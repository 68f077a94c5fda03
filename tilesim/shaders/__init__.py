"""What needs only a shader: `tilesim shader` and `tilesim new`."""
