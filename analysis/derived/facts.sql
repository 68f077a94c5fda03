-- What several rules and summaries need. Rules see the last frame of each run.

CREATE TABLE facts.findings (
    rule VARCHAR, category VARCHAR, run_id VARCHAR,
    encoder BIGINT, command BIGINT, resource VARCHAR, pipeline VARCHAR, file VARCHAR, line BIGINT,
    evidence VARCHAR, fix VARCHAR, changes_output BOOLEAN DEFAULT false,
    bytes_saved BIGINT, time_at_stake_us DOUBLE, most_saved_us DOUBLE, edit JSON
);

-- The run that a summary explains.
CREATE TABLE facts.slowest AS
SELECT run_id, chip, gpu_time_us, frame_interval_us, top_cause, top_cause_percent
FROM runs WHERE status = 'ok' ORDER BY gpu_time_us DESC, chip LIMIT 1;

CREATE MACRO facts.size(bytes) AS format_bytes(bytes::BIGINT);
CREATE MACRO facts.percent(share) AS round(100 * share)::BIGINT || '%';
-- A trial executes the scenario again, so a fix must stand to gain 1% of a frame.
CREATE MACRO facts.is_worth_a_trial(insight, run) AS insight.edits IS NOT NULL
    AND (insight.most_saved_us < 0.01 * coalesce(run.frame_interval_us, run.gpu_time_us)) IS NOT true;

-- A *load* is the share of a row's time for which the busiest of some units is busy. A fix pays only if the units
-- that it relieves are near `full_load`, and it cannot shorten the row past the load of those that it leaves alone.
-- Each `*` over all the counters takes milliseconds to plan, so only those that `kept` matches are passed on.
CREATE MACRO facts.with_loads(counters, kept) AS TABLE
SELECT
    run_id, encoder, COLUMNS(kept),
    greatest(
        f32_utilization, f16_utilization, integer_and_conditional_limiter, integer_and_complex_limiter,
        neural_accelerator_limiter, ray_tracing_limiter
    ) / 100 AS pipe_load,
    greatest(
        f32_limiter, f16_limiter, integer_and_conditional_limiter, integer_and_complex_limiter,
        neural_accelerator_limiter, ray_tracing_limiter,
        instruction_throughput_limiter - coalesce(instruction_pipe_wait, 0)
    ) / 100 AS core_load,
    greatest(
        device_memory_limiter, system_level_cache_limiter, last_level_cache_limiter, l1_fill_limiter
    ) / 100 AS memory_load,
    greatest(compute_shader_launch_limiter, fragment_shader_launch_limiter, tile_launch_limiter) / 100 AS launch_load,
    l1_cache_limiter / 100 AS l1_load,
    threadgroup_memory_limiter / 100 AS tile_load,
    texture_read_limiter / 100 AS texture_load
FROM query_table(counters);

CREATE MACRO facts.room(work) AS {
    'free_share': 1 - coalesce(work.overhead_percent, 0) / 100,
    'full_load': if(
        work.top_cause = 'few_threadgroups', work.top_limiter_percent, 100 - coalesce(work.overhead_percent, 0)
    ) / 100
};

-- `position` counts within the frame, as edits do. Encoders with one label count together in `share`.
CREATE TABLE facts.passes AS
WITH last_frame AS (
    FROM encoders QUALIFY frame = max(frame) OVER (PARTITION BY run_id)
), loaded AS (
    SELECT
        run_id, encoder, e.label, e.kind, e.gpu_time_us, e.top_limiter, e.top_limiter_percent, e.is_estimated,
        e.top_cause, p.queue, p.is_needed, c.partial_render_count, c.average_pixel_overdraw,
        COLUMNS('_load$'), unnest(facts.room(e)),
        -- A store stops in the caches, and costs DRAM nothing until it is pushed out.
        greatest(
            c.system_level_cache_limiter, c.last_level_cache_limiter, if(c.dram_bytes_written > 0, c.device_memory_limiter, 0)
        ) / 100 AS store_load,
        c.texture_write_limiter / 100 AS color_store_load
    FROM last_frame e
    JOIN facts.with_loads(
        'stored.encoder_counters',
        '^(partial_render_count|average_pixel_overdraw|dram_bytes_written|.*(cache|memory|write)_limiter)$'
    ) c USING (run_id, encoder)
    LEFT JOIN passes p USING (run_id, encoder)
)
SELECT
    *,
    encoder - min(encoder) OVER (PARTITION BY run_id) AS position,
    sum(gpu_time_us) OVER (PARTITION BY run_id, label) / sum(gpu_time_us) OVER (PARTITION BY run_id) AS share,
    -- Memory leads, with the cores well behind; or it is waited for; or the pass has parts with different limiters, and it may lead in one.
    (
        greatest(memory_load, texture_load) >= greatest(0.9 * top_limiter_percent / 100, 0.4 * full_load)
            AND core_load <= 0.9 * greatest(memory_load, texture_load)
        OR top_cause = 'memory_latency'
        OR memory_load >= 0.4 * full_load AND top_limiter_percent / 100 < 0.6 * full_load
    ) IS true AS is_memory_bound
