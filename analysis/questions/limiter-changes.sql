-- Where the top limiter changes between neighbouring values of one swept field
WITH latest AS MATERIALIZED (
    FROM runs WHERE is_latest AND status = 'ok'
), swept AS (
    SELECT DISTINCT unnest(json_keys(overrides)) AS field FROM latest
), along AS (
    SELECT run_id, field, json_extract_string(params, '$."' || field || '"') AS value,
        chip AS same_chip, without_field(params, field) AS same_params, overrides AS same_overrides
    FROM latest, unnest(json_keys(params)) AS keys (field)
    UNION ALL
    SELECT run_id, field, value, chip, params, without_field(overrides, field)
    FROM latest
    JOIN (SELECT run_id, parameter AS field, value FROM chip_parameters) USING (run_id)
    SEMI JOIN swept USING (field)
    UNION ALL
    SELECT run_id, 'chip', chip, '', params, overrides FROM latest
), steps AS (
    SELECT
        scenario,
        concat_ws(
            ' ', nullif(same_chip, ''), nullif(settings(same_params), ''), nullif(settings(same_overrides), '')
        ) AS settings,
        field,
        lag(value) OVER by_value AS from_value,
        value AS to_value,
        lag(top_limiter) OVER by_value AS from_limiter,
        top_limiter AS to_limiter,
        row_number() OVER by_value AS position
    FROM along JOIN latest USING (run_id)
    WINDOW by_value AS (
        PARTITION BY scenario, field, same_chip, same_params, same_overrides
        ORDER BY if(field = 'chip', cores, try_cast(value AS DOUBLE)), value
    )
)
SELECT * EXCLUDE (position) FROM steps
WHERE from_limiter <> to_limiter
ORDER BY scenario, field, settings, position
