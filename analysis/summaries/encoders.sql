-- The longest encoders on the slowest chip. Those with one label count together.
WITH slowest AS (
    SELECT run_id, chip FROM runs WHERE status = 'ok' ORDER BY gpu_time_us DESC, chip LIMIT 1
)
SELECT
    chip,
    label,
    count(*) AS times,
    count(*) FILTER (is_estimated) > 0 AS is_estimated,
    sum(gpu_time_us) AS total_us,
    100 * total_us / sum(sum(gpu_time_us)) OVER () AS share_percent,
    arg_max(top_limiter, gpu_time_us) AS top_limiter,
    arg_max(top_limiter_percent, gpu_time_us) AS top_limiter_percent
FROM encoders JOIN slowest USING (run_id)
GROUP BY chip, label
ORDER BY total_us DESC, label
LIMIT 8
