"""The public functions. Each imports what it needs when called, so that `symspot --help` is instant."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer.errors import UsageError

if TYPE_CHECKING:
    from indexer.pipeline.build import Report
    from indexer.reading.page import Box
    from retrieval.client import Client
    from retrieval.example import ExampleSource
    from retrieval.hits import Hits

Location = str | os.PathLike[str]


def local_path(location: Location) -> Path:
    """Return a location as a path; a URL would otherwise be taken for an odd folder name."""
    if "://" in os.fspath(location):
        raise UsageError(f"{location} is a URL; give a path on this machine")
    return Path(location).expanduser()


def _quietly(done: int, total: int) -> None:
    pass


def build(
    archive: Location, index: Location, *, workers: int | None = None, progress: Callable[[int, int], None] = _quietly
) -> Report:
    """Index a folder of drawings, or one drawing. An index that exists is rebuilt.

    Drawings that cannot be read are left out and listed in the report's `skipped`.

    Args:
        archive: The drawings: PNG, JPEG, TIFF and PDF, in any depth of folders.
        index: The folder to keep the index in.
        workers: The number of processes; by default one a core, as far as memory allows.
        progress: Is called with the number of drawings done and of all.
    """
    from indexer.pipeline.build import build_index

    return build_index(local_path(archive), local_path(index), workers, progress)


def connect(index: Location) -> Client:
    """Open an index for searching."""
    from retrieval.client import Client

    return Client(local_path(index))


def spot(
    drawings: Location,
    example: ExampleSource,
    *,
    page: int | None = None,
    box: Box | None = None,
    exhaustive: bool = False,
    **options: Any,
) -> Hits:
    """Search a drawing or a folder of them without an index. The hits are those that an index gives.

    It takes the options of `Client.search`. `exhaustive` searches all poses instead of those that parts
    propose, which is slower but needs no whole corner, end or region on the page.
    Drawings that cannot be read are named in the result's `warnings`.
    """
    from retrieval.example import load_example
    from retrieval.options import Options
    from retrieval.spotting import spot_examples

    [hits], skipped = spot_examples(
        local_path(drawings), [load_example(example, page, box)], Options(**options), exhaustive, _quietly
    )
    hits.warnings += [f"skipped {row.drawing}: {row.reason}" for row in skipped]
    return hits
