-- The costliest encoders, dispatches and draws of one frame on the slowest chip. Those of one name count together.
WITH steady AS (
    -- The later frames, over which the frame interval is taken too.
    FROM encoders SEMI JOIN facts.slowest USING (run_id)
    QUALIFY frame > max(frame) OVER () // 2 OR max(frame) OVER () = 0
), whole AS (
    SELECT count(DISTINCT frame) AS frames, max(frame) > 0 AS has_frames, sum(gpu_time_us) AS whole_us FROM steady
), placed AS (
    SELECT run_id, encoder, label AS pass, dense_rank() OVER (PARTITION BY frame ORDER BY encoder) AS position
    FROM steady SEMI JOIN commands USING (run_id, encoder)
), counted AS (
    SELECT count(*) / (SELECT frames FROM whole) AS dispatches
    FROM commands SEMI JOIN steady USING (run_id, encoder) WHERE kind = 'dispatch'
), named AS (
    SELECT
        'encoder' AS part, label || if(is_estimated, ' (estimated)', '') AS name,
        gpu_time_us, COLUMNS('^top_')
    FROM steady
    UNION ALL BY NAME
    SELECT
        CASE WHEN kind != 'dispatch' THEN 'draw' WHEN dispatches > 8 THEN 'pipeline' ELSE 'dispatch' END AS part,
        if(part = 'pipeline', pipeline, pass || ': ' || label) AS name,
        if(part = 'dispatch', position << 32 | command, NULL) AS place,
        gpu_time_us, COLUMNS('^top_')
    FROM commands JOIN placed USING (run_id, encoder), counted
    WHERE kind IN ('draw', 'tile_dispatch') OR kind = 'dispatch' AND dispatches > 1
), alike AS (
    SELECT
        part, name, place, top_limiter, top_cause, count(*) AS count, sum(gpu_time_us) AS alike_us,
        sum(gpu_time_us * top_limiter_percent) AS limiter_sum, sum(gpu_time_us * top_cause_percent) AS cause_sum
    FROM named GROUP BY ALL
), weighed AS (
    SELECT
        *,
        sum(alike_us) OVER by_limiter AS limiter_us,
        sum(limiter_sum) OVER by_limiter / nullif(limiter_us, 0) AS limiter_percent,
        sum(cause_sum) OVER (PARTITION BY part, name, place, top_cause) AS cause_weight
    FROM alike
    WINDOW by_limiter AS (PARTITION BY part, name, place, top_limiter)
)
SELECT
    chip, has_frames, part, name,
    sum(count)::BIGINT // frames AS times,
    sum(alike_us) / frames AS time_us,
    100 * sum(alike_us) / nullif(whole_us, 0) AS share_percent,
    first(top_limiter ORDER BY limiter_us DESC, top_limiter) AS top_limiter,
    first(limiter_percent ORDER BY limiter_us DESC, top_limiter) AS top_limiter_percent,
    first(top_cause ORDER BY cause_weight DESC, top_cause) AS top_cause,
    count(*) OVER (PARTITION BY part) AS names
FROM weighed, whole, (SELECT chip FROM facts.slowest)
GROUP BY chip, has_frames, frames, whole_us, part, name, place
QUALIFY row_number() OVER (PARTITION BY part ORDER BY time_us DESC, name, place) <= if(part = 'draw', 5, 8)
ORDER BY list_position(['encoder', 'dispatch', 'pipeline', 'draw'], part), time_us DESC, name, place
