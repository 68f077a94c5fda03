-- The F32 pipes hold a function back, and the F16 pipes could take some of its work.
-- Needs a row of: facts.shaders WHERE f32_share >= 0.6 AND (top_limiter = 'f32_limiter' OR f32_limiter >= 50)
SELECT
    run_id, s.encoder, s.command, pipeline, file, line, time_us * f32_limiter / 100 / 4 AS time_at_stake_us,
    format(
        '{} of the ALU instructions of `{}` are F32, and the F32 limiter is at {:.0f}%. Its costliest line is {}:{}.',
        facts.percent(f32_share), function, f32_limiter, file, line
    ) AS evidence,
    'Use `half` where its range and 3 digits are enough, as for colours and normals, with literals such as `0.5h`. '
        || 'This changes the results: they are rounded more.' AS fix,
    true AS changes_output
FROM facts.shaders s JOIN facts.lines l USING (run_id, pipeline)
WHERE f32_share >= 0.6 AND time_share >= 0.05
    AND (top_limiter = 'f32_limiter' OR f32_limiter >= greatest(50, top_limiter_percent - 12))
QUALIFY row_number() OVER (PARTITION BY run_id, pipeline ORDER BY cost DESC, file, line) = 1
