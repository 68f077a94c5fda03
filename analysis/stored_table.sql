-- Files differ in their columns, and a folder called chip=... must not override the column of that name.
CREATE {kind} stored.{table} AS FROM read_parquet([{files}], union_by_name = true, hive_partitioning = false)
