"""From a request to stored runs: planning, then computing in this process or on Ray. The only Ray code."""
