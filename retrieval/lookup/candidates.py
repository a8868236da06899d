"""Look up an example's probes in the inverted index, and keep the pairs with postings whose logit is positive.

For a block of postings, the best that any could do gives each probe a budget of mismatch. Only the postings within it
are looked at singly. So no candidate is lost, and none depends on what else is in the shard.
"""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Record
from indexer.compiled import inlined, kernel, leaf, lowest_bit
from indexer.lanes import LANE_WORDS, LANES, Bits, load
from indexer.parts.frames import FAMILIES
from indexer.vocabulary.postings import BAND_LIMITS, BANDS, BUCKETS, Postings
from retrieval.lookup.logit import WeighedProbes, best_logit, per_mismatch
from retrieval.lookup.mismatch import ALIVE, EMPTY, LARGEST_BUDGET, compare, lay_block, left, make_slices

#: No candidate has more mismatch than this share of its probe's blank_cost, and one empty cell.
MOST_MISMATCH = 0.36

CANDIDATE = np.dtype([("posting", "i4"), ("probe", "i4"), ("page", "i4"), ("mismatch", "i4"), ("logit", "f4")])

#: This is added to the bound of a logit, for the rounding of logarithms.
_ROUNDING = 0.01
#: Row n has its first n lanes set.
_FIRST_LANES = np.packbits(np.tri(LANES + 1, LANES, -1, bool), axis=1, bitorder="little").view("<u8")


class _Scratch(NamedTuple):
    slices: Array
    fitting: Array  #: the probes that fit the present bucket
    hopeful: Array  #: (n, 2): those that could match in the present block, and their budgets
    log_pens: Array  #: by page
    found: Array  #: CANDIDATE


@inlined
def _logit(
    query: WeighedProbes,
    number: int,
    mismatch: int,
    postings: Postings,
    posting: int,
    kind: int,
    page: tuple[float, float],
) -> float:
    """`page` is the logarithm of its pen, and its wear."""
    frame, probe = postings.frames[posting], query.weighed[number]
    log_unit = math.log(np.float32(frame.ux * frame.ux + frame.uy * frame.uy)) / 2
    log_pens = log_unit - page[0]
    logit = best_logit(probe, (log_unit, log_unit), (log_pens, log_pens), page[1], postings.cells[posting])
    return float(logit + query.by_kind[kind] - mismatch * per_mismatch(probe, log_unit))


@kernel
def logit_of(query: WeighedProbes, postings: Postings, pages: Array, kinds: Array, candidates: Array) -> Array:
    """Return the logit of CANDIDATEs under another query. `kinds` is by posting."""
    logit = np.empty(len(candidates))
    for index, pair in enumerate(candidates):
        page = math.log(pages[pair.page].pen), pages[pair.page].wear
        logit[index] = _logit(query, pair.probe, pair.mismatch, postings, pair.posting, kinds[pair.posting], page)
    return logit


@inlined
def _list_fitting(query: WeighedProbes, bucket: int, fitting: Array) -> int:
    """List the probes that fit a bucket, and return how many they are."""
    (kind, band), count = divmod(bucket, BANDS), 0
    for number, frame in enumerate(query.probes.frames):
        within = (frame.shortest <= BAND_LIMITS[band + 1]) & (frame.longest >= BAND_LIMITS[band])
        fitting[count] = number
        count += within & (FAMILIES[frame.kind] == FAMILIES[kind])
    return count


@inlined
def _list_hopeful(query: WeighedProbes, block: Record, kind: int, cells: int, fitting: int, scratch: _Scratch) -> int:
    """List the fitting probes that could have a positive logit in a block, with their budgets. Return how many."""
    count, lengths, pens = 0, (block.shortest, block.longest), (block.fewest_pens, block.most_pens)
    for index in range(fitting):
        probe = query.weighed[np.uint64(scratch.fitting[index])]
        logit = best_logit(probe, lengths, pens, block.wear, cells) + query.by_kind[kind] + _ROUNDING
        budget = min(
            LARGEST_BUDGET,
            MOST_MISMATCH * probe.blank_cost + EMPTY,
            logit / per_mismatch(probe, block.shortest),
        )
        scratch.hopeful[count, 0], scratch.hopeful[count, 1] = scratch.fitting[index], int(budget)
        count += logit > 0
    return count