FROM loaded;

CREATE TABLE facts.frames AS SELECT run_id, sum(gpu_time_us) AS frame_us FROM facts.passes GROUP BY run_id;

-- `dense_load` is DRAM's if its traffic streamed, and `stream_load` that or the SLC's if no byte moved in vain.
CREATE TABLE facts.commands AS
WITH moved AS (
    SELECT
        run_id, encoder, command, sum(bytes_read + bytes_written) AS moved_bytes,
        sum(least(bytes_read, bytes) + least(bytes_written, bytes)) AS distinct_bytes
    FROM command_resources SEMI JOIN facts.passes USING (run_id, encoder) JOIN resources USING (run_id, resource)
    GROUP BY ALL
)
SELECT
    run_id, encoder, command, c.label, c.kind, c.pipeline, c.gpu_time_us, c.top_limiter, c.top_limiter_percent,
    c.max_theoretical_occupancy, c.gpu_time_us / frame_us AS share, c.top_cause, c.top_cause_percent,
    c.threadgroups, c.simdgroups_per_threadgroup, c.mean_threadgroup_us, c.longest_threadgroup_us,
    COLUMNS('_load$'), unnest(facts.room(c)),
    least(device_memory_utilization / dram_efficiency, device_memory_limiter) / 100 AS dense_load,
    greatest(dense_load, system_level_cache_limiter / 100) * least(
        least(distinct_bytes, if(texture_accesses = 0, buffer_bytes_read + buffer_bytes_written, NULL))
            / nullif(moved_bytes, 0),
        1
    ) AS stream_load,
    total_occupancy, kernel_divergence, device_memory_limiter, dram_bytes_read, dram_pages_opened, tlb_misses,
    COLUMNS('^(kernel|vs|fs)_(invocations|occupancy|simd_instructions|alu_float_instructions)$'),
    f32_limiter, atomic_contention_limiter, texture_sample_calls, compression_ratio_of_texture_memory_read
FROM commands c
JOIN facts.with_loads(
    'stored.command_counters',
    '^(command|(kernel|vs|fs)_.*|(device_memory|system_level_cache|dram|buffer_bytes)_.*|texture_(accesses|sample_calls)'
        || '|total_occupancy|tlb_misses|(f32|atomic_contention)_limiter|compression_ratio_of_texture_memory_read)$'
) USING (run_id, encoder, command)
JOIN (SELECT run_id, dram_efficiency FROM runs) USING (run_id)
LEFT JOIN moved USING (run_id, encoder, command)
JOIN facts.frames USING (run_id)
SEMI JOIN facts.passes USING (run_id, encoder);

-- No draw can move past a tile dispatch, so each starts a new `phase` of its pass.
CREATE TABLE facts.draws AS
SELECT
    d.*, c.gpu_time_us, c.fs_invocations,
    count(*) FILTER (opacity = 'tile_dispatch') OVER (PARTITION BY run_id, encoder ORDER BY command) AS phase
FROM draws d JOIN facts.commands c USING (run_id, encoder, command);

CREATE TABLE facts.edges AS
SELECT d.* FROM dependencies d SEMI JOIN facts.passes p ON p.run_id = d.run_id AND p.encoder = d.consumer_encoder;

-- The time for which an encoder loads the memory system is shared out by bytes. It is at stake only where
-- memory holds the encoder back. At best, the bytes take with them their share of all that the cores leave.
CREATE TABLE facts.traffic AS
SELECT
    run_id, encoder, command, resource, llc_bytes_read, llc_bytes_read + bytes_written AS bytes,
    bytes / nullif(sum(bytes) OVER (PARTITION BY run_id, encoder), 0) AS part,
    gpu_time_us * memory_load * part * is_memory_bound::INTEGER AS time_us,
    gpu_time_us * least(part * free_share, greatest(free_share - core_load, 0)) AS bound_us
FROM command_resources JOIN facts.passes USING (run_id, encoder);

-- `action_us` is for an attachment's load and store actions together.
CREATE TABLE facts.uses AS
SELECT
    u.*, p.label, p.position, p.is_needed, p.partial_render_count,
    greatest(p.store_load, if(u.role LIKE 'color%', p.color_store_load, 0))
        >= greatest(0.97 * p.top_limiter_percent / 100, 0.5 * p.full_load) AS waits_for_stores,
    t.time_us AS action_us, t.bound_us AS action_bound_us
