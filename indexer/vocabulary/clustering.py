"""Cluster parts by geometric matching (Nayef 2012, chapter 6), with FAISS to shortlist.

Two parts match if, with their frames laid on each other, most of the strokes of each lie on strokes of the
other in the same direction. Their signatures hold just that, so the test is a few bit operations.
"""

import math

import faiss
import numpy as np

from indexer.arrays import Array
from indexer.compiled import count_bits, kernel

#: The share of their strokes that a part and its representative have in common, at least (Dice's measure).
LEAST_MATCH = 0.8


@kernel
def _lead(signatures: Array, shortlists: Array, order: Array) -> Array:
    """Return each part's representative: the best match so far on its shortlist, or else the part itself."""
    chosen, leaders = np.empty(len(order), np.int64), np.empty(len(order), np.int64)
    count = 0
    for position, part in enumerate(order):
        if position and shortlists[part] != shortlists[order[position - 1]]:
            count = 0
        best, chosen[part] = LEAST_MATCH, part
        for index in range(count):
            leader, shared, either = leaders[index], 0, 0
            for word in range(signatures.shape[1]):
                shared += count_bits(signatures[part, word] & signatures[leader, word])
                either += count_bits(signatures[part, word] | signatures[leader, word])
            match = 2 * shared / (shared + either) if either else 1.0
            if match >= best:
                best, chosen[part] = match, leader
        if chosen[part] == part:
            leaders[count] = part
            count += 1
    return chosen


def find_clusters(signatures: Array, groups: Array) -> tuple[Array, Array]:
    """Return an order of (n, WORDS) signatures, cluster by cluster, and in that order which are representatives.

    FAISS sends each part to the nearest of about sqrt(n) pivots, and it is matched only with the
    representatives of its group that went the same way. No part is discarded. Groups stay in order, and within one
    like clusters end up side by side, so that a probe can rule out a whole block of postings at once.
    """
    codes = signatures.view(np.uint8)
    pivots = np.random.default_rng(0).choice(len(codes), math.isqrt(len(codes)), replace=False)
    nearest = faiss.IndexBinaryFlat(8 * codes.shape[1])
    nearest.add(codes[pivots])
    shortlists = groups * len(pivots) + nearest.search(codes, 1)[1][:, 0]
    leaders = _lead(signatures, shortlists, np.argsort(shortlists, kind="stable"))
    follows = leaders != np.arange(len(leaders))
    order = np.argsort((shortlists * len(leaders) + leaders) * 2 + follows, kind="stable")
    return order, ~follows[order]
