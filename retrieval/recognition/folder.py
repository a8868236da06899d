"""Read a folder of models. Their entries are cached by content, so that only new and changed files are prepared."""

import contextlib
import hashlib
import io
import os
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq

from indexer.cache_folder import cache_folder, source_digest
from indexer.errors import ExampleError, SymspotError
from indexer.reading.archive import Skipped, list_archive
from indexer.reading.drawings import SUFFIXES
from retrieval.query.example_files import Named, content_of
from retrieval.recognition.entries import ModelEntry, make_entry
from retrieval.results.saving import save_file
from retrieval.symbol import SYMBOL_SUFFIX

MODEL_SUFFIXES = {*SUFFIXES, SYMBOL_SUFFIX}
#: The cache keeps this many libraries, the last written. A model takes about 3 kB.
MOST_CACHED = 64


def choose_models(names: Sequence[str]) -> list[str]:
    """Return those of a folder's files that are models. A saved symbol stands in for the picture of its name."""
    paths = [PurePosixPath(name) for name in names]
    saved = {path.with_suffix("") for path in paths if path.suffix.lower() == SYMBOL_SUFFIX}
    return [
        name
        for name, path in zip(names, paths, strict=True)
        if not any(part.startswith(".") for part in path.parts)
        and (suffix := path.suffix.lower()) in MODEL_SUFFIXES
        and (suffix == SYMBOL_SUFFIX or path.with_suffix("") not in saved)
    ]


def list_models(folder: Path) -> tuple[list[tuple[str, Path]], list[Skipped]]:
    """Return the name within a folder and the path of each model, and what could not be looked at."""
    listing = list_archive(folder, suffixes=MODEL_SUFFIXES)
    paths = dict(listing.drawings)
    return [(name, paths[name]) for name in choose_models([*paths])], listing.skipped


def skipped_for(name: str, error: ExampleError) -> Skipped:
    """Word the fault of a model, whose message begins with its name or path."""
    return Skipped(name, str(error).partition(f"{name}: ")[2] or str(error))


def _recall(path: Path) -> dict[bytes, ModelEntry]:
    try:
        rows = pq.ParquetFile(path, page_checksum_verification=True).read().to_pylist()
    except OSError, pa.ArrowException:
        return {}
    return {row["digest"]: ModelEntry(*(row[field] for field in ModelEntry._fields)) for row in rows}


def _remember(path: Path, entries: dict[bytes, ModelEntry]) -> None:
    table = pa.Table.from_pylist([{"digest": digest, **entry._asdict()} for digest, entry in entries.items()])
    pq.write_table(table, content := io.BytesIO(), write_page_checksum=True)
    with contextlib.suppress(OSError, SymspotError):  # without a cache the next run is only slower
        path.parent.mkdir(exist_ok=True)
        save_file(path, content.getvalue())
        for old in sorted(path.parent.glob("*.parquet"), key=os.path.getmtime)[:-MOST_CACHED]:
            old.unlink()


def read_folder(folder: Path, progress: Callable[[int, int], None]) -> tuple[dict[str, ModelEntry], list[Skipped]]:
    """Return the entries of a folder's models by file name, and the files that are of no use."""
    files, skipped = list_models(folder)
    cache = cache_folder() / "libraries" / f"{hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]}.parquet"
    known, current, entries = _recall(cache), {}, {}
    code = source_digest(ModelEntry.__module__).encode()
    for done, (name, path) in enumerate(files, 1):
        try:
            content = content_of(path)
            digest = hashlib.sha256(code + content).digest()
            entries[name] = current[digest] = known.get(digest) or make_entry(Named(name, content))
        except ExampleError as error:
            skipped.append(skipped_for(name, error))
        progress(done, len(files))
    if current and current.keys() != known.keys():
        _remember(cache, current)
    return entries, skipped