FROM pass_resources u
JOIN facts.passes p USING (run_id, encoder)
LEFT JOIN (FROM facts.traffic WHERE command IS NULL) t USING (run_id, encoder, resource);

-- `encoder` is the one with most of its traffic.
CREATE TABLE facts.resources AS
WITH by_encoder AS (
    SELECT run_id, resource, encoder, sum(bytes) AS bytes, sum(time_us) AS time_us, sum(bound_us) AS bound_us
    FROM facts.traffic GROUP BY ALL
), moved AS (
    SELECT
        run_id, resource, first(encoder ORDER BY bytes DESC, encoder) AS encoder, sum(time_us) AS traffic_us,
        sum(bound_us) AS traffic_bound_us, sum(bytes) AS traffic_bytes,
        traffic_bytes / nullif(sum(sum(bytes)) OVER (PARTITION BY run_id), 0) AS traffic_share
    FROM by_encoder GROUP BY run_id, resource
), used AS (
    SELECT
        run_id, resource, bool_or(is_sampled) AS is_sampled,
        count(producing_action) > 0 AS is_written, bool_or(is_attachment) AS is_attached
    FROM facts.uses GROUP BY ALL
)
SELECT *, traffic_us / frame_us AS time_share, time_share >= 0.01 AS is_costly
FROM resources
JOIN facts.frames USING (run_id) LEFT JOIN moved USING (run_id, resource) LEFT JOIN used USING (run_id, resource);

-- Each function, with the counters of its longest command. A draw's functions split its time by instructions.
CREATE TABLE facts.shaders AS
WITH parts AS (
    SELECT c.* EXCLUDE (pipeline), unnest(
        [
            {'pipeline': if(d.command IS NULL, c.pipeline, NULL), 'part': 1, 'f32': kernel_alu_float_instructions},
            {
                'pipeline': d.vertex_pipeline, 'f32': vs_alu_float_instructions,
                'part': vs_simd_instructions / nullif(vs_simd_instructions + fs_simd_instructions, 0)
            },
            {
                'pipeline': d.fragment_pipeline, 'f32': fs_alu_float_instructions,
                'part': fs_simd_instructions / nullif(vs_simd_instructions + fs_simd_instructions, 0)
            }
        ],
        recursive := true
    )
    FROM facts.commands c LEFT JOIN facts.draws d USING (run_id, encoder, command)
), summed AS (
    SELECT
        run_id, pipeline, encoder, command, top_limiter, top_limiter_percent, f32_limiter,
        atomic_contention_limiter, f32 / 100 AS f32_share, top_cause, simdgroups_per_threadgroup, threadgroups,
        COLUMNS('_load$'), free_share, total_occupancy,
        device_memory_limiter, dram_bytes_read, dram_pages_opened, tlb_misses,
        sum(gpu_time_us * part) OVER own AS time_us, sum(share * part) OVER own AS time_share
    FROM parts
    WHERE part > 0
    WINDOW own AS (PARTITION BY run_id, pipeline)
    QUALIFY row_number() OVER (PARTITION BY run_id, pipeline ORDER BY gpu_time_us * part DESC, encoder, command) = 1
)
SELECT
    s.*, p.function, p.stage, p.registers, p.spilled_bytes, p.max_theoretical_occupancy, p.occupancy_limit,
    p.static_threadgroup_memory_length, p.stack_bytes, p.max_total_threads_per_threadgroup
FROM summed s JOIN pipelines p USING (run_id, pipeline)
-- A function that takes less of the frame is not worth a developer's time.
WHERE time_share >= 0.02;

-- A line that traces rays stands for the traversal, whose branches and addresses are not the user's.
CREATE TABLE facts.lines AS
SELECT
    run_id, pipeline, encoder, command, file, line, divergence, cost_percent / 100 AS cost,
    non_alu_cost_percent / 100 AS waiting_cost,
    s.time_us * cost AS line_us, format('{}:{} in `{}`', file, line, s.function) AS place
FROM shader_lines JOIN facts.shaders s USING (run_id, pipeline)
ANTI JOIN (FROM shader_instructions WHERE instruction_type = 'Ray Tracing') USING (run_id, pipeline, file, line);

CREATE TABLE facts.accesses AS
SELECT
    l.*, a.memory, a.access, a.passes_per_access AS passes, a.fewest_passes_per_access AS fewest_passes,
    a.hottest_address_share, a.is_compare_exchange,
    (a.is_compare_exchange OR a.is_float_sum AND NOT float_atomics) IS true AS is_retried
FROM shader_accesses a JOIN facts.lines l USING (run_id, pipeline, file, line)
JOIN (SELECT run_id, float_atomics FROM runs) USING (run_id)
WHERE l.cost >= 0.05 AND a.passes_per_access > 0;
