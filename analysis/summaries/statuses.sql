SELECT status, count(*) AS runs FROM stored.run_keys GROUP BY status ORDER BY status DESC
