-- Nothing uses it, or shaders write it and nothing reads it.
-- Needs a row of: stored.resources WHERE NOT is_output AND (NOT is_used OR resource IN (SELECT resource FROM stored.pass_resources WHERE NOT is_consumed AND producing_action = 'write'))
WITH written_only AS (
    SELECT run_id, resource, min(encoder) AS writer, arg_min(label, encoder) AS label
    FROM facts.uses
    GROUP BY ALL
    HAVING bool_and(consuming_action IS NULL AND producing_action = 'write' AND NOT is_consumed) AND bool_or(is_needed)
)
SELECT
    run_id, writer AS encoder, resource, bytes AS bytes_saved, nullif(traffic_us, 0) AS time_at_stake_us,
    if(
        is_used,
        format('`{}` writes {} `{}` ({}), and nothing reads it.', label, kind, resource, facts.size(bytes)),
        format('Nothing reads or writes {} `{}` ({}).', kind, resource, facts.size(bytes))
    ) AS evidence,
    if(
        is_used,
        'Take the writes out of the shader and free it. If it is used after the scenario ends, mark it `output: true`.',
        'Free it, or make it purgeable.'
    ) AS fix
FROM facts.resources LEFT JOIN written_only USING (run_id, resource)
WHERE bytes > 0 AND NOT is_output AND (NOT is_used OR writer IS NOT NULL)
    -- A texture of one texel only fills a slot.
    AND width * height * depth * slices IS DISTINCT FROM 1
