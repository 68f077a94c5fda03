-- The first insights on the slowest chip, how many it has, and whether `advise` can try any.
SELECT chip, rank, message, count(*) OVER () AS insights, bool_or(facts.is_worth_a_trial(i, r)) OVER () AS has_edits
FROM insights i JOIN facts.slowest r USING (run_id)
ORDER BY rank
LIMIT 3
