-- Lanes that use different words of one bank of threadgroup memory take turns.
-- Needs a row of: stored.shader_accesses WHERE memory = 'threadgroup'
SELECT
    run_id, a.encoder, a.command, pipeline, file, line,
    least(line_us * (1 - fewest_passes / passes), time_us * gain) AS time_at_stake_us,
    format(
        'Bank conflicts make each threadgroup {} at {} take {:.1f} passes, where {:.1f} would do. '
            || 'The line takes {} of the function.',
        access, place, passes, fewest_passes, facts.percent(cost)
    ) AS evidence,
    'Let neighbouring threads use neighbouring words, or pad each row of the array by one word.' AS fix
FROM facts.accesses a
JOIN (SELECT *, tile_load - greatest(pipe_load, memory_load, launch_load) AS gain FROM facts.shaders)
    USING (run_id, pipeline)
WHERE memory = 'threadgroup' AND access != 'atomic' AND passes >= 2 * fewest_passes
    AND cost * (1 - fewest_passes / passes) >= 0.05 AND tile_load >= 0.7 * full_load AND gain >= 0.05
QUALIFY row_number() OVER (PARTITION BY run_id, pipeline, file, line ORDER BY passes - fewest_passes DESC, access) = 1
