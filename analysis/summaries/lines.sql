-- The costliest shader lines on the slowest chip, as shares of all its commands' time.
WITH slowest AS (
    SELECT run_id, chip FROM runs WHERE status = 'ok' ORDER BY gpu_time_us DESC, chip LIMIT 1
), weights AS (
    SELECT run_id, chip, pipeline, sum(gpu_time_us) / sum(sum(gpu_time_us)) OVER () AS weight
    FROM commands JOIN slowest USING (run_id)
    GROUP BY run_id, chip, pipeline
), costliest AS (
    SELECT run_id, chip, file, line, sum(cost_percent * weight) AS share_percent
    FROM shader_lines JOIN weights USING (run_id, pipeline)
    GROUP BY run_id, chip, file, line
    HAVING share_percent >= 0.05
    ORDER BY share_percent DESC, file, line
    LIMIT 5
)
SELECT chip, file, line, share_percent, regexp_split_to_array(text, '\r\n|\r|\n')[line] AS source
FROM costliest LEFT JOIN shader_sources USING (run_id, file)
ORDER BY share_percent DESC, file, line
