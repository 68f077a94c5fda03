"""Short ways to declare a table's columns."""

import pyarrow as pa

TEXT, WHOLE, REAL, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
REPEATED_TEXT = pa.dictionary(pa.int32(), TEXT)


def each(kind: pa.DataType, names: str) -> list[tuple[str, pa.DataType]]:
    """A column of this type for each word of `names`."""
    return [(name, kind) for name in names.split()]
