"""The file of an index's catalogue: a table of hits, with notes. It is derived from the shards, and safe to delete.

It is kept in the index, or in the user's cache folder if the index cannot be written.
"""

import contextlib
import re

import numpy as np
import pyarrow as pa

from indexer.arrays import Array
from indexer.cache_folder import cache_folder
from indexer.locations import files_under, read, remove, write
from indexer.store.records import encode_table, parse_table
from indexer.store.shard_folders import digest_of

#: A file's number, which rises, and the start of its checksum.
_NAME = re.compile(r"(\d{8})-([0-9a-f]{16})\.parquet")


def _folders(index: str) -> list[str]:
    return [f"{index}/catalogue", str(cache_folder() / "catalogues" / digest_of(index.encode(errors="replace"))[:32])]


def _files(index: str) -> list[tuple[int, str, str]]:
    """Return the number, the checksum and the location of each file, the newest first."""
    files = []
    for folder in _folders(index):
        with contextlib.suppress(OSError):
            names = filter(None, map(_NAME.fullmatch, files_under(folder)))
            files += [(int(name[1]), name[2], f"{folder}/{name[0]}") for name in names]
    return sorted(files, reverse=True)


def read_catalogue(index: str) -> tuple[bytes, Array] | None:
    """Return the notes and the rows of the newest file that is whole, if there is one."""
    for _, checksum, location in _files(index):
        with contextlib.suppress(OSError):
            if digest_of(content := read(location)).startswith(checksum):
                table = parse_table(content)
                columns = [column.to_numpy() for column in table.columns]
                return table.schema.metadata[b"notes"], np.asarray(np.rec.fromarrays(columns, names=table.column_names))
    return None


def write_catalogue(index: str, notes: bytes, rows: Array) -> None:
    """Store a catalogue in place of those before it."""
    columns = {name: np.ascontiguousarray(rows[name]) for name in rows.dtype.names or ()}
    content, older = encode_table(pa.table(columns, metadata={"notes": notes})), _files(index)
    name = f"{older[0][0] + 1 if older else 1:08}-{digest_of(content)[:16]}.parquet"
    in_index, in_cache = _folders(index)
    try:
        write(f"{in_index}/{name}", content)
    except OSError:
        write(f"{in_cache}/{name}", content)
    for *_, location in older:
        with contextlib.suppress(OSError):
            remove(location)
