"""The operation behind the page's catalogue of dropped files."""

from typing import Any

from retrieval.catalogue.folder import catalogue_files
from retrieval.query.supervision import apart
from retrieval.snapshot import Snapshot
from retrieval.uploads import Upload


def _view(files: list[tuple[str, bytes]], linkage: str) -> dict[str, Any]:
    return catalogue_files(files, linkage=linkage).to_view()


def shape_families(snapshot: Snapshot, files: list[Upload], linkage: str = "average") -> dict[str, Any]:
    """Catalogue the closed shapes of some SVG, DXF and PDF files, for the viewer."""
    return apart(_view, [(file.name, file.content) for file in files], linkage)
