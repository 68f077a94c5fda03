"""What it runs on: chips as data, and one module for each hardware block. Start at `gpu.py`."""
