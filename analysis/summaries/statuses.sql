SELECT status, count(*) AS runs FROM runs GROUP BY status ORDER BY status DESC
