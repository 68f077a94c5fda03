"""From a trace and its timing to counters, and to the rows of the results' tables."""
