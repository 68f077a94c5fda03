-- A stage was held up by an encoder from which it takes no data. Off the critical path, that costs nothing.
-- Needs a row of: stored.dependencies WHERE cause IN ('write_after_read', 'separate_parts', 'heap', 'fence')
WITH held AS (
    SELECT
        e.*, least(w.end_us - w.start_us, before.end_us - before.start_us) AS overlap_us,
        e.producer_encoder < e.consumer_encoder - p.position AS is_across_frames, p.position, p.top_limiter_percent
    FROM (FROM facts.stage_waits SEMI JOIN critical_path USING (run_id, encoder, stage)) w
    JOIN facts.edges e ON (e.run_id, e.consumer_encoder, e.producer_encoder) = (w.run_id, w.encoder, w.after_encoder)
    JOIN facts.stage_waits before
        ON (before.run_id, before.encoder, before.stage) = (w.run_id, w.after_encoder, w.after_stage)
    JOIN facts.passes p ON (p.run_id, p.encoder) = (w.run_id, w.encoder)
    WHERE w.cause IN ('write_after_read', 'separate_parts', 'heap', 'fence')
    QUALIFY bool_and(e.cause IN ('write_after_read', 'separate_parts', 'heap', 'fence'))
        OVER (PARTITION BY w.run_id, w.encoder, w.stage)
), untracked AS (
    -- A fence may be what orders these, if only through other encoders.
    SELECT run_id, min(encoder) AS first_user, max(encoder) AS last_user
    FROM facts.uses SEMI JOIN (FROM facts.resources WHERE is_written AND NOT is_tracked) USING (run_id, resource)
    GROUP BY run_id, resource
), judged AS (
    SELECT
        *,
        EXISTS (
            FROM facts.uses u
            WHERE (u.run_id, u.encoder, u.resource) = (h.run_id, h.consumer_encoder, h.resource)
                AND u.producing_action = 'store' AND u.consuming_action IS DISTINCT FROM 'load' AND u.view IS NULL
        ) AS replaces_all
    FROM held h
    -- On one channel, a frame's work follows that of the frame before in any case.
    WHERE NOT (is_across_frames AND producer_stage = consumer_stage) AND NOT (cause = 'fence' AND EXISTS (
        FROM untracked u
        WHERE u.run_id = h.run_id
            AND (is_across_frames OR first_user <= producer_encoder AND last_user >= consumer_encoder)
    ))
)
SELECT
    run_id, consumer_encoder AS encoder, resource,
    overlap_us * (1 - coalesce(top_limiter_percent, 0) / 100) AS time_at_stake_us, overlap_us AS most_saved_us,
    format(
        '`{}` waits for `{}`{}, and takes no data from it: ',
        consumer, producer, if(is_across_frames, ' of the frame before', '')
    ) || CASE cause
        WHEN 'write_after_read' THEN format('it writes over `{}`, which that one reads.', resource)
        WHEN 'separate_parts' THEN format('they use separate parts of `{}`, which Metal tracks as a whole.', resource)
        WHEN 'heap' THEN format('they use different resources of the heap `{}`, which Metal tracks as one.', primitive)
        ELSE format('the fence `{}` protects nothing between them.', primitive)
    END AS evidence,
    CASE cause
        WHEN 'write_after_read' THEN if(
            is_across_frames,
            format('Keep a copy of `{}` for each frame in flight.', resource),
            format('Give `{}` and its readers a second resource in place of `{}`.', consumer, resource)
        ) || if(replaces_all, '', ' This changes the results, unless it writes all that they read.')
        WHEN 'separate_parts' THEN 'Split it into a resource for each part, or leave it untracked and use fences.'
        WHEN 'heap' THEN 'Take the resources out of the heap, or leave it untracked and use fences.'
        ELSE 'Take the wait out.'
    END AS fix,
    cause = 'write_after_read' AND NOT replaces_all AS changes_output,
    CASE
        WHEN cause = 'heap' THEN json_object('edit', 'leave_heap', 'heap', primitive)
        WHEN cause = 'fence' THEN json_object('edit', 'drop_fence_wait', 'encoder', position, 'fence', primitive)
        WHEN cause = 'write_after_read' AND NOT is_across_frames
            THEN json_object('edit', 'use_second_resource', 'encoder', position, 'resource', resource)
    END AS edit
FROM judged
