-- What most of the slowest chip's time went on, unless that is its top limiter.
FROM facts.slowest WHERE top_cause != 'limiter'
