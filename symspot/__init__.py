"""Find every instance of a symbol in an archive of technical drawings, from one example.

>>> symspot.build("archive/", "archive.idx")  # doctest: +SKIP
>>> with symspot.connect("archive.idx") as client:  # doctest: +SKIP
...     hits = client.search("valve.png")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from indexer.errors import DrawingError, ExampleError, StoreError, SymspotError, UsageError
from symspot.api import build, connect, spot

if TYPE_CHECKING:
    from indexer.pipeline.build import Report
    from retrieval.client import Client
    from retrieval.hits import Hit, Hits

__all__ = [
    "Client",
    "DrawingError",
    "ExampleError",
    "Hit",
    "Hits",
    "Report",
    "StoreError",
    "SymspotError",
    "UsageError",
    "build",
    "connect",
    "spot",
]

_IMPORTED_ON_USE = {
    "Client": "retrieval.client",
    "Hit": "retrieval.hits",
    "Hits": "retrieval.hits",
    "Report": "indexer.pipeline.build",
}


def __getattr__(name: str) -> Any:
    if name not in _IMPORTED_ON_USE:
        raise AttributeError(f"module 'symspot' has no attribute {name!r}")
    return getattr(import_module(_IMPORTED_ON_USE[name]), name)
