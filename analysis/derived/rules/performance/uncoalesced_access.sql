-- A SIMD group's lanes reach device memory far apart. That costs nothing while the caches bring in each line
-- once, and keep up: the work then waits for the same bytes either way.
-- Needs a row of: stored.shader_accesses WHERE passes_per_access >= 2 * fewest_passes_per_access
WITH loaded AS (
    SELECT
        *, greatest(memory_load, l1_load) AS path_load, path_load - greatest(stream_load, pipe_load, launch_load) AS gain
    FROM facts.shaders
)
SELECT
    run_id, a.encoder, a.command, pipeline, file, line,
    least(line_us * (1 - fewest_passes / passes), time_us * gain) AS time_at_stake_us,
    format(
        'Each {} at {} touches {:.1f} segments of 64 bytes, where {:.1f} would hold its bytes. '
            || 'The line takes {} of the function.',
        access, place, passes, fewest_passes, facts.percent(cost)
    ) AS evidence,
    'Let neighbouring threads use neighbouring addresses: swap the indices, keep one array for each field, '
        || 'or go through threadgroup memory.' AS fix
FROM facts.accesses a JOIN loaded USING (run_id, pipeline)
WHERE memory = 'device' AND access != 'atomic' AND passes >= greatest(2 * fewest_passes, 4)
    AND cost * (1 - fewest_passes / passes) >= 0.05 AND path_load >= 0.85 * full_load AND gain >= 0.1
    -- A thread that reads a row of its own misses once a line. Coalesced, it misses each time, and needs others to hide that.
    AND total_occupancy >= 15 * full_load
QUALIFY row_number() OVER (PARTITION BY run_id, pipeline, file, line ORDER BY passes - fewest_passes DESC, access) = 1
