"""A search that gives up on a page once its likeliest places stop yielding hits.

A catalogue runs a hundred searches, and a hatched page proposes every figure many thousand times.
"""

import numpy as np

from indexer.arrays import Array
from indexer.store.shard import Shard
from retrieval.matching.verification import MATCH, best_of_each_place, verify
from retrieval.options import ACCEPTED
from retrieval.query.example import Example
from retrieval.search import find_proposals

#: A page's first round tries this many proposals, which on most plots is all. Each next goes this many times as far.
FIRST_ROUND, GROWTH = 600, 3
#: A round that tries more proposals than this for each new place is the page's last.
MOST_PER_PLACE = 1500


def tally(example: Example, shard: Shard) -> Array:
    """Return accepted MATCHes, trying each page's proposals in rounds for as long as a round finds new places."""
    proposals, matches = find_proposals(example, shard), np.empty(0, MATCH)
    pages = np.ascontiguousarray(proposals["page"])
    ranks = np.arange(len(pages)) - np.searchsorted(pages, pages)
    going, counts, first, last = np.array(shard.live), np.zeros(len(shard.live), int), 0, FIRST_ROUND
    while len(batch := proposals[going[pages] & (ranks >= first) & (ranks < last)]):
        matches = np.concatenate([matches, verify(example.model, shard.sheets, batch, example.smallest, ACCEPTED)])
        matches = matches[best_of_each_place(example.model, matches)]
        before, counts = counts, np.bincount(matches["page"], minlength=len(counts))
        going, first, last = counts - before > (last - first) // MOST_PER_PLACE, last, GROWTH * last
    return matches
