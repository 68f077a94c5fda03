"""The clock, the queues at the units, and the handing out of work to cores."""
