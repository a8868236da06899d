"""A search, from what the user shows to hits: query, look-up, matching, results."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from indexer.arrays import Array, Records
from indexer.extraction import Extract
from indexer.store.shard import Shard
from retrieval.lookup.rounds import all_candidates, likely_candidates, long_shots
from retrieval.matching.exhaustive import with_all_poses
from retrieval.matching.pose import propose
from retrieval.matching.promising import promising_sizes, unsettled
from retrieval.matching.scoring import Poses, best_poses, judge_proposals, score_poses
from retrieval.options import Options
from retrieval.query.example import Example
from retrieval.results.hits import Hits, merge_hits
from retrieval.results.reporting import collect_hits
from retrieval.symbol import Symbol, kinds_of_hits, settle

#: With `top`, a hit may stand in for one that scores this much more. At least so many pages are searched.
NEAR_TIE, FIRST_PAGES = 0.02, 128
#: Works like `map`, perhaps in threads.
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def proposals_of(example: Example, shard: Shard, candidates: Records) -> Records:
    """Return the PROPOSAL of each CANDIDATE."""
    return propose(candidates, example.probes.frames, shard.postings.frames)


def judge_places(example: Example, shard: Shard, searched: Array) -> Poses:
    """Look an example up in the pages of a mask, in two rounds, and judge the places that this leads to."""
    first, others = likely_candidates(example, shard, searched)
    poses, size = judge_proposals(example, shard.sheets, proposals_of(example, shard, first)), example.template.size
    sizes = promising_sizes(poses.matches, poses.verdicts, size, len(searched))
    if not (promising := sizes[:, 0] < sizes[:, 1]).any():
        return poses
    second = np.concatenate([others[promising[others["page"]]], long_shots(example, shard, sizes)])
    proposals = proposals_of(example, shard, second[np.argsort(second["page"], kind="stable")])
    more = judge_proposals(example, shard.sheets, unsettled(proposals, poses.matches, poses.verdicts, size))
    return best_poses(example, poses, more)


def find_places(example: Example, shard: Shard, options: Options) -> Records:
    """Return a scored MATCH for every plausible place that the shard's index leads to, however low its score."""
    covered = options.under is None or [options.covers(source.drawing) for source in shard.sources]
    return score_poses(example, judge_places(example, shard, shard.live & covered))


def find_exhaustively(example: Example, shard: Shard, extracts: Sequence[Extract]) -> Array:
    """Work like `find_places`, with every candidate and the poses of branch and bound. `extracts` are the pages."""
    proposals = with_all_poses(proposals_of(example, shard, all_candidates(example, shard)), example, extracts)
    return score_poses(example, judge_proposals(example, shard.sheets, proposals))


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
