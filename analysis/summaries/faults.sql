-- Each distinct reason why runs have no result, failures first.
SELECT status, error, count(*) AS runs
FROM runs
WHERE status <> 'ok'
GROUP BY status, error
ORDER BY status, runs DESC, error
