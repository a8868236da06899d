"""A search, from what the user shows to hits: query, look-up, matching, results."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from indexer.arrays import Array
from indexer.extraction import Extract
from indexer.store.shard import Shard
from retrieval.lookup.candidates import find_candidates
from retrieval.lookup.weighing import weigh_probes
from retrieval.matching.exhaustive import with_all_poses
from retrieval.matching.pose import propose
from retrieval.matching.scoring import score_proposals
from retrieval.options import Options
from retrieval.query.example import Example
from retrieval.results.hits import Hits, merge_hits
from retrieval.results.reporting import collect_hits
from retrieval.symbol import Symbol, kinds_of_hits, settle

#: With `top`, a hit may stand in for one that scores this much more. At least so many pages are searched.
NEAR_TIE, FIRST_PAGES = 0.02, 128
#: A candidate with no more than this logit is a long shot.
LIKELY = 4.0
#: Works like `map`, perhaps in threads.
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def find_proposals(example: Example, shard: Shard, options: Options) -> tuple[Array, Array]:
    """Return the PROPOSALs that the shard's index makes on the pages that are searched: the likely, and long shots."""
    searched = (
        shard.live if options.under is None else shard.live & [options.covers(one.drawing) for one in shard.sources]
    )
    candidates = find_candidates(weigh_probes(example), shard.postings, shard.sheets.pages)[0]
    candidates = candidates[searched[candidates["page"]]]
    proposals, likely = propose(candidates, example.probes.frames, shard.postings.frames), candidates["logit"] > LIKELY
    return proposals[likely], proposals[~likely]


def find_places(example: Example, shard: Shard, options: Options) -> Array:
    """Return a scored MATCH for every plausible place that the shard's index leads to, however low its score."""
    return score_proposals(example, shard.sheets, *find_proposals(example, shard, options)).matches


def find_exhaustively(example: Example, shard: Shard, options: Options, extracts: Sequence[Extract]) -> Array:
    """Work like `find_places`, with the poses of branch and bound too. `extracts` are the shard's pages."""
    proposals = with_all_poses(np.concatenate(find_proposals(example, shard, options)), example, extracts)
    return score_proposals(example, shard.sheets, proposals).matches


def find_symbol(symbol: Symbol, shard: Shard, options: Options) -> list[Array]:
    """Return the MATCHes of each of a symbol's examples that the options ask for."""
    return settle(symbol, shard, partial(find_places, shard=shard, options=options), options)


def symbol_hits(symbol: Symbol, shards: Sequence[Shard], found: Sequence[Sequence[Array]], options: Options) -> Hits:
    """Word a symbol's MATCHes, which come by shard and then by example."""
    parts = [
        collect_hits(example, shards, matches, options)
        for example, matches in zip(symbol.examples, zip(*found, strict=True), strict=True)
    ]
    return parts[0] if len(parts) == 1 else merge_hits(parts, parts[0].pages, options.top)


def answer(symbol: Symbol, shards: Sequence[Shard], options: Options, spread: Spread = map) -> Hits:
    """Search shards for a symbol."""
    found: list[list[Array]] = []
    # Without `top` there is one round. With it, each is as long as all before, until no better hit can matter.
    pages = np.cumsum([len(shard.sources) for shard in shards])
    end = len(shards) if options.top is None else int(np.searchsorted(pages, FIRST_PAGES)) + 1
    while True:
        found += spread(partial(find_symbol, symbol, options=options), shards[len(found) : end])
        hits = symbol_hits(symbol, shards[:end], found, options)
        if end >= len(shards) or (len(hits) == options.top and hits[-1].score >= 1 - NEAR_TIE):
            hits.warnings += kinds_of_hits(symbol, shards[:end], found, options)
            return hits
        end *= 2
