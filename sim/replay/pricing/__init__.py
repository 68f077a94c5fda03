"""What a stage asks of one chip's units, before the caches and the queues have a say."""
