"""The two wide tables of counters. Their values stay in arrays, since a dict for each row would be slow."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sim.counters.readings import NAMES
from sim.counters.tables.rows import Rows
from sim.replay.pricing.block_counts import Reals


class CounterRows(NamedTuple):
    keys: Rows  # the columns that are not counters
    values: Reals  # [row, position in NAMES]; NaN for NULL


def counter_table(runs: Mapping[str, CounterRows], schema: pa.Schema) -> pa.Table:
    """`runs` is by run id."""
    table = pa.Table.from_pylist([key | {"run_id": run} for run, own in runs.items() for key in own.keys])
    columns = dict(zip(table.column_names, table.columns, strict=True))
    values, count = np.concatenate([own.values for own in runs.values()]).T.ravel(), table.num_rows
    joined = pa.array(values, from_pandas=True)  # which makes NaN null
    columns |= {name: joined.slice(position * count, count) for position, name in enumerate(NAMES)}
    unmodelled = pa.nulls(count, pa.float64())
    return pa.table([columns.get(name, unmodelled) for name in schema.names], schema=schema)