@inlined
def _add_candidates(
    query: WeighedProbes,
    number: int,
    budget: int,
    postings: Postings,
    block: int,
    kind: int,
    pages: Array,
    scratch: _Scratch,
    count: int,
) -> int:
    """Judge each posting that `compare` left alive. Return the new count of candidates."""
    probe = query.probes.frames[number]
    for word in range(LANE_WORDS):
        alive = scratch.slices[ALIVE, word]
        while alive:
            bit, alive = lowest_bit(alive), alive & (alive - np.uint64(1))
            posting, mismatch = block * LANES + 64 * word + bit, budget - left(scratch.slices, word, bit)
            frame = postings.frames[posting]
            logit = _logit(
                query, number, mismatch, postings, posting, kind, (scratch.log_pens[frame.page], pages[frame.page].wear)
            )
            if logit > 0 and probe.shortest <= math.sqrt(frame.ux * frame.ux + frame.uy * frame.uy) <= probe.longest:
                if count < len(scratch.found):
                    pair = scratch.found[count]
                    pair.posting, pair.probe, pair.page, pair.mismatch, pair.logit = (
                        posting,
                        number,
                        frame.page,
                        mismatch,
                        logit,
                    )
                count += 1
    return count


@inlined
def _lanes_between(first: int, last: int) -> Bits:
    return load(_FIRST_LANES, last) & ~load(_FIRST_LANES, first)


@leaf
def _look_up(query: WeighedProbes, postings: Postings, pages: Array, scratch: _Scratch) -> tuple[int, int]:
    """Fill `scratch.found` as far as it reaches. Return the number of candidates, and of comparisons with a block."""
    count = compared = 0
    laid = -1
    for bucket in range(BUCKETS):
        first, last = postings.starts[postings.buckets[bucket]], postings.starts[postings.buckets[bucket + 1]]
        kind, fitting = bucket // BANDS, _list_fitting(query, bucket, scratch.fitting) if last > first else 0
        for block in range(first // LANES, -(-last // LANES) if fitting else 0):
            start, end, fewest = max(first, block * LANES), min(last, (block + 1) * LANES), 64
            for posting in range(start, end):
                fewest = min(fewest, postings.cells[np.uint64(posting)])
            hopeful = _list_hopeful(query, postings.blocks[block], kind, fewest, fitting, scratch)
            if hopeful and laid != block:
                lay_block(postings.planes, laid := block, scratch.slices)
            lanes, compared = _lanes_between(start - block * LANES, end - block * LANES), compared + hopeful
            for index in range(hopeful):
                probe, budget = scratch.hopeful[index, 0], scratch.hopeful[index, 1]
                if compare(scratch.slices, query.checks, query.check_starts, probe, budget, lanes):
                    count = _add_candidates(query, probe, budget, postings, block, kind, pages, scratch, count)
    return count, compared


def find_candidates(query: WeighedProbes, postings: Postings, pages: Array) -> tuple[Array, int]:
    """Return the CANDIDATEs page by page, the likeliest first, and the comparisons of a probe with a block."""
    probes, count = len(query.weighed), len(postings.frames) // 4 + 1024
    while True:
        found = np.empty(count, CANDIDATE)
        scratch = _Scratch(
            make_slices(), np.empty(probes, int), np.empty((probes, 2), int), np.log(pages["pen"]), found
        )
        count, compared = _look_up(query, postings, pages, scratch)
        if count <= len(found):
            break
    found = found[:count]
    # Ties are broken by position, so that the order does not depend on what else is in the shard.
    frames = postings.frames[found["posting"]]
    order = (
        found["page"] * 2.0**16
        - found["logit"] * 256
        + (frames["x"] + 1.37 * frames["y"] + 0.11 * found["probe"]) % 997 * 1e-8
    )
    return found[np.argsort(order)], compared
