-- A compare-exchange that another thread beats is tried again. Before Apple9, a float sum is a loop of them.
-- Needs a row of: stored.shader_accesses WHERE is_compare_exchange OR is_float_sum
SELECT
    run_id, a.encoder, a.command, pipeline, file, line, time_us * gain AS time_at_stake_us,
    format(
        'The {} at {} is tried again whenever another thread gets there first, '
            || 'and its most used address is busy for {:.0f}% of the time.',
        if(is_compare_exchange, 'compare-exchange', 'float atomic, which on this chip is a loop of compare-exchanges,'),
        place, atomic_contention_limiter
    ) AS evidence,
    'Use an integer add, minimum or maximum, or combine the values in the SIMD group first. '
        || 'Sums in fixed point change the results.' AS fix,
    true AS changes_output
FROM facts.accesses a
JOIN (SELECT *, atomic_contention_limiter / 100 - greatest(pipe_load, stream_load) AS gain FROM facts.shaders)
    USING (run_id, pipeline)
WHERE is_retried AND top_limiter = 'atomic_contention_limiter' AND gain >= 0.1
