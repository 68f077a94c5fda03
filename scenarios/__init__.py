"""What runs: Metal-shaped, frozen data, the readers of users' files, and the bundled examples."""
