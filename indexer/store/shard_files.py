"""A shard on disk: tables in Parquet, arrays in Zarr. docs/format.md describes every column."""

import hashlib
import os
import uuid
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import zarr
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

from indexer.arrays import Array
from indexer.errors import StoreError
from indexer.extraction import Extract, Source
from indexer.geometry.sheet import DIRECTORY, count_before
from indexer.geometry.sheets import PAGE, Sheets
from indexer.parts.frames import KIND_NAMES
from indexer.parts.signature import WORDS
from indexer.reading.page import NO_WORDS
from indexer.store.manifest import ShardEntry, shard_folder
from indexer.store.shard import Shard, join_words, make_shard
from indexer.strokes.lines import LINE
from indexer.vocabulary.postings import POSTING, describe_representatives, invert, shelf_number

_CHUNK_ROWS = 1 << 20


def _columns(records: Array) -> dict[str, Array]:
    return {name: records[name] for name in records.dtype.names or ()}


def _records(table: pa.Table, dtype: np.dtype) -> Array:
    records = np.empty(len(table), dtype)
    for name, column in _columns(records).items():
        column[:] = table[name].to_numpy()
    return records


def _tables(shard: Shard, segments: Sequence[Array]) -> dict[str, pa.Table]:
    postings = shard.postings
    pages = dict(zip(Source._fields, zip(*shard.sources, strict=True), strict=True)) | _columns(shard.sheets.pages)
    pages["segments"] = np.cumsum([len(page) for page in segments])
    worn, kind_numbers, bands = describe_representatives(postings)
    kinds = pa.DictionaryArray.from_arrays(kind_numbers.astype(np.int8), KIND_NAMES)
    signatures = pa.Array.from_buffers(
        pa.binary(8 * WORDS), len(postings.frames), [None, pa.py_buffer(postings.signatures)]
    )
    return {
        "pages": pa.table(pages),
        "representatives": pa.table({"worn": worn, "kind": kinds, "band": bands, "postings": np.diff(postings.starts)}),
        "postings": pa.table(_columns(postings.frames) | {"signature": signatures}),
    }


def _checksum(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()):
        digest.update(name.encode() + b"\0" + hashlib.sha256((folder / name).read_bytes()).digest())
    return digest.hexdigest()


def write_shard(index: Path, extracts: Sequence[Extract]) -> ShardEntry:
    """Index some pages into a new shard, and return what the manifest should say of it."""
    shard, name = make_shard(extracts), uuid.uuid4().hex
    folder = shard_folder(index, name)
    folder.mkdir(parents=True)
    segments = [structured_to_unstructured(extract.segments[["x0", "y0", "x1", "y1"]]) for extract in extracts]
    for title, table in _tables(shard, segments).items():
        pq.write_table(table, folder / f"{title}.parquet", compression="zstd", use_dictionary=title != "postings")
    arrays = {
        "ink_present": shard.sheets.directory["present"],
        "ink_tiles": shard.sheets.tiles,
        "ink_kinds": shard.sheets.kinds,
        "lines": structured_to_unstructured(shard.sheets.lines),
        "segments": np.concatenate(segments),
    }
    group = zarr.create_group(folder / "arrays.zarr")
    for title, array in arrays.items():
        group.create_array(title, data=array, chunks=(max(1, min(len(array), _CHUNK_ROWS)), *array.shape[1:]))
    files = [path for path in folder.rglob("*") if path.is_file()]
    for path in files:
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    return ShardEntry(
        name=name,
        checksum=_checksum(folder),
        bytes=sum(path.stat().st_size for path in files),
        drawings=sum(source.page == 1 for source in shard.sources),
        pages=len(shard.sources),
        parts=len(shard.postings.frames),
        representatives=len(shard.postings.envelopes),
    )


def read_shard(index: Path, entry: ShardEntry) -> Shard:
    """Read a shard whole. It is checked first, because Zarr reads a lost chunk as blank paper."""
    folder = shard_folder(index, entry.name)
    if _checksum(folder) != entry.checksum:
        raise StoreError(f"{index}: shard {entry.name} is damaged or missing; run `symspot index` again")
    pages, representatives, postings = (
        pq.read_table(folder / f"{name}.parquet") for name in ("pages", "representatives", "postings")
    )

    def array(name: str) -> Array:
        return np.asarray(zarr.open_array(folder / "arrays.zarr" / name, mode="r")[:])

    measures, present = _records(pages, PAGE), array("ink_present")
    directory = np.empty(len(present), DIRECTORY)
    directory["present"] = present
    directory["before"] = np.concatenate([count_before(page) for page in np.split(present, measures["directory"][:-1])])
    sheets = Sheets(
        measures, directory, array("ink_tiles"), array("ink_kinds"), unstructured_to_structured(array("lines"), LINE)
    )
    kinds = pc.index_in(representatives["kind"].cast(pa.string()), pa.array(KIND_NAMES)).to_numpy()
    owners = np.repeat(np.arange(len(representatives)), representatives["postings"].to_numpy())
    shelves = shelf_number(representatives["worn"].to_numpy(), kinds, representatives["band"].to_numpy())[owners]
    signatures = np.frombuffer(postings["signature"].combine_chunks().buffers()[1] or b"", "<u8", len(postings) * WORDS)
    sources = [Source(**row) for row in pages.select(Source._fields).to_pylist()]
    return Shard(
        sources,
        sheets,
        invert(_records(postings, POSTING), signatures.reshape(-1, WORDS), shelves, owners),
        join_words([NO_WORDS] * len(sources)),
        np.ones(len(sources), bool),
    )
