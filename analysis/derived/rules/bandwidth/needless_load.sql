-- A load of contents that nothing has given, that a draw covers, or that the pass does not use.
-- Needs a row of: stored.pass_resources WHERE consuming_action = 'load'
WITH in_order AS (
    SELECT *, bool_or(opacity = 'blended') OVER (PARTITION BY run_id, encoder ORDER BY command) AS follows_blending
    FROM facts.draws
), drawing AS (
    SELECT
        run_id, encoder,
        arg_min(label, command) FILTER (
            opacity = 'opaque' AND covers_pass AND NOT uses_stencil AND NOT follows_blending AND phase = 0
        ) AS cover,
        bool_or(depth_compare != 'always') AS tests_depth
    FROM in_order GROUP BY ALL
), loads AS (
    SELECT
        *,
        role LIKE 'color%' AND cover IS NOT NULL AS is_covered,
        role = 'depth' AND tests_depth IS NOT true AND producing_action = 'dontCare'
            AND NOT list_contains(list(role) OVER (PARTITION BY run_id, encoder), 'depth.resolve') AS is_ignored
    FROM facts.uses LEFT JOIN drawing USING (run_id, encoder)
    QUALIFY consuming_action = 'load'
)
SELECT
    run_id, encoder, resource, bytes AS bytes_saved, action_bound_us AS most_saved_us,
    -- A tile waits for its load, however idle memory is.
    greatest(action_us, action_bound_us / 2) / 2 AS time_at_stake_us,
    format('`{}` loads {} of `{}` ({}), ', label, facts.size(bytes), resource, concat_ws(', ', role, view)) || CASE
        WHEN is_covered THEN format('and the opaque draw `{}` then covers every pixel.', cover)
        WHEN is_ignored THEN 'and neither tests nor stores it.'
        ELSE 'which nothing has written.'
    END AS evidence,
    if(
        is_covered OR is_ignored,
        'Use `load: dontCare`.',
        'Use `load: clear`. If it holds an image from before the scenario, say so with a `fill` or a `file`.'
    ) AS fix,
    json_object('edit', 'drop_load', 'encoder', position, 'role', role) AS edit
FROM loads
WHERE is_covered OR is_ignored OR NOT is_produced
