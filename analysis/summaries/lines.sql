-- On the slowest chip, the costliest lines of the two functions that execute the most instructions.
WITH slowest AS (
    SELECT run_id, chip FROM runs WHERE status = 'ok' ORDER BY gpu_time_us DESC, chip LIMIT 1
), lines AS MATERIALIZED (
    FROM shader_lines JOIN slowest USING (run_id)
), busiest AS (
    SELECT pipeline, sum(instructions_total) AS instructions
    FROM lines
    GROUP BY pipeline
    QUALIFY instructions >= 0.05 * sum(instructions) OVER ()
    ORDER BY instructions DESC, pipeline
    LIMIT 2
), costliest AS (
    FROM lines JOIN busiest USING (pipeline)
    WHERE cost_percent >= 0.05
    QUALIFY row_number() OVER (PARTITION BY pipeline ORDER BY cost_percent DESC, file, line) <= 5
)
SELECT chip, pipeline, file, line, cost_percent, regexp_split_to_array(text, '\r\n|\r|\n')[line] AS source
FROM costliest LEFT JOIN shader_sources USING (run_id, file)
ORDER BY instructions DESC, pipeline, cost_percent DESC, file, line
