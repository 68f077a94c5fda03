-- An attachment whose contents never outlive a pass. A partial render has to store every attachment.
-- Needs a row of: stored.pass_resources WHERE is_attachment
WITH transient AS (
    SELECT
        run_id, resource, min(encoder) AS first_pass, arg_min(label, encoder) AS label,
        sum(action_us) AS stores_us, sum(action_bound_us) AS bound_us,
        bool_or(producing_action = 'store') AS is_stored
    FROM facts.uses
    GROUP BY ALL
    HAVING bool_or(is_needed) AND bool_and(
        coalesce(consuming_action IN ('clear', 'dontCare'), false)
        AND is_consumed IS NOT true
        AND partial_render_count = 0
    )
)
SELECT
    run_id, first_pass AS encoder, resource, bytes AS bytes_saved, nullif(stores_us, 0) AS time_at_stake_us,
    coalesce(bound_us, 0) AS most_saved_us,
    format('`{}` takes {}, but its contents are needed only during `{}`.', resource, facts.size(bytes), label)
        AS evidence,
    'Give it `storage: memoryless`' || if(is_stored, ' and `store: dontCare`.', '.') AS fix,
    json_object('edit', 'make_memoryless', 'resource', resource) AS edit
FROM facts.resources JOIN transient USING (run_id, resource)
WHERE storage != 'memoryless' AND NOT is_output AND levels = 1 AND texture_type IN ('2d', '2dMultisample')
