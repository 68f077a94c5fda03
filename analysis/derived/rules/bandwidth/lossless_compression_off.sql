-- A texture with a real part of the traffic, which only its usage, its storage or a flag keeps uncompressed.
-- Needs a row of: stored.resources WHERE compression = 'none'
WITH plain AS (
    SELECT
        *,
        why_not_lossless LIKE '%its usage%' AS asks_too_much,
        (needed_usage LIKE '%shaderWrite%') IS true AS needs_writes,
        (needed_usage LIKE '%pixelFormatView%') IS true AS needs_views
    FROM facts.resources
    WHERE compression = 'none' AND (is_costly OR traffic_share >= 0.1)
        AND NOT regexp_matches(why_not_lossless, 'memoryless|not renderable|backed by|smaller than')
        -- Noise does not compress.
        AND (is_written OR lossless_ratio >= 1.1) IS NOT false
)
SELECT
    run_id, encoder, resource, traffic_bound_us AS most_saved_us,
    if(is_waited_for, traffic_us / 2, 0) AS time_at_stake_us,
    format(
        'Lossless compression is off for `{}`, because {}. It moves {}, {} of the traffic.',
        resource, replace(why_not_lossless, '; ', ', and '), facts.size(traffic_bytes), facts.percent(traffic_share)
    ) AS evidence,
    concat_ws(
        ' ',
        if(needs_writes, 'Write it as a render target, and not from a shader.', NULL),
        if(needs_views, 'View it only in its own format, or in that format''s sRGB twin.', NULL),
        if(
            asks_too_much AND NOT (needs_writes OR needs_views),
            format('Its commands need only `usage: [{}]`.', replace(coalesce(needed_usage, 'shaderRead'), ' ', ', ')),
            NULL
        ),
        if(why_not_lossless LIKE '%optimized_contents%', 'Leave `allow_gpu_optimized_contents` on.', NULL),
        if(
            why_not_lossless LIKE '%is shared%',
            'Use `storage: private`, or, if the CPU must reach it, run an `optimize_for_gpu_access` blit once.',
            NULL
        )
    ) AS fix,
    if(needs_writes OR needs_views, NULL, json_object('edit', 'allow_lossless', 'resource', resource)) AS edit
FROM plain
LEFT JOIN (
    SELECT
        run_id, resource,
        bool_or(memory_load >= 0.99 * top_limiter_percent / 100 OR top_cause = 'memory_latency') AS is_waited_for
    FROM facts.traffic JOIN facts.passes USING (run_id, encoder) GROUP BY ALL
) USING (run_id, resource)
