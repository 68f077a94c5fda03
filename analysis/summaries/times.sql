-- Each run's time and limiter, with those settings that differ within its scenario.
-- A scenario of more than 24 runs shows only each chip's fastest.
WITH own AS MATERIALIZED (
    SELECT
        run_id, scenario, chip, chip_id, params, overrides, status, cores, gpu_time_us, sampled_fraction,
        frame_interval_us, time_low_us, time_high_us, top_limiter, top_limiter_percent, top_cause
    FROM runs
), swept AS (
    SELECT DISTINCT unnest(json_keys(overrides)) AS parameter FROM own
), given AS NOT MATERIALIZED (
    SELECT run_id, scenario, NULL AS chip, name, json_extract_string(params, '$."' || name || '"') AS value
    FROM (SELECT run_id, scenario, params, unnest(json_keys(params)) AS name FROM own)
    UNION ALL
    -- `chip_parameters` would make a row for every field of every run.
    SELECT run_id, scenario, chip, parameter, coalesce(json_extract_string(overrides, parameter), value)
    FROM own JOIN (SELECT chip_id, parameter, value FROM stored.chip_definitions SEMI JOIN swept USING (parameter))
        USING (chip_id)
), varied AS (
    SELECT DISTINCT scenario, name FROM given GROUP BY scenario, chip, name HAVING min(value) <> max(value)
), totals AS (
    SELECT
        scenario, chip, min(gpu_time_us) AS fastest_us, max(gpu_time_us) AS slowest_us, min(cores) AS fewest_cores,
        (sum(count(*)) OVER (PARTITION BY scenario))::BIGINT AS runs
    FROM own WHERE status = 'ok' GROUP BY scenario, chip
), candidates AS (
    -- Describing every run of a large sweep would take kilobytes for each.
    FROM own JOIN totals USING (scenario, chip) WHERE status = 'ok' AND (totals.runs <= 24 OR gpu_time_us = fastest_us)
), described AS (
    -- An aggregate with an ORDER BY would take kilobytes for each run that ties.
    SELECT
        run_id,
        list_sort(list({'is_set': chip IS NOT NULL, 'name': name, 'number': try_cast(value AS DOUBLE), 'text': value}))
            AS position
    FROM given SEMI JOIN varied USING (scenario, name) SEMI JOIN candidates USING (run_id)
    GROUP BY run_id
)
SELECT
    array_to_string([each.name || '=' || regexp_replace(each.text, '\.0$', '') FOR each IN position], ' ') AS settings,
    scenario, chip, cores, gpu_time_us, top_limiter, top_limiter_percent, sampled_fraction,
    top_cause, frame_interval_us, runs, slowest_us,
    coalesce(frame_interval_us / gpu_time_us, 1) AS frame_share,
    time_low_us * frame_share AS low_us, time_high_us * frame_share AS high_us
FROM candidates LEFT JOIN described USING (run_id)
QUALIFY runs <= 24 OR row_number() OVER (PARTITION BY scenario, chip ORDER BY position) = 1
ORDER BY scenario, chip[:2], fewest_cores, chip, position
