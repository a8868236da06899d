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
    from retrieval.client import Client
    from retrieval.counting.legend import Area, Entry, Legend
    from retrieval.counting.takeoff import Takeoff
    from retrieval.decisions import Decision
    from retrieval.errors import NodeError, StaleError
    from retrieval.exports.files import save_export
    from retrieval.hits import Hit, Hits
    from retrieval.learning.teaching import SavedSymbol
    from retrieval.naming.library import Library, Naming, Relative
    from retrieval.uploads import Region

__all__ = [
    "Area",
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
    "Area": "retrieval.counting.legend",
    "Client": "retrieval.client",
    "Decision": "retrieval.decisions",
    "Entry": "retrieval.counting.legend",
    "Hit": "retrieval.hits",
    "Hits": "retrieval.hits",
    "Legend": "retrieval.counting.legend",
    "Library": "retrieval.naming.library",
    "Naming": "retrieval.naming.library",
    "NodeError": "retrieval.errors",
    "Region": "retrieval.uploads",
    "Relative": "retrieval.naming.library",
    "Report": "indexer.pipeline.build",
    "SavedSymbol": "retrieval.learning.teaching",
    "ShapeCatalogue": "retrieval.catalogue.folder",
    "StaleError": "retrieval.errors",
    "SymbolCatalogue": "retrieval.catalogue.archive",
    "Takeoff": "retrieval.counting.takeoff",
    "Verdict": "indexer.store.verifying",
    "save_export": "retrieval.exports.files",
}


def __getattr__(name: str) -> Any:
    if name not in _IMPORTED_ON_USE:
        raise AttributeError(f"module 'symspot' has no attribute {name!r}")
    return getattr(import_module(_IMPORTED_ON_USE[name]), name)
