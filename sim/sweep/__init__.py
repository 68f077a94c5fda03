"""Many runs, fanned out on Ray."""
