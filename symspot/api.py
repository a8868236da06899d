"""The public functions. Each imports what it needs when called, so that `symspot --help` is instant."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer.errors import UsageError

if TYPE_CHECKING:
    from indexer.pipeline.build import Report
    from indexer.reading.page import Box
    from indexer.store.verifying import Verdict
    from retrieval.query.example_files import ExampleSource
    from retrieval.recognition.library import Library
    from retrieval.results.hits import Hits
    from retrieval.service.client import Client
    from retrieval.uploads import Upload

Location = str | os.PathLike[str]


def local_path(location: Location) -> Path:
    """Return a location as a path; a URL would otherwise be taken for an odd folder name."""
    if "://" in os.fspath(location):
        raise UsageError(f"{location} is a URL; give a path on this machine")
    return Path(location).expanduser()


def _quietly(done: int, total: int) -> None:
    pass


def _patterns(exclude: str | Sequence[str]) -> list[str]:
    return [exclude] if isinstance(exclude, str) else [*exclude]


def build(
    archive: Location,
    index: Location,
    *,
    workers: int | None = None,
    cluster: Location | None = None,
    ocr: bool | None = None,
    annotations: bool | None = None,
    exclude: str | Sequence[str] | None = None,
    timeout: float | None = None,
    dry_run: bool = False,
    progress: Callable[[int, int], None] = _quietly,
) -> Report:
    """Create an index, or bring it up to date by reading only what changed.

    A drawing that cannot be read is listed in the report's `skipped`, and keeps the entry that it had.

    Args:
        archive: A folder of drawings, or one drawing: a path or an fsspec URL.
        index: The folder to keep the index in: a path or an fsspec URL.
        workers: The number of processes on this machine; by default one a core, as far as memory allows.
        cluster: A Dask scheduler's address, or a cluster file, to work on instead.
        ocr: Whether to read the words of scans, and of text plotted as strokes. By default, as the last job did.
        annotations: Whether a PDF's mark-ups are part of the drawing. By default, as the last job did, or else not.
        exclude: Shell patterns for the names or paths to leave out. By default, those of the last job.
        timeout: Seconds after which a drawing is skipped; by default 300, and 60 more for each megabyte.
        dry_run: Only report what would change.
        progress: Is called with the number of drawings read and of all that are to be.
    """
    from indexer.locations import absolute
    from indexer.pipeline.build import build_index

    return build_index(
        absolute(archive),
        absolute(index),
        workers=workers,
        cluster=cluster,
        ocr=ocr,
        annotations=annotations,
        exclude=None if exclude is None else _patterns(exclude),
        timeout=timeout,
        dry_run=dry_run,
        progress=progress,
    )


def compact(index: Location, *, workers: int | None = None, cluster: Location | None = None) -> Report:
    """Merge an index's small shards and remove what was deleted. `build` does so by itself when it is due."""
    from indexer.locations import absolute
    from indexer.pipeline.build import compact_index

    return compact_index(absolute(index), workers=workers, cluster=cluster)


def verify(index: Location) -> Verdict:
    """Check every checksum of an index. The next `build` reads the drawings of damaged shards again."""
    from indexer.locations import absolute
    from indexer.store.verifying import verify_index

    return verify_index(absolute(index))


def connect(
    index: Location, *, cluster: Location | None = None, token: str | None = None, timeout: float = 600.0
) -> Client:
    """Open an index, or a node's URL, for searching. `Client` describes the arguments."""
    from retrieval.service.client import Client

    return Client(index, cluster=cluster, token=token, timeout=timeout)


def open_library(folder: Location, *, progress: Callable[[int, int], None] = _quietly) -> Library:
    """Open a folder of models, one symbol a file, to name symbols by and to find their relatives in.

    Files that cannot be used are left out and listed in the library's `skipped`.
    """
    from retrieval.recognition.folder import read_folder
    from retrieval.recognition.library import Library

    return Library(*read_folder(local_path(folder), progress))


def spot(
    drawings: Location,
    example: ExampleSource | Upload,
    *,
    page: int | None = None,
    box: Box | None = None,
    exhaustive: bool = False,
    ocr: bool = False,
    annotations: bool = False,
    exclude: str | Sequence[str] = (),
    unlike: ExampleSource | list[ExampleSource] | tuple[ExampleSource, ...] = (),
    **options: Any,
) -> Hits:
    """Search a drawing or a folder of them without an index. The hits are those that an index gives.

    It takes the options of `Client.search`. `exhaustive` searches all poses besides those that parts
    propose, which is slower but needs no whole corner, end or region on the page.
    `ocr`, `annotations` and `exclude` are as in `build`. What cannot be read is named in the result's `warnings`.
    """
    from retrieval.options import Options
    from retrieval.query.example_files import Named, listed, with_annotations
    from retrieval.service.spotting import spot_examples
    from retrieval.symbol import load_symbol
    from retrieval.uploads import Upload

    shown, *counter = (
        Named(one.name, one.content) if isinstance(one, Upload) else one for one in (example, *listed(unlike))
    )
    symbol = load_symbol(with_annotations(shown) if annotations else shown, page, box, counter)
    return spot_examples(
        local_path(drawings), [symbol], Options(**options), exhaustive, _quietly, ocr, annotations, _patterns(exclude)
    ).hits[0]
