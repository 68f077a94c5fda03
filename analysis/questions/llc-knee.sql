-- The smallest LLC that comes within 5% of the best time, where llc_kib was swept
WITH series AS (
    SELECT
        *,
        without_field(overrides, 'llc_kib') AS others,
        min(gpu_time_us) OVER (PARTITION BY scenario, params, chip, others) AS best_us
    FROM runs
    WHERE is_latest AND status = 'ok'
)
SELECT
    scenario,
    trim(settings(params) || ' ' || settings(others)) AS settings,
    chip,
    min(llc_kib) FILTER (gpu_time_us <= 1.05 * best_us) AS knee_llc_kib,
    arg_min(gpu_time_us, llc_kib) FILTER (gpu_time_us <= 1.05 * best_us) AS knee_time_us,
    arg_min(gpu_time_us, llc_kib) / knee_time_us AS speedup
FROM series
GROUP BY scenario, params, chip, others
HAVING count(*) > 1
ORDER BY scenario, params, min(cores), chip, others
