-- What usually helps a long encoder that keeps one unit busy. The first pattern that matches applies.
-- Needs a row of: facts.passes WHERE top_limiter_percent >= 50
WITH remedies (priority, pattern, remedy) AS (VALUES
    (1, '^(alu|f32)_', 'Do less arithmetic: `half`, fast math, approximations, or values worked out beforehand.'),
    (2, '^f16_', 'Do less arithmetic: approximations, or values worked out beforehand.'),
    (3, '^integer_and_complex', 'Use fewer integer multiplies, divisions, shifts and transcendental functions.'),
    (4, '^integer_', 'Simplify index arithmetic, comparisons and selects, and take them out of loops.'),
    (5, '^control_flow', 'Unroll short loops, and turn small branches into selects.'),
    (6, '^instruction_', 'Run fewer instructions: take work out of loops, and load vectors in place of scalars.'),
    (7, '^compute_shader_launch', 'Threads end faster than they start: give each more work, and launch fewer.'),
    (8, '^(vertex_shader_launch|tiler|cull_unit|clip_unit|shaded_vertex)',
        'Draw fewer vertices and primitives: cull on the CPU, index the meshes, and use levels of detail.'),
    (9, '^rasterizer', 'Draw fewer layers and fewer tiny triangles.'),
    (10, '^(fragment_shader|tile)_launch',
        'Tiles and fragments end faster than they start: use a smaller target, join cheap passes, '
            || 'or draw fewer tiny triangles.'),
    (11, 'interpolation', 'Pass fewer and smaller values from the vertex function to the fragment function.'),
    (12, '^texture_write', 'Write smaller formats, fewer attachments or fewer samples.'),
    (13, '^texture_',
        'Take fewer samples, or use mipmaps, smaller formats, bilinear filtering, or `gather` for one channel.'),
    (14, '^threadgroup_atomic', 'Combine values across the SIMD group, and do fewer threadgroup atomics.'),
    (15, '^(threadgroup|imageblock)',
        'Keep reused values in registers, and move 16 bytes at a time. In a render pass, blend fewer layers.'),
    (16, 'atomic', 'Combine values in the SIMD group or in threadgroup memory, and do fewer device atomics.'),
    (17, '^l1_cache', 'Avoid spills, and thread arrays that are indexed by a variable.'),
    (18, '^buffer_', 'Load and store vectors, at neighbouring addresses, and keep reused values in registers.'),
    (19, '^(l1_fill|last_level_cache)',
        'Reuse data within a threadgroup: work on blocks, and use smaller types and formats.'),
    (20, '^(system_level_cache|device_memory)',
        'Move fewer bytes: use smaller types and compressed textures, and fuse passes so that data is read once.'),
    (21, '^ray_tracing', 'Trace fewer, shorter or more coherent rays, and accept any hit for shadows.'),
    (22, '^(parameter_buffer|tile_list)', 'Draw fewer tiny or long triangles, and keep neighbours together.'),
    (23, '^neural_accelerator', 'Multiply smaller matrices, or skip the blocks that are zero or masked.')
), limited AS (
    FROM facts.passes
    WHERE share >= 0.1 AND top_limiter_percent >= 50 AND coalesce(top_cause, 'limiter') = 'limiter' AND NOT is_estimated
    QUALIFY row_number() OVER (PARTITION BY run_id, label ORDER BY gpu_time_us DESC, encoder) = 1
)
SELECT
    run_id, encoder,
    format(
        '`{}` takes {} of the time, and its top limiter is `{}`, at {:.0f}%.',
        label, facts.percent(share), top_limiter, top_limiter_percent
    ) AS evidence,
    remedy || ' Some of these change the results.' AS fix,
    true AS changes_output
FROM limited JOIN remedies ON regexp_matches(top_limiter, pattern)
QUALIFY row_number() OVER (PARTITION BY run_id, encoder ORDER BY priority) = 1
