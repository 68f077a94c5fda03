"""A results folder: its Parquet files, their schemas and the ids of what they hold."""
