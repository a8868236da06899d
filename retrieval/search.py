"""Search shards for a prepared example: candidates, then verification."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from indexer.arrays import Array
from indexer.reading.page import Box
from indexer.store.shard import Shard
from retrieval.lookup.candidates import find_candidates
from retrieval.lookup.weighing import weigh_probes
from retrieval.matching.verification import propose, verify
from retrieval.options import Options
from retrieval.query.example import Example
from retrieval.query.example_files import ExampleSource
from retrieval.results.hits import Hits, merge_hits
from retrieval.results.reporting import collect_hits
from retrieval.symbol import Symbol, load_symbol, settle

#: With `top`, a hit may stand in for one that scores this much more. At least so many pages are searched.
NEAR_TIE, FIRST_PAGES = 0.02, 128
#: Works like `map`, perhaps in threads.
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def find_proposals(example: Example, shard: Shard) -> Array:
    """Return the PROPOSALs that the shard's index makes."""
    candidates = find_candidates(weigh_probes(example.probes, example.model), shard.postings, shard.sheets.pages)[0]
    return propose(candidates, example.probes.frames, shard.postings.frames)


def find_matches(example: Example, shard: Shard, options: Options) -> Array:
    """Return the MATCHes that the shard's index leads to."""
    proposals = find_proposals(example, shard)
    proposals = proposals[shard.live[proposals["page"]]]
    if options.under is not None:
        proposals = proposals[np.array([options.covers(source.drawing) for source in shard.sources])[proposals["page"]]]
    return verify(example.model, shard.sheets, proposals, example.smallest, options.floor)


def find_symbol(symbol: Symbol, shard: Shard, options: Options) -> list[Array]:
    """Return the MATCHes of each of a symbol's examples that the shard's index leads to."""
    found = [find_matches(example, shard, symbol.needs(options)) for example in symbol.examples]
    return settle(symbol, shard, found, options.floor)


def symbol_hits(symbol: Symbol, shards: Sequence[Shard], found: Sequence[Sequence[Array]], options: Options) -> Hits:
    """Word a symbol's MATCHes, which come by shard and then by example."""
    parts = [
        collect_hits(example, shards, matches, options)
        for example, matches in zip(symbol.examples, zip(*found, strict=True), strict=True)
    ]
    return parts[0] if len(parts) == 1 else merge_hits(parts, parts[0].pages, options.top)


def answer(
    source: ExampleSource,
    page: int | None,
    box: Box | None,
    shards: Sequence[Shard],
    options: Options,
    spread: Spread = map,
) -> Hits:
    """Search shards for an example or a saved symbol."""
    symbol = load_symbol(source, page, box)
    found: list[list[Array]] = []
    # Without `top` there is one round. With it, each is as long as all before, until no better hit can matter.
    pages = np.cumsum([len(shard.sources) for shard in shards])
    end = len(shards) if options.top is None else int(np.searchsorted(pages, FIRST_PAGES)) + 1
    while True:
        found += spread(partial(find_symbol, symbol, options=options), shards[len(found) : end])
        hits = symbol_hits(symbol, shards[:end], found, options)
        if end >= len(shards) or (len(hits) == options.top and hits[-1].score >= 1 - NEAR_TIE):
            return hits
        end *= 2
