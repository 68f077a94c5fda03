-- Texels of 128 bits are filtered at a fraction of the rate, besides their traffic.
-- Needs a row of: stored.pass_resources WHERE is_sampled
SELECT
    run_id, encoder, resource, bytes // 2 AS bytes_saved, traffic_us / 2 AS time_at_stake_us,
    traffic_bound_us AS most_saved_us,
    format(
        '`{}` is sampled as {}, 128 bits a texel, and moves {}, {} of the traffic.',
        resource, format, facts.size(traffic_bytes), facts.percent(traffic_share)
    ) AS evidence,
    format('Use `format: {}` or smaller. This changes the values: 16 bits hold less.', replace(format, '32', '16'))
        AS fix,
    true AS changes_output,
    json_object('edit', 'set_format', 'resource', resource, 'format', replace(format, '32', '16')) AS edit
FROM facts.resources
WHERE is_sampled AND bits_per_pixel = 128 AND is_costly
