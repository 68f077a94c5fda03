-- Atomics on one address take turns: across the chip in device memory, and within a SIMD group in threadgroup memory.
-- Needs a row of: stored.shader_accesses WHERE access = 'atomic'
SELECT
    run_id, a.encoder, a.command, pipeline, file, line,
    if(memory = 'device', time_us * atomic_contention_limiter / 100, least(line_us, time_us * tile_load))
        AS time_at_stake_us,
    if(
        memory = 'device',
        format(
            '{} of the device atomics of {} go to one address, which is busy for {:.0f}% of the time.',
            facts.percent(hottest_address_share), place, atomic_contention_limiter
        ),
        format('The lanes of the threadgroup atomic at {} collide, and take {:.1f} turns each time.', place, passes)
    ) || format(' The line takes {} of the function.', facts.percent(cost)) AS evidence,
    'Combine the values first, with `simd_sum` or the like' || if(memory = 'device', ' or in threadgroup memory', '')
        || ', and let one thread do the atomic; or spread them over several counters.' AS fix
FROM facts.accesses a JOIN facts.shaders USING (run_id, pipeline)
WHERE access = 'atomic' AND NOT is_retried AND if(
    memory = 'device',
    atomic_contention_limiter >= 50 OR top_limiter = 'atomic_contention_limiter' AND divergence < 0.9,
    passes >= 6 * fewest_passes AND tile_load > greatest(0.35 * full_load, 0.1, core_load, memory_load)
)
