FROM runs ORDER BY scenario, params, cores, chip, overrides, created_at
