"""The index's one vocabulary, which the workers share and only append to.

Searches do not read it, since a shard has a copy of each representative that it uses. So to lose a file here costs no
result: a later shard adds others.
"""

import contextlib
import re

import numpy as np
import pyarrow as pa

from indexer.arrays import Array, UInt64s
from indexer.locations import create, files_under, read
from indexer.store.records import encode_table, parse_table
from indexer.vocabulary.clustering import new_representatives
from indexer.vocabulary.representatives import BUCKET_SHIFT, Vocabulary, make_vocabulary, merged


def binary_column(rows: Array) -> pa.Array:
    """Return the rows of a contiguous array as binary values of one length."""
    return pa.Array.from_buffers(pa.binary(rows.itemsize * rows.shape[1]), len(rows), [None, pa.py_buffer(rows)])


def binary_rows(column: pa.ChunkedArray, dtype: str) -> Array:
    """Return what `binary_column` was given."""
    width = column.type.byte_width
    content = np.frombuffer(column.combine_chunks().buffers()[1] or b"", np.uint8, len(column) * width)
    return content.reshape(-1, width).view(dtype)


def encode_vocabulary(vocabulary: Vocabulary) -> bytes:
    """Return a Parquet file."""
    return encode_table(pa.table({"id": vocabulary.ids, "mean": binary_column(vocabulary.means)}))


def decode_vocabulary(content: bytes) -> Vocabulary:
    """Return the representatives in a Parquet file whose ids are those of their means, and so are undamaged."""
    table = parse_table(content)
    ids = table["id"].to_numpy()
    found = make_vocabulary(ids >> BUCKET_SHIFT, binary_rows(table["mean"], "u1"))
    return Vocabulary._make(column[np.isin(found.ids, ids)] for column in found)


def grow_vocabulary(index: str, signatures: UInt64s, buckets: Array) -> Vocabulary:
    """Return an index's vocabulary, after adding what some parts call for. Of two workers that race, one adds."""
    folder = f"{index}/vocabulary"
    while True:
        names, pieces = sorted(name for name in files_under(folder) if re.fullmatch(r"\d{8}\.parquet", name)), []
        for name in names:
            with contextlib.suppress(OSError, KeyError, pa.ArrowException):
                pieces.append(decode_vocabulary(read(f"{folder}/{name}")))
        new = new_representatives(merged(pieces), signatures, buckets)
        with contextlib.suppress(FileExistsError):
            if len(new.ids):
                create(f"{folder}/{int(names[-1][:8]) + 1 if names else 1:08}.parquet", encode_vocabulary(new))
            return merged([*pieces, new])
