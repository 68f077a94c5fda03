-- A store or a resolve whose result nothing reads.
-- Needs a row of: stored.pass_resources WHERE is_attachment
SELECT
    run_id, encoder, resource, bytes AS bytes_saved, action_bound_us AS most_saved_us,
    if(waits_for_stores, greatest(action_us, action_bound_us / 2), 0) AS time_at_stake_us,
    format(
        '`{}` {} {} to `{}` ({}), and nothing reads it.',
        label, if(role LIKE '%.resolve', 'resolves', 'stores'), facts.size(bytes), resource, concat_ws(', ', role, view)
    ) AS evidence,
    CASE
        WHEN role LIKE '%.resolve' THEN 'Take the resolve out.'
        WHEN list_contains(list(role) OVER (PARTITION BY run_id, encoder), role || '.resolve')
            THEN 'Use `store: multisampleResolve`.'
        ELSE 'Use `store: dontCare`.'
    END || ' If it is used after the scenario ends, mark it `output: true`.' AS fix,
    json_object('edit', 'drop_store', 'encoder', position, 'role', role) AS edit
FROM facts.uses
QUALIFY producing_action = 'store' AND NOT is_consumed
