-- The costliest lines on the slowest chip, as shares of the cost of all shaders.
WITH costliest AS (
    SELECT run_id, chip, file, line, 100 * sum(cost_us) / sum(sum(cost_us)) OVER () AS share_percent
    FROM shader_lines JOIN facts.slowest USING (run_id)
    GROUP BY run_id, chip, file, line
    HAVING sum(cost_us) > 0
    ORDER BY share_percent DESC, file, line
    LIMIT 5
)
SELECT chip, file, line, share_percent, stored.source_line(text, line) AS source
FROM costliest LEFT JOIN shader_sources USING (run_id, file)
WHERE share_percent >= 0.05
ORDER BY share_percent DESC, file, line
