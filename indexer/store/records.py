"""Which drawings a shard holds. An update reads these tables, and no other part of an unchanged shard."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from indexer.store.manifest import Record, ShardEntry
from indexer.store.shard_folders import read_folder

RECORDS = "drawings.parquet"


def records_table(records: Sequence[Record]) -> pa.Table:
    """Return records as they are stored."""
    return pa.table(dict(zip(Record._fields, zip(*records, strict=True), strict=True)))


def encode_table(table: pa.Table, use_dictionary: bool = True) -> bytes:
    """Return a Parquet file."""
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", use_dictionary=use_dictionary)
    return bytes(sink.getvalue().to_pybytes())


def parse_table(content: bytes) -> pa.Table:
    """Return the table in a Parquet file."""
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)


def read_records(index: str, entry: ShardEntry) -> list[Record]:
    """Return a shard's drawings as it was written."""
    return [Record(**row) for row in parse_table(read_folder(index, entry, [RECORDS])[RECORDS]).to_pylist()]


def as_committed(entry: ShardEntry, written: Sequence[Record]) -> dict[str, Record]:
    """Return the drawings that are not deleted, as the entry has them, by their names in the shard."""
    deleted, present = set(entry.deleted), {}
    for record in written:
        if record.drawing not in deleted:
            drawing, stamp = entry.moved.get(record.drawing, (record.drawing, record.stamp))
            present[record.drawing] = record._replace(drawing=drawing, stamp=stamp)
    return present


def revised(entry: ShardEntry, written: Sequence[Record], present: Mapping[str, Record]) -> ShardEntry:
    """Return the entry for which `as_committed` gives `present`."""
    return replace(
        entry,
        **counts_of(list(present.values())),  # type: ignore[arg-type]
        deleted=[record.drawing for record in written if record.drawing not in present],
        moved={
            record.drawing: [now.drawing, now.stamp]
            for record in written
            if (now := present.get(record.drawing, record)) != record
        },
    )


def counts_of(records: Sequence[Record]) -> dict[str, int]:
    """Return the totals that an entry gives."""
    return {
        "drawings": len(records),
        "pages": sum(record.pages for record in records),
        "parts": sum(record.parts for record in records),
    }
