"""Find every instance of a symbol in an archive of technical drawings, from one example.

>>> symspot.build("archive/", "archive.idx")  # doctest: +SKIP
>>> with symspot.connect("archive.idx") as client:  # doctest: +SKIP
...     hits = client.search("valve.png")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from indexer.errors import ClusterError, DrawingError, ExampleError, StoreError, SymspotError, UsageError
from symspot.api import build, compact, connect, spot, verify

if TYPE_CHECKING:
    from indexer.pipeline.build import Report
    from indexer.store.verifying import Verdict
    from retrieval.client import Client
    from retrieval.hits import Hit, Hits

__all__ = [
    "Client",
    "ClusterError",
    "DrawingError",
    "ExampleError",
    "Hit",
    "Hits",
    "Report",
    "StoreError",
    "SymspotError",
    "UsageError",
    "Verdict",
    "build",
    "compact",
    "connect",
    "spot",
    "verify",
]

_IMPORTED_ON_USE = {
    "Client": "retrieval.client",
    "Hit": "retrieval.hits",
    "Hits": "retrieval.hits",
    "Report": "indexer.pipeline.build",
    "Verdict": "indexer.store.verifying",
}


def __getattr__(name: str) -> Any:
    if name not in _IMPORTED_ON_USE:
        raise AttributeError(f"module 'symspot' has no attribute {name!r}")
    return getattr(import_module(_IMPORTED_ON_USE[name]), name)
