"""Find every instance of a symbol in an archive of technical drawings, from one example.

>>> symspot.build("archive/", "archive.idx")  # doctest: +SKIP
>>> with symspot.connect("archive.idx") as client:  # doctest: +SKIP
...     hits = client.search("valve.png")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from indexer.errors import ClusterError, DrawingError, ExampleError, StoreError, SymspotError, UsageError
from symspot.api import build, compact, connect, open_library, spot, verify
from symspot.catalogue import shapes

if TYPE_CHECKING:
    from indexer.pipeline.build import Report
    from indexer.store.verifying import Verdict
    from retrieval.catalogue.archive import SymbolCatalogue
    from retrieval.catalogue.folder import ShapeCatalogue
    from retrieval.recognition.library import Library, Naming, Relative
    from retrieval.results.decisions import Decision
    from retrieval.results.exports.files import save_export
    from retrieval.results.hit_table import Hit
    from retrieval.results.hits import Hits
    from retrieval.service.client import Client
    from retrieval.service.errors import NodeError, StaleError
    from retrieval.service.operations import Batch
    from retrieval.takeoff.counting import Takeoff
    from retrieval.takeoff.legend import Area, Entry, Legend
    from retrieval.takeoff.teaching import SavedSymbol
    from retrieval.uploads import Region

__all__ = [
    "Area",
    "Batch",
    "Client",
    "ClusterError",
    "Decision",
    "DrawingError",
    "Entry",
    "ExampleError",
    "Hit",
    "Hits",
    "Legend",
    "Library",
    "Naming",
    "NodeError",
    "Region",
    "Relative",
    "Report",
    "SavedSymbol",
    "ShapeCatalogue",
    "StaleError",
    "StoreError",
    "SymbolCatalogue",
    "SymspotError",
    "Takeoff",
    "UsageError",
    "Verdict",
    "build",
    "compact",
    "connect",
    "open_library",
    "save_export",
    "shapes",
    "spot",
    "verify",
]

_IMPORTED_ON_USE = {
    "Area": "retrieval.takeoff.legend",
    "Batch": "retrieval.service.operations",
    "Client": "retrieval.service.client",
    "Decision": "retrieval.results.decisions",
    "Entry": "retrieval.takeoff.legend",
    "Hit": "retrieval.results.hit_table",
    "Hits": "retrieval.results.hits",
    "Legend": "retrieval.takeoff.legend",
    "Library": "retrieval.recognition.library",
    "Naming": "retrieval.recognition.library",
    "NodeError": "retrieval.service.errors",
    "Region": "retrieval.uploads",
    "Relative": "retrieval.recognition.library",
    "Report": "indexer.pipeline.build",
    "SavedSymbol": "retrieval.takeoff.teaching",
    "ShapeCatalogue": "retrieval.catalogue.folder",
    "StaleError": "retrieval.service.errors",
    "SymbolCatalogue": "retrieval.catalogue.archive",
    "Takeoff": "retrieval.takeoff.counting",
    "Verdict": "indexer.store.verifying",
    "save_export": "retrieval.results.exports.files",
}


def __getattr__(name: str) -> Any:
    if name not in _IMPORTED_ON_USE:
        raise AttributeError(f"module 'symspot' has no attribute {name!r}")
    return getattr(import_module(_IMPORTED_ON_USE[name]), name)
