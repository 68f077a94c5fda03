"""What runs: Metal-shaped frozen data, its readers and the bundled examples."""
