"""What the matcher finds for a take-off, before any review. The symbols compete, and a place goes to the best fit."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from typing import NamedTuple
from weakref import WeakValueDictionary

from indexer.arrays import Array
from indexer.store.shard import Shard
from retrieval.matching.rivals import Entrant, enter, winners
from retrieval.options import Options
from retrieval.query.example_files import Named, read_picture
from retrieval.query.memo import Memo
from retrieval.results.hits import Hits, merge_hits
from retrieval.results.pages import Pages, Place, live_places
from retrieval.results.zones import Zone, corners_of
from retrieval.search import Spread, find_symbol, symbol_hits
from retrieval.snapshot import Progress, Snapshot
from retrieval.symbol import Symbol, kinds_of_hits, load_together
from retrieval.takeoff.document import Document, KeptSymbol
from retrieval.takeoff.recurrence import find_legend
from retrieval.takeoff.teaching import as_searched


class Matches(NamedTuple):
    """It does not depend on names, thresholds or decisions, so a review can go on without a new search."""

    hits: dict[str, Hits]  #: by the symbol's id, with near misses, whatever their text
    legends: list[Zone]  #: where the take-off's legends are drawn
    progress: Progress


class _Search:
    """The search for one symbol, which keeps what it found before the symbols compete. Only a cluster starts anew."""

    def __init__(self, examples: list[Named], unlike: list[Named], options: Options) -> None:
        self._asked, self._symbol = (examples, unlike, options), Memo()
        self._entrants: dict[Place | None, list[Entrant]] = {}

    def __reduce__(self) -> tuple[type[_Search], tuple[object, ...]]:
        return _Search, self._asked

    def symbol(self) -> Symbol:
        return self._symbol.remember(None, partial(load_together, *self._asked[:2]))

    def entrants(self, shard: Shard) -> list[Entrant]:
        if (first := next(iter(live_places(shard)), None)) not in self._entrants:
            found = zip(self.symbol().examples, find_symbol(self.symbol(), shard, self._asked[2]), strict=True)
            self._entrants[first] = [enter(example, shard.sheets, matches) for example, matches in found]
        return self._entrants[first]

    def worded(self, shards: Sequence[Shard], won: list[list[Array]], text: str | None) -> Hits:
        hits = symbol_hits(self.symbol(), shards, won, self._asked[2])
        if text is not None:  # the review narrows by text, once each decision has its hit
            hits.warnings = symbol_hits(self.symbol(), shards, won, replace(self._asked[2], text=text)).warnings
        hits.warnings += kinds_of_hits(self.symbol(), shards, won, self._asked[2], flags=False)
        return hits


def _searched_for(symbol: KeptSymbol, under: str | None) -> str:
    """Return all that a symbol's search depends on."""
    return repr((symbol.examples, symbol.unlike, symbol.lettering, symbol.colour, under))


def _search_of(snapshot: Snapshot, document: Document, symbol: KeptSymbol) -> _Search:
    """A search is shared for as long as some Matching of the snapshot holds it."""
    held = snapshot.remember(_Search, WeakValueDictionary[str, _Search])
    if (search := held.get(key := _searched_for(symbol, document.under))) is None:
        examples, unlike = (
            [as_searched(snapshot, document.source_of(snapshot, one)) for one in some]
            for some in (symbol.examples, symbol.unlike)
        )
        options = Options(near_misses=True, under=document.under, lettering=symbol.lettering, colour=symbol.colour)
        snapshot.check(options)
        search = held[key] = _Search(examples, unlike, options)
    return search


def _match_share(
    shards: Sequence[Shard], spread: Spread, searches: list[_Search], text: str | None, legends: list[Zone]
) -> tuple[list[Hits], list[Zone]]:
    won: list[list[list[Array]]] = [[] for _ in searches]
    entered = iter(spread(lambda task: task[1].entrants(task[0]), product(shards, searches)))
    for _ in shards:
        entrants = [next(entered) for _ in searches]
        kept = iter(winners([*chain.from_iterable(entrants)]))
        for by_shard, some in zip(won, entrants, strict=True):
            by_shard.append([entrant.matches[next(kept)] for entrant in some])
    results = [search.worded(shards, found, text) for search, found in zip(searches, won, strict=True)]
    places = sorted({place for hits in results for place in hits.places()}) if legends else []
    pages, recurrences = Pages(shards), list[Zone]()
    for legend in legends:
        find = partial(find_legend, pages, legend, read_picture(legend.picture or b"").grey)
        for place, boxes in zip(places, spread(find, places), strict=True):
            recurrences += [Zone(legend.name, corners_of(box), *place, leave_out=True) for box in boxes]
    return results, recurrences


def _legends(document: Document) -> list[Zone]:
    return [zone for zone in document.zones.values() if zone.leave_out and zone.picture is not None]


class Matching:
    """A search for every symbol of a take-off, which goes a batch of pages at a time. Threads may share it."""

    def __init__(self, snapshot: Snapshot, document: Document) -> None:
        self._snapshot, self._keys, self._under = snapshot, sorted(document.symbols), document.under
        searches = [_search_of(snapshot, document, document.symbols[key]) for key in self._keys]
        self._asked = searches, document.text, _legends(document)
        self._matches, self._batches = Matches({}, [], Progress(0, len(searches))), 0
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
    """Return the snapshot's Matching of these symbols. A new one searches only for those that have changed."""
    symbols = [(key, _searched_for(one, document.under)) for key, one in sorted(document.symbols.items())]
    asked = repr((symbols, document.text, _legends(document)))
    return snapshot.remember(asked, partial(Matching, snapshot, document))
