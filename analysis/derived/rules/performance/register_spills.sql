-- More values are live at once than a thread has registers for.
-- Needs a row of: facts.shaders WHERE spilled_bytes > 0
SELECT
    run_id, encoder, command, pipeline, time_us * spilled_bytes / (spilled_bytes + 4 * registers) AS time_at_stake_us,
    format(
        '`{}` uses all {} registers of a thread, and spills {} bytes more to memory.',
        function, registers, spilled_bytes
    ) AS evidence,
    'Keep fewer values live at once: give a thread less to do, unroll less, or split the function.' AS fix
FROM facts.shaders
WHERE spilled_bytes > 0 AND free_share - stream_load >= 0.05
