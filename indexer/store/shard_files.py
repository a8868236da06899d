"""A shard's files: tables in Parquet, arrays in Zarr. docs/format.md describes every column."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import zarr
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured
from zarr.core.buffer import cpu
from zarr.storage import MemoryStore

from indexer.arrays import Array
from indexer.extraction import Extract, Source
from indexer.parts.find import Parts, with_corners
from indexer.parts.frames import FRAME, KIND_NAMES
from indexer.reading.page import Words
from indexer.store.manifest import Record, ShardEntry
from indexer.store.records import counts_of, encode_table, parse_table, records_table
from indexer.store.shard import Shard, join_words, make_shard, words_of
from indexer.store.shard_folders import read_folder, write_folder
from indexer.store.vocabulary_files import (
    binary_column,
    binary_rows,
    decode_vocabulary,
    encode_vocabulary,
    grow_vocabulary,
)
from indexer.strokes.lines import LINE
from indexer.strokes.sheet import DIRECTORY, count_before
from indexer.strokes.sheets import PAGE, Sheets, sheet_of
from indexer.strokes.tone import spread_bits
from indexer.vocabulary.buckets import BANDS, bucket_number
from indexer.vocabulary.postings import POSTING, invert, kinds_of, representatives_of, signatures_of
from indexer.vocabulary.representatives import BUCKET_SHIFT, NO_VOCABULARY, Vocabulary

_CHUNK_ROWS = 1 << 20
_CORNERS = ["x0", "y0", "x1", "y1"]
_ARRAYS = "arrays.zarr/"


def _columns(records: Array) -> dict[str, Array]:
    return {name: records[name] for name in records.dtype.names or ()}


def _records(table: pa.Table, dtype: np.dtype) -> Array:
    records = np.empty(len(table), dtype)
    for name, column in _columns(records).items():
        column[:] = table[name].to_numpy()
    return records


def _tables(shard: Shard, segments: Sequence[Array]) -> dict[str, pa.Table]:
    postings, texts = shard.postings, shard.texts
    pages = dict(zip(Source._fields, zip(*shard.sources, strict=True), strict=True)) | _columns(shard.sheets.pages)
    pages |= {"segments": np.cumsum([len(page) for page in segments]), "words": texts.word_starts[1:]}
    ids, lengths = np.unique(representatives_of(postings), return_counts=True)
    kind_numbers, bands = np.divmod(ids >> BUCKET_SHIFT, BANDS)
    kinds = pa.DictionaryArray.from_arrays(kind_numbers.astype(np.int8), KIND_NAMES)
    text = pa.LargeStringArray.from_buffers(len(texts.word_boxes), *map(pa.py_buffer, texts[2:]))
    return {
        "pages": pa.table(pages),
        "representatives": pa.table({"kind": kinds, "band": bands, "postings": lengths, "id": ids}),
        "postings": pa.table(_columns(postings.frames) | {"signature": binary_column(signatures_of(postings))}),
        "words": pa.table(dict(zip(_CORNERS, texts.word_boxes.T, strict=True)) | {"text": text}),
    }


def write_shard(index: str, records: Sequence[Record], extracts: Sequence[Extract]) -> ShardEntry:
    """Index the pages of some drawings into a new shard, and return what the manifest should say of it."""
    shard, files = make_shard(extracts, partial(grow_vocabulary, index)), {}
    segments = [structured_to_unstructured(extract.segments[_CORNERS]) for extract in extracts]
    for title, table in (_tables(shard, segments) | {"drawings": records_table(records)}).items():
        files[f"{title}.parquet"] = encode_table(table, use_dictionary=title != "postings")
    used = np.isin(shard.vocabulary.ids, shard.postings.runs["representative"])
    files["means.parquet"] = encode_vocabulary(Vocabulary._make(column[used] for column in shard.vocabulary))
    arrays = {
        "ink_present": shard.sheets.directory["present"],
        "ink_tiles": shard.sheets.tiles,
        "ink_kinds": shard.sheets.kinds,
        "ink_tones": shard.sheets.tones,
        "ink_colours": shard.sheets.colours,
        "lines": structured_to_unstructured(shard.sheets.lines),
        "segments": np.concatenate(segments),
    }
    chunks: dict[str, cpu.Buffer] = {}
    group = zarr.create_group(MemoryStore(chunks))  # type: ignore[arg-type]
    for title, array in arrays.items():
        group.create_array(title, data=array, chunks=(max(1, min(len(array), _CHUNK_ROWS)), *array.shape[1:]))
    files |= {_ARRAYS + key: chunk.to_bytes() for key, chunk in chunks.items()}
    return write_folder(index, files, counts_of(records) | {"representatives": int(used.sum())})


def _array(files: dict[str, bytes], title: str) -> Array:
    chunks = {path: cpu.Buffer.from_bytes(content) for path, content in files.items()}
    return np.asarray(zarr.open_array(MemoryStore(chunks), path=_ARRAYS + title, mode="r")[:])  # type: ignore[arg-type]


def _has_tone(files: dict[str, bytes]) -> bool:
    """A shard of format 1 has none, no corner parts and no means. The first two are then derived from its ink."""
    return f"{_ARRAYS}ink_tones/zarr.json" in files


def _decode(files: dict[str, bytes]) -> Shard:
    pages, representatives, postings, words = (
        parse_table(files[f"{title}.parquet"]) for title in ("pages", "representatives", "postings", "words")
    )
    measures, present = _records(pages, PAGE), _array(files, "ink_present")
    directory = np.empty(len(present), DIRECTORY)
    directory["present"] = present
    directory["before"] = np.concatenate([count_before(page) for page in np.split(present, measures["directory"][:-1])])
    lines = unstructured_to_structured(_array(files, "lines"), LINE)
    tiles = _array(files, "ink_tiles")
    if _has_tone(files):
        tones, colours = _array(files, "ink_tones"), _array(files, "ink_colours")
        ids, vocabulary = representatives["id"].to_numpy(), decode_vocabulary(files["means.parquet"])
    else:
        tones, colours = spread_bits(tiles), np.zeros(len(tiles), np.uint8)
        kinds = np.array([*map(KIND_NAMES.index, representatives["kind"].to_pylist())], int)
        ids, vocabulary = bucket_number(kinds, representatives["band"].to_numpy()) << BUCKET_SHIFT, NO_VOCABULARY
    sheets = Sheets(measures, directory, tiles, _array(files, "ink_kinds"), tones, colours, lines)
    owners = np.repeat(ids, representatives["postings"].to_numpy())
    inverted = invert(_records(postings, POSTING), binary_rows(postings["signature"], "<u8"), owners, measures)
    texts = join_words([Words(np.column_stack([words[name] for name in _CORNERS]), words["text"].to_pylist())])
    texts = texts._replace(word_starts=np.append(0, pages["words"]))
    sources = [Source(**row) for row in pages.select(Source._fields).to_pylist()]
    for array in (*sheets, *inverted):
        array.flags.writeable = False
    return Shard(sources, sheets, inverted, texts, vocabulary, np.ones(len(sources), bool))


def read_shard(index: str, entry: ShardEntry) -> Shard:
    """Read a shard whole, as it was written."""
    files = read_folder(index, entry)
    return _decode(files) if _has_tone(files) else make_shard(_extracts(files))


def read_extracts(index: str, entry: ShardEntry) -> list[Extract]:
    """Return a shard's pages, with all that writing them into another shard needs."""
    return _extracts(read_folder(index, entry))


def _extracts(files: dict[str, bytes]) -> list[Extract]:
    shard, ends = _decode(files), parse_table(files["pages.parquet"])["segments"].to_numpy()
    segments = np.split(unstructured_to_structured(_array(files, "segments"), names=_CORNERS), ends[:-1])
    postings, frames = shard.postings, np.zeros(len(shard.postings.frames), FRAME)
    for name in ("x", "y", "ux", "uy"):
        frames[name] = postings.frames[name]
    frames["kind"] = kinds_of(postings)
    signatures = signatures_of(postings)
    counts = np.bincount(postings.frames["page"], minlength=len(shard.sources))
    by_page = np.split(np.argsort(postings.frames["page"], kind="stable"), np.cumsum(counts)[:-1])
    extracts = [
        Extract(
            source,
            sheet_of(shard.sheets, page),
            segments[page],
            Parts(frames[parts], signatures[parts]),
            words_of(shard, page),
        )
        for page, (source, parts) in enumerate(zip(shard.sources, by_page, strict=True))
    ]
    return (
        extracts if _has_tone(files) else [one._replace(parts=with_corners(one.parts, one.sheet)) for one in extracts]
    )
