"""The search cache: each shard's arrays in one Arrow file, which a search maps into memory.

A random read costs milliseconds from Parquet or Zarr, and microseconds from a memory map.
"""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.lib.format import dtype_to_descr

from indexer.arrays import Array
from indexer.cache_files import CHECKSUM_BYTES, is_whole, writing_whole
from indexer.cache_folder import cache_folder, source_digest
from indexer.extraction import Source
from indexer.locations import absolute, local_state
from indexer.store.manifest import DamageError, Index, Manifest, ShardEntry, last_commit, read_manifest
from indexer.store.shard import Shard, Texts
from indexer.strokes.sheets import Sheets
from indexer.vocabulary.postings import Postings
from indexer.vocabulary.representatives import Vocabulary, merged

#: Bytes. Past this, the shards used longest ago are removed, but never those of the index being opened.
CACHE_LIMIT = 8 << 30
#: Shards that are decoded at once. Each takes a few hundred megabytes meanwhile.
DECODING_THREADS = 2


def _as_column(array: Array) -> pa.Array:
    content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return pa.LargeListArray.from_arrays([0, len(content)], content)


def _save(shard: Shard, path: Path) -> None:
    arrays = shard.sheets._asdict() | shard.postings._asdict() | shard.texts._asdict() | shard.vocabulary._asdict()
    layout = {name: (dtype_to_descr(array.dtype), array.shape) for name, array in arrays.items()}
    notes = {"layout": json.dumps(layout), "sources": json.dumps(shard.sources)}
    table = pa.table({name: _as_column(array) for name, array in arrays.items()}, metadata=notes)
    with writing_whole(path) as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def _path_of(entry: ShardEntry) -> Path:
    return cache_folder() / "shards" / f"{entry.checksum[:32]}-{source_digest(__name__)}.arrow"


def _is_sound(path: Path) -> bool:
    """Say whether a cached shard is whole. Reading it all takes longer than a search, so a note beside it says
    when it was last read. That holds for the day, unless the file is written to.
    """
    note, today = path.with_suffix(".checked"), f"{local_state(path.stat())} {date.today()}".encode()
    if not (note.exists() and note.read_bytes() == today):
        if not is_whole(path):
            return False
        note.write_bytes(today)
    note.touch()
    return True


def _map(path: Path) -> Shard:
    with pa.memory_map(str(path)) as file:
        batch = pa.ipc.open_file(file.read_buffer(file.size() - CHECKSUM_BYTES)).get_batch(0)
    notes, arrays = batch.schema.metadata, {}
    for name, (fields, shape) in json.loads(notes[b"layout"]).items():
        dtype = np.dtype(fields if isinstance(fields, str) else [tuple(field) for field in fields])
        arrays[name] = np.frombuffer(batch[name].values.buffers()[1] or b"", dtype, int(np.prod(shape))).reshape(shape)
        arrays[name].flags.writeable = False
    sources = [Source(*row) for row in json.loads(notes[b"sources"])]
    groups: list[Any] = [kind(*map(arrays.__getitem__, kind._fields)) for kind in (Sheets, Postings, Texts, Vocabulary)]
    return Shard(sources, groups[0], groups[1], groups[2], groups[3], np.ones(len(sources), bool))


def _last_use(path: Path) -> float:
    note = path.with_suffix(".checked")
    return (note if note.exists() else path).stat().st_mtime


def _make_room(folder: Path, in_use: set[Path]) -> None:
    with contextlib.suppress(OSError):  # another process is doing the same
        total = 0
        for path in sorted({*folder.iterdir()} - {*folder.glob("*.checked")}, key=_last_use, reverse=True):
            total += path.stat().st_size
            if total > CACHE_LIMIT and path not in in_use:
                path.with_suffix(".checked").unlink(missing_ok=True)
                path.unlink()


def drop_damaged(manifest: Manifest) -> int:
    """Read this machine's cached copies of a commit's shards. Remove the damaged ones, and return how many."""
    damaged = [path for path in map(_path_of, manifest.shards) if path.exists() and not is_whole(path)]
    for path in damaged:
        path.unlink(missing_ok=True)
    return len(damaged)


def _as_committed(shard: Shard, entry: ShardEntry) -> Shard:
    if not (entry.deleted or entry.moved):
        return shard
    deleted, names = set(entry.deleted), {old: new for old, (new, _) in entry.moved.items()}
    return shard._replace(
        sources=[source._replace(drawing=names.get(source.drawing, source.drawing)) for source in shard.sources],
        live=np.array([source.drawing not in deleted for source in shard.sources]),
    )


def _fill(index: Index, entry: ShardEntry, path: Path) -> Shard:
    from indexer.store.shard_files import read_shard  # Zarr and Parquet are slow to import

    try:
        _save(read_shard(absolute(index), entry), path)
    except DamageError as error:
        raise DamageError(f"{error}; run `symspot verify`, then `symspot index`") from None
    return _map(path)


def open_shards(index: Index, manifest: Manifest) -> list[Shard]:
    """Map the shards of a commit, first caching those that are missing or damaged."""
    folder = cache_folder() / "shards"
    folder.mkdir(parents=True, exist_ok=True)
    entries = manifest.shards
    paths = [*map(_path_of, entries)]
    shards: dict[int, Shard] = {}
    for number, path in enumerate(paths):
        with contextlib.suppress(OSError, pa.ArrowInvalid):
            if _is_sound(path):
                shards[number] = _map(path)
    if missing := [number for number in range(len(paths)) if number not in shards]:
        with ThreadPoolExecutor(DECODING_THREADS) as threads:
            filled = threads.map(lambda number: _fill(index, entries[number], paths[number]), missing)
            shards.update(zip(missing, filled, strict=True))
        _make_room(folder, set(paths))
    vocabulary = merged([shard.vocabulary for shard in shards.values()])
    return [_as_committed(shards[k], entry)._replace(vocabulary=vocabulary) for k, entry in enumerate(entries)]


def open_index(index: Index) -> tuple[Manifest, list[Shard]]:
    """Open the last commit. Should a job replace its shards meanwhile, open the commit of that job."""
    while True:
        manifest = read_manifest(index)
        try:
            return manifest, open_shards(index, manifest)
        except DamageError:
            if last_commit(index) == manifest.commit:
                raise
