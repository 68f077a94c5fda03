-- Speed-up and efficiency as cores are added, against the fewest cores
-- Where `cores` was swept, each chip is a series. Otherwise the chips together are one.
WITH latest AS (
    SELECT *, without_field(overrides, 'cores') AS others FROM runs WHERE is_latest AND status = 'ok'
), series AS (
    SELECT *, if(count(*) OVER (PARTITION BY scenario, params, others, chip) > 1, chip, '') AS swept_chip
    FROM latest
)
SELECT
    scenario,
    trim(settings(params) || ' ' || settings(others)) AS settings,
    chip,
    cores,
    gpu_time_us,
    first(gpu_time_us) OVER by_cores / gpu_time_us AS speedup,
    100 * speedup * first(cores) OVER by_cores / cores AS efficiency_percent
FROM series
WINDOW by_cores AS (PARTITION BY scenario, params, others, swept_chip ORDER BY cores, chip)
ORDER BY scenario, params, others, swept_chip, cores, chip
