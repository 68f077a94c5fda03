"""Counters, table schemas and the Parquet store."""
