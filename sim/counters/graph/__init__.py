"""What no chip changes about a workload: its passes, resources, draws and dependencies."""
