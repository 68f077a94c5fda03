"""What the executor's kernels work on: programs, memory, and the tables that they record into."""
