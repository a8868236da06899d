"""What the matcher finds for a take-off, before any review. The symbols compete, and a place goes to the best fit."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.store.shard import Shard
from retrieval.matching.rivals import Entrant, enter, winners
from retrieval.options import Options
from retrieval.query.example_files import Named, read_picture
from retrieval.results.hits import Hits, merge_hits
from retrieval.results.pages import Pages
from retrieval.results.zones import Zone, corners_of
from retrieval.search import Spread, find_symbol, symbol_hits
from retrieval.snapshot import Progress, Snapshot
from retrieval.symbol import Symbol, load_symbol
from retrieval.takeoff.document import Document
from retrieval.takeoff.recurrence import find_legend
from retrieval.takeoff.teaching import as_searched


class Matches(NamedTuple):
    """It does not depend on names, thresholds or decisions, so a review can go on without a new search."""

    hits: dict[str, Hits]  #: by the symbol's id, with near misses, whatever their text
    legends: list[Zone]  #: where the take-off's legends are drawn
    progress: Progress


def _enter(task: tuple[Shard, tuple[Symbol, Options]]) -> list[Entrant]:
    shard, (symbol, options) = task
    found = find_symbol(symbol, shard, replace(options, text=None))
    return [enter(example, shard.sheets, matches) for example, matches in zip(symbol.examples, found, strict=True)]


def _worded(symbol: Symbol, shards: Sequence[Shard], won: list[list[Array]], options: Options) -> Hits:
    hits = symbol_hits(symbol, shards, won, replace(options, text=None))
    if options.text is not None:  # the review narrows by text, once each decision has its hit
        hits.warnings = symbol_hits(symbol, shards, won, options).warnings
    return hits


def _load(sources: list[Named]) -> Symbol:
    """Prepare an example, and its counter-examples after it."""
    return load_symbol(sources[0], unlike=sources[1:])


def _match_share(
    shards: Sequence[Shard], spread: Spread, sources: list[list[Named]], options: list[Options], legends: list[Zone]
) -> tuple[list[Hits], list[Zone]]:
    asked = [*zip(spread(_load, sources), options, strict=True)]
    won: list[list[list[Array]]] = [[] for _ in asked]
    entered = iter(spread(_enter, product(shards, asked)))
    for _ in shards:
        entrants = [next(entered) for _ in asked]
        kept = iter(winners([*chain.from_iterable(entrants)]))
        for by_shard, some in zip(won, entrants, strict=True):
            by_shard.append([entrant.matches[next(kept)] for entrant in some])
    results = [_worded(symbol, shards, found, own) for (symbol, own), found in zip(asked, won, strict=True)]
    places = sorted({place for hits in results for place in hits.places()}) if legends else []
    pages, recurrences = Pages(shards), list[Zone]()
    for legend in legends:
        (x0, y0), (x1, y1) = np.min(legend.points, axis=0), np.max(legend.points, axis=0)
        find = partial(find_legend, pages, read_picture(legend.picture or b"").grey, (x0, y0, x1, y1))
        for place, boxes in zip(places, spread(find, places), strict=True):
            recurrences += [Zone(legend.name, corners_of(box), *place, leave_out=True) for box in boxes]
    return results, recurrences


def _legends(document: Document) -> list[Zone]:
    return [zone for zone in document.zones.values() if zone.leave_out and zone.picture is not None]


class Matching:
    """A search for every symbol of a take-off, which goes a batch of pages at a time. Threads may share it."""

    def __init__(self, snapshot: Snapshot, document: Document) -> None:
        examples, symbols = document.examples(), document.symbols
        sources = [
            [as_searched(snapshot, document.source_of(snapshot, one)) for one in (example, *symbols[key].unlike)]
            for key, example in examples
        ]
        narrowed = Options(near_misses=True, under=document.under, text=document.text)
        self._keys = [key for key, _ in examples]
        options = [
            replace(narrowed, lettering=symbols[key].lettering, colour=symbols[key].colour) for key in self._keys
        ]
        snapshot.check(*options)
        self._snapshot, self._asked, self._under = snapshot, (sources, options, _legends(document)), document.under
        self._matches, self._batches = Matches({}, [], Progress(0, len(examples))), 0
        self._advancing = threading.Lock()

    def further(self) -> Matches:
        """Search one more batch, if there is any, and return all that has been found."""
        with self._advancing:
            if not self._matches.progress.done:
                shares, progress = self._snapshot.each_in_batch(
                    self._batches, _match_share, *self._asked, under=self._under
                )
                parts = {key: [hits] for key, hits in self._matches.hits.items()}
                for number, key in enumerate(self._keys):
                    parts.setdefault(key, []).extend(results[number] for results, _ in shares)
                hits = {key: merge_hits(some, self._snapshot) for key, some in parts.items()}
                legends = [*self._matches.legends, *(zone for _, legends in shares for zone in legends)]
                self._matches, self._batches = Matches(hits, legends, progress), self._batches + 1
            return self._matches

    def to_end(self) -> Matches:
        """Return the matches on all pages."""
        while not (matches := self.further()).progress.done:
            pass
        return matches


def remembered_matching(snapshot: Snapshot, document: Document) -> Matching:
    """Begin a new search only if the examples or their settings are new to the snapshot."""
    symbols = [
        (key, one.examples, one.unlike, one.lettering, one.colour) for key, one in sorted(document.symbols.items())
    ]
    asked = repr((symbols, document.under, document.text, _legends(document)))
    return snapshot.remember(asked, partial(Matching, snapshot, document))
