-- A sampled colour image that the GPU never writes could have 8 bits a texel.
-- Needs a row of: stored.pass_resources WHERE is_sampled
WITH images AS (
    SELECT
        *,
        'astc_4x4_' || CASE WHEN format LIKE '%srgb' THEN 'srgb' WHEN format LIKE '%Unorm' THEN 'ldr' ELSE 'hdr' END
            AS block_format
    FROM facts.resources
    WHERE is_sampled AND NOT is_written AND texture_type IN ('2d', '2dArray', 'cube', 'cubeArray')
        AND format IN ('rgba8Unorm', 'rgba8Unorm_srgb', 'bgra8Unorm', 'bgra8Unorm_srgb', 'rgba16Float',
            'rg11b10Float', 'rgb9e5Float')
)
SELECT
    run_id, encoder, resource, round(bytes * (1 - 8 / bits_per_pixel)) AS bytes_saved,
    traffic_us * if(compression = 'lossless', 0.25, 1 - 8 / bits_per_pixel) AS time_at_stake_us,
    traffic_bound_us AS most_saved_us,
    format(
        '`{}` is {} of {} with no block compression, and sampling it moves {}, {} of the traffic.',
        resource, facts.size(bytes), format, facts.size(traffic_bytes), facts.percent(traffic_share)
    ) AS evidence,
    format('Encode it as `{}`. This changes the picture: ASTC is lossy.', block_format) AS fix,
    true AS changes_output,
    json_object('edit', 'set_format', 'resource', resource, 'format', block_format) AS edit
FROM images
-- A pass that is mostly launches, and finds the image in the caches, is no shorter for fewer bytes.
ANTI JOIN (FROM facts.passes WHERE top_cause = 'launches' AND top_limiter != 'device_memory_limiter')
    USING (run_id, encoder)
-- Nearly every image could be compressed, so the bar is higher than for other rules. A small one stays in the caches.
WHERE (is_costly AND traffic_share >= 0.4 OR time_share >= 0.03) AND bytes >= 256 * 1024
