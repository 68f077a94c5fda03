"""What it runs on: chips as data, and one model for each hardware block."""
