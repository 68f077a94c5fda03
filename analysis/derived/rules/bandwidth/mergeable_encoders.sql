-- A pass loads what another stored, and could go on where that one ends.
-- Needs a row of: stored.pass_resources WHERE consuming_action = 'load'
WITH pairs AS (
    SELECT DISTINCT
        e.run_id, a.encoder AS earlier, b.encoder AS later, a.position AS target, b.position, producer, consumer
    FROM facts.edges e
    JOIN facts.passes a ON (a.run_id, a.encoder) = (e.run_id, e.producer_encoder)
    JOIN facts.passes b ON (b.run_id, b.encoder) = (e.run_id, e.consumer_encoder)
    SEMI JOIN (FROM facts.uses WHERE consuming_action = 'load') u
        ON (u.run_id, u.encoder, u.resource) = (e.run_id, e.consumer_encoder, e.resource)
    WHERE e.kind = 'data_flow' AND a.kind = 'render' AND a.queue = b.queue AND a.is_needed AND b.is_needed
), sides AS (
    SELECT p.earlier, p.later, u.*, u.encoder = p.earlier AS is_first
    FROM (SELECT run_id, earlier, later, unnest([earlier, later]) AS encoder FROM pairs) p
    JOIN facts.uses u USING (run_id, encoder)
), roles AS (
    SELECT
        run_id, earlier, later, role, count(*) = 2 AS is_shared, bool_and(is_first) AS only_in_first,
        count(DISTINCT (resource, view)) = 1
            AND bool_and(if(is_first, producing_action = 'store', consuming_action = 'load')) IS true AS carries_over,
        min(resource) AS resource, min(bytes) AS bytes, sum(action_us) AS action_us,
        sum(action_bound_us) AS bound_us
    FROM sides WHERE is_attachment GROUP BY run_id, earlier, later, role
), alike AS (
    SELECT
        run_id, earlier, later, list(DISTINCT resource ORDER BY resource) FILTER (is_shared) AS shared,
        2 * sum(bytes) FILTER (is_shared) AS moved_bytes, sum(action_us) FILTER (is_shared) AS moved_us,
        sum(bound_us) AS moved_bound_us
    FROM roles r
    GROUP BY ALL
    HAVING bool_or(is_shared) AND bool_and(CASE
        WHEN role LIKE '%.resolve' THEN NOT is_shared AND NOT only_in_first
        WHEN is_shared THEN carries_over
        -- A draw with no fragment function leaves further colour attachments alone.
        WHEN role LIKE 'color%' THEN NOT only_in_first AND NOT EXISTS (
            FROM facts.draws d WHERE d.run_id = r.run_id AND d.encoder = r.earlier AND fragment_pipeline IS NOT NULL
        )
        ELSE true
    END)
), clashes AS (
    -- One binds what the other writes or attaches, or both attach it in different roles.
    SELECT run_id, earlier, later FROM sides
    GROUP BY run_id, earlier, later, resource
    HAVING count(DISTINCT is_first) = 2 AND count(producing_action) > 0
        AND (NOT bool_and(is_attachment) OR count(DISTINCT role) * 2 > count(*))
    UNION ALL
    SELECT a.run_id, earlier, later FROM alike a JOIN facts.edges e
        ON (e.run_id, e.consumer_encoder) = (a.run_id, later)
    WHERE e.producer_encoder > earlier
    UNION ALL
    SELECT a.run_id, earlier, later FROM alike a JOIN facts.edges e
        ON (e.run_id, e.producer_encoder) = (a.run_id, earlier)
    WHERE e.kind = 'data_flow' AND e.consumer_encoder != later AND list_contains(shared, e.resource)
    UNION ALL
    -- Tile functions count on the tile memory of their own pass.
    SELECT run_id, earlier, later FROM alike JOIN (FROM facts.draws WHERE phase > 0) USING (run_id)
    WHERE encoder IN (earlier, later)
    UNION ALL
    SELECT run_id, earlier, later FROM alike JOIN (FROM facts.edges WHERE cause = 'event') USING (run_id)
    WHERE consumer_encoder > earlier AND consumer_encoder <= later
)
SELECT
    run_id, later AS encoder, shared[1] AS resource, moved_bytes AS bytes_saved,
    moved_us * 2 / 3 + launch_us / 2 AS time_at_stake_us, moved_bound_us + launch_us AS most_saved_us,
    format(
        '`{}` stores `{}` only for `{}` to load again, which moves {}.',
        producer, array_to_string(shared, '`, `'), consumer, facts.size(moved_bytes)
    ) AS evidence,
    format('Merge the two encoders: put the draws of `{}` at the end of `{}`.', consumer, producer) AS fix,
    json_object('edit', 'merge_encoders', 'encoder', position, 'into', target) AS edit
FROM pairs
JOIN (
    SELECT
        run_id, list_sum([encoder_launch_ns, pass_launch_ns, fragment_stage_launch_ns, dispatch_barrier_ns]) / 1000
            AS launch_us
    FROM runs
) USING (run_id)
JOIN alike USING (run_id, earlier, later)
ANTI JOIN clashes USING (run_id, earlier, later)
