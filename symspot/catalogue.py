"""The public function that catalogues a folder or an index."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from indexer.errors import UsageError
from symspot.api import Location, connect, local_path

if TYPE_CHECKING:
    from retrieval.catalogue.archive import SymbolCatalogue
    from retrieval.catalogue.folder import ShapeCatalogue


def is_index(location: Location) -> bool:
    """Say whether a location is an index or a node, and not a folder of drawings."""
    from indexer.store.manifest import MARKER

    return "://" in os.fspath(location) or (local_path(location) / MARKER).exists()


def shapes(
    location: Location,
    *,
    cut: float | None = None,
    linkage: str = "average",
    tries: int | None = None,
    cluster: Location | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> ShapeCatalogue | SymbolCatalogue:
    """Catalogue what recurs: the closed shapes of a folder of SVG, DXF and PDF files, or the symbols of an index.

    An index keeps its catalogue, so only what has changed since the last call is worked on.

    Args:
        location: A folder or one vector file; or an index's folder or URL, or a node's URL.
        cut: For a folder, the dissimilarity up to which shapes are one family; by default 0.1.
        linkage: How the tree joins clusters: "average", "single", "complete", or another of SciPy's.
        tries: For an index, the most figures that are searched for; by default 250.
        cluster: For an index, the address of a Dask scheduler, or a cluster file, to do the work on.
        progress: Is called with the number of a folder's files that are read, or of steps on an index, and of all.
    """
    if is_index(location):
        from retrieval.catalogue.archive import SymbolCatalogue

        if cut is not None:
            raise UsageError("an index's symbols are not cut from a tree; leave out the cut, or give a folder")
        return SymbolCatalogue(
            partial(connect, location, cluster=cluster), tries, linkage, progress or (lambda *_: None)
        )
    from retrieval.catalogue.folder import catalogue_folder

    if tries is not None or cluster is not None:
        raise UsageError(f"{location} is not an index, so nothing is searched for; leave out the tries and the cluster")
    return catalogue_folder(local_path(location), cut, linkage, progress)
