"""A batch is the unit of writing: one Parquet file for each table of a group, all with the same name.

The file of the group's index table is written last, and its footer lists the checksums of the others. So a
batch counts only once it is whole, even where nothing can be renamed, and damage to any part of it shows.
"""

import contextlib
import json
import re
import uuid
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq

from sim.store.folder import Folder
from sim.store.schemas.columns import REPEATED_TEXT
from sim.store.schemas.groups import FORMAT_VERSION, Group
from tilesim.errors import StoreError

Tables = Mapping[str, pa.Table]

_FOOTER_KEY = b"tilesim"
_BATCH_NAME = re.compile(r"(?P<index>\w+)-\d{8}T\d{12}-[0-9a-f]{8}\.parquet")


class DamagedBatchError(StoreError):
    """The message names the file."""


@dataclass(frozen=True)
class Batch:
    name: str
    index: pa.Table
    files: Mapping[str, bytes]  # by table, the index among them


def index_of(file_name: str) -> str | None:
    """The table whose file completes this file's batch. None for a file that we did not write."""
    match = _BATCH_NAME.fullmatch(file_name)
    return match["index"] if match else None


def batch_names(folder: Folder, group: Group) -> list[str]:
    """Oldest first."""
    return sorted(name for name in folder.listing(group.index) if index_of(name) == group.index)


def encode(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    # Dictionaries of numbers, and the ranges of hundreds of counters, are slow to write and gain little.
    texts = [field.name for field in table.schema if field.type in (pa.string(), REPEATED_TEXT)]
    keys = [field.name for field in table.schema if field.type != pa.float64()]
    pq.write_table(
        table, sink, compression="zstd", use_dictionary=texts, write_statistics=keys, write_page_checksum=True
    )
    return bytes(sink.getvalue())


def decode(data: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True).read(use_threads=False)


def without_keys(table: pa.Table, key: str, keys: set[str]) -> pa.Table:
    if not keys:
        return table
    import pyarrow.compute as pc  # slow to load, and seldom needed

    return table.filter(pc.invert(pc.is_in(table[key], pa.array(keys, pa.string()))))


def write_batch(folder: Folder, group: Group, tables: Tables) -> None:
    name = f"{group.index}-{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:8]}.parquet"
    checksums = {}
    try:
        for table, rows in tables.items():
            if table != group.index and rows.num_rows:
                data = encode(rows)
                folder.write(f"{table}/{name}", data)
                checksums[table] = zlib.crc32(data)
    except StoreError:
        with contextlib.suppress(StoreError):
            for table in checksums:
                folder.delete(f"{table}/{name}")
        raise
    footer = json.dumps({"format_version": FORMAT_VERSION, "crc32": checksums})
    index = tables[group.index].replace_schema_metadata({_FOOTER_KEY: footer})
    folder.write(f"{group.index}/{name}", encode(index))


def read_batch(folder: Folder, group: Group, name: str) -> Batch | None:
    """None if another writer has just taken the batch away."""
    index_file = f"{group.index}/{name}"
    data = folder.read(index_file)
    if data is None:
        return None
    try:
        index = decode(data)
        footer = json.loads(index.schema.metadata[_FOOTER_KEY])
        folder.check_version(footer["format_version"])
        checksums = dict(footer["crc32"])
        index.column(group.key)
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise DamagedBatchError(f"{folder.describe(index_file)} is damaged") from error
    files = {group.index: data}
    for table, checksum in checksums.items():
        part = folder.read(f"{table}/{name}")
        if part is None or zlib.crc32(part) != checksum:
            fault = "missing" if part is None else "damaged"
            raise DamagedBatchError(f"{folder.describe(f'{table}/{name}')} is {fault}")
        files[table] = part
    return Batch(name, index, files)
