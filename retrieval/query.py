"""From what the user shows to hits."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from indexer.arrays import Array
from indexer.reading.page import Box
from indexer.store.shard import Shard
from retrieval.example_files import ExampleSource
from retrieval.hits import Hits, merge_hits
from retrieval.options import Options
from retrieval.reporting import collect_hits
from retrieval.search import Spread
from retrieval.symbol import Symbol, find_symbol, load_symbol

#: With `top`, a hit may stand in for one that scores this much more. At least so many pages are searched.
NEAR_TIE, FIRST_PAGES = 0.02, 128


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
