-- The fastest parameters for each chip, and their gain over the slowest
SELECT
    scenario,
    chip,
    settings(overrides) AS overrides,
    settings(first(params ORDER BY gpu_time_us, params)) AS params,
    min(gpu_time_us) AS gpu_time_us,
    max(gpu_time_us) / min(gpu_time_us) AS speedup
FROM runs
WHERE is_latest AND status = 'ok'
GROUP BY scenario, chip, runs.overrides
ORDER BY scenario, min(cores), chip, runs.overrides
