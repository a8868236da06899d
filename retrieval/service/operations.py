"""The operations behind a client's `search` and `info`.

An operation is a function of a Snapshot and of values that can cross the network (retrieval/service/wire.py). A client
calls it directly, or asks a node to; so both give the same results and the same errors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from indexer.errors import UsageError
from indexer.store.manifest import summarize
from indexer.store.shard import Shard
from retrieval.options import Options
from retrieval.query.example_files import Named
from retrieval.results.hits import Hits, merge_hits
from retrieval.search import Spread, answer
from retrieval.snapshot import Snapshot
from retrieval.symbol import load_symbol
from retrieval.takeoff.teaching import as_searched
from retrieval.uploads import Region, Upload, resolve


@dataclass(frozen=True)
class Batch:
    """A part of a search's hits."""

    hits: Hits  #: on the pages of this batch, best first
    searched: int  #: the pages of this batch and of those before it
    pages: int  #: of all batches


def info(snapshot: Snapshot) -> dict[str, Any]:
    """Say what the index holds."""
    return summarize(snapshot.manifest)


def _search_share(
    shards: Sequence[Shard],
    spread: Spread,
    example: Named,
    page: int | None,
    box: Any,
    options: Options,
    unlike: list[Named],
) -> Hits:
    return answer(load_symbol(example, page, box, unlike), shards, options, spread)


def _asked(
    snapshot: Snapshot, example: Upload | Region, page: int | None, box: Any, options: Options, unlike: Sequence[Any]
) -> tuple[Any, ...]:
    """Return the last arguments of `_search_share`."""
    if (page is not None or box is not None) and (isinstance(example, Region) or len(example.erase)):
        raise UsageError("a page or a box cuts an example out of a file; a region or an erased example needs neither")
    snapshot.check(options)
    source, *counter = (as_searched(snapshot, resolve(snapshot, one)) for one in (example, *unlike))
    return source, page, box, options, counter


def _joined(snapshot: Snapshot, parts: list[Hits], options: Options) -> Hits:
    hits = merge_hits(parts, snapshot, options.top)
    hits.warnings += snapshot.gaps(options.under)
    return hits


def search(
    snapshot: Snapshot,
    example: Upload | Region,
    page: int | None = None,
    box: tuple[float, ...] | None = None,
    options: Options | None = None,
    unlike: Sequence[Upload | Region] = (),
) -> Hits:
    """Find every instance of an example, best first. `page` and `box` cut it out of an uploaded drawing.

    A place that one of the counter-examples `unlike` fits better is no hit.
    """
    options = options or Options()
    parts = snapshot.each(_search_share, *_asked(snapshot, example, page, box, options, unlike), under=options.under)
    return _joined(snapshot, parts, options)


def search_batch(
    snapshot: Snapshot,
    example: Upload | Region,
    batch: int = 0,
    page: int | None = None,
    box: tuple[float, ...] | None = None,
    options: Options | None = None,
    unlike: Sequence[Upload | Region] = (),
) -> Batch:
    """Work like `search` on one batch of the pages, counted from 0. Ask for the next until all are searched."""
    options = options or Options()
    if options.top is not None:
        raise UsageError("top needs all pages at once, so it cannot go in batches; use `search`")
    asked = _asked(snapshot, example, page, box, options, unlike)
    parts, progress = snapshot.each_in_batch(batch, _search_share, *asked, under=options.under)
    return Batch(_joined(snapshot, parts, options), *progress)
