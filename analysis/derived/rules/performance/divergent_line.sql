-- Lanes that are idle on every line are left empty by the grid or the geometry, and not by a branch.
-- Needs a row of: stored.shader_line_counts WHERE divergence >= 0.25
WITH branched AS (
    SELECT *, 1 - (1 - divergence) / (1 - min(divergence) OVER (PARTITION BY run_id, pipeline)) AS idle
    FROM facts.lines WHERE divergence < 1
), worst AS (
    SELECT *, sum(cost * idle) OVER own AS wasted, sum(line_us * idle) OVER own AS wasted_us
    FROM branched
    WHERE idle >= 0.25
    WINDOW own AS (PARTITION BY run_id, pipeline)
    QUALIFY row_number() OVER (PARTITION BY run_id, pipeline ORDER BY cost * idle DESC, file, line) = 1
)
SELECT
    run_id, encoder, command, pipeline, file, line, wasted_us AS time_at_stake_us,
    format(
        '{} runs with {} of its lanes idle, and takes {} of the function. '
            || 'In all, branches leave lanes idle for {} of it.',
        place, facts.percent(divergence), facts.percent(cost), facts.percent(wasted)
    ) AS evidence,
    'Let the 32 threads of a SIMD group take the same branches and as many trips of a loop: sort or bin the work, '
        || 'or branch on a value that they share.' AS fix
FROM worst
-- Idle lanes cost issue slots. Those do not matter to a function that waits for memory, or to one with so few
-- SIMD groups that it takes as long as the longest of them.
SEMI JOIN (
    FROM facts.shaders
    WHERE core_load >= 0.75 * full_load AND core_load >= memory_load + 0.05 AND total_occupancy >= 20 * full_load
) USING (run_id, pipeline)
WHERE wasted >= 0.15
