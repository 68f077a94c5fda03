"""From a trace's address streams to requests of the caches."""
