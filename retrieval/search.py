"""Search shards for a prepared example: candidates, then verification."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from indexer.arrays import Array
from indexer.store.shard import Shard
from retrieval.candidates import find_candidates
from retrieval.example import Example
from retrieval.options import Options
from retrieval.verification import propose, verify

#: Works like `map`, perhaps in threads.
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def find_proposals(example: Example, shard: Shard) -> Array:
    """Return the PROPOSALs that the shard's index makes."""
    candidates = find_candidates(example.plan, shard.postings, shard.sheets.pages)[0]
    return propose(candidates, example.plan.probes.frames, shard.postings.frames)


def find_matches(example: Example, shard: Shard, options: Options) -> Array:
    """Return the MATCHes that the shard's index leads to."""
    proposals = find_proposals(example, shard)
    proposals = proposals[shard.live[proposals["page"]]]
    if options.under is not None:
        proposals = proposals[np.array([options.covers(source.drawing) for source in shard.sources])[proposals["page"]]]
    return verify(example.model, shard.sheets, proposals, example.smallest, options.floor)
