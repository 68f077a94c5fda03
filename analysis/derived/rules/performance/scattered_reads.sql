-- Reads that each open another page of DRAM get a fraction of its bandwidth, and may miss the TLB too.
-- Needs a row of: facts.shaders WHERE dram_pages_opened > 0 AND top_limiter = 'device_memory_limiter'
WITH scattered AS (
    SELECT
        *,
        dram_pages_opened * llc_line_bytes / dram_bytes_read AS opening,
        tlb_misses * llc_line_bytes / dram_bytes_read AS untranslated,
        device_memory_limiter / 100 - greatest(dense_load, core_load, launch_load) AS gain
    FROM facts.shaders JOIN (SELECT run_id, llc_line_bytes FROM runs) USING (run_id)
    WHERE dram_bytes_read > 0 AND stage = 'kernel'
)
SELECT
    run_id, s.encoder, s.command, pipeline, file, line, time_us * gain AS time_at_stake_us,
    format(
        '{} of the lines that `{}` reads from DRAM open another page{}, so DRAM is busy for {:.0f}% of the time '
            || 'where {} would do. Its costliest load is at {}:{}.',
        facts.percent(opening), function,
        if(untranslated >= 0.25, format(', and {} miss the TLB', facts.percent(least(untranslated, 1))), ''),
        device_memory_limiter, facts.percent(dense_load), file, line
    ) AS evidence,
    'Read runs of neighbouring lines: sort the indices, or store together what is read together.' AS fix
FROM scattered s JOIN facts.accesses a USING (run_id, pipeline)
WHERE memory = 'device' AND access = 'load' AND top_limiter = 'device_memory_limiter' AND gain >= 0.2
QUALIFY row_number() OVER (PARTITION BY run_id, pipeline ORDER BY cost DESC, file, line) = 1
