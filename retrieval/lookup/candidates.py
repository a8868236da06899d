"""Read the posting lists that a plan names, and keep the pairs of a probe and a posting whose logit is high enough.

For a run of postings, the best that any could do gives each probe a budget of mismatch. Only the postings within it
are looked at singly.
"""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Float64s, Record, Records
from indexer.compiled import inlined, kernel, leaf, lowest_bit
from indexer.lanes import LANE_WORDS, LANES, Bits, any_set, filled, load
from indexer.vocabulary.buckets import BANDS
from indexer.vocabulary.postings import Postings
from indexer.vocabulary.representatives import BUCKET_SHIFT
from retrieval.lookup.logit import LEAST_LOGIT, WeighedProbes, best_logit, most_mismatch, per_mismatch
from retrieval.lookup.mismatch import ALIVE, compare, lay_block, left, make_slices
from retrieval.lookup.plan import Plan

CANDIDATE = np.dtype([("posting", "i4"), ("probe", "i4"), ("page", "i4"), ("mismatch", "i4"), ("logit", "f4")])

#: This is added to the bound of a logit, for the rounding of logarithms.
_ROUNDING = 0.01
#: Row n has its first n lanes set.
_FIRST_LANES = np.packbits(np.tri(LANES + 1, LANES, -1, bool), axis=1, bitorder="little").view("<u8")


class Wanted(NamedTuple):
    """Which candidates to return."""

    sizes: Float64s  #: (pages, 2): the least and greatest logarithm of the symbol's size in pixels, on each page
    least: float = LEAST_LOGIT
    known: float = math.inf  #: leave out those that a look-up with this `least` returns


def any_size(pages: Array) -> Array:
    """Return the `sizes` that want all of the pages in a mask, and nothing of the others."""
    return np.where(pages[:, None], [-math.inf, math.inf], [math.inf, -math.inf])


class _Scratch(NamedTuple):
    slices: Array
    pens: Array  #: (pages, 2): the logarithm of the pen, and the wear
    lanes: Array  #: (1, LANE_WORDS)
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
def logit_of(query: WeighedProbes, postings: Postings, pages: Array, kinds: Array, candidates: Records) -> Array:
    """Return the logit of CANDIDATEs under another query. `kinds` is by posting."""
    logit = np.empty(len(candidates))
    for index, pair in enumerate(candidates):
        page = math.log(pages[pair.page].pen), pages[pair.page].wear
        logit[index] = _logit(query, pair.probe, pair.mismatch, postings, pair.posting, kinds[pair.posting], page)
    return logit


@inlined
def _budget(query: WeighedProbes, number: int, run: Record, kind: int, least: float) -> int:
    """Return the most mismatch with which a posting of a RUN could be a probe's candidate; negative if none could."""
    probe, lengths, pens = query.weighed[number], (run.shortest, run.longest), (run.fewest_pens, run.most_pens)
    spare = best_logit(probe, lengths, pens, run.wear, run.cells) + query.by_kind[kind] + _ROUNDING - least
    return math.floor(min(most_mismatch(probe), spare / per_mismatch(probe, run.shortest)))


class _Reading(NamedTuple):
    """A probe on a run."""

    probe: int
    budget: int
    block: int
    kind: int
    most: float  #: logit


@inlined
def _add_candidates(
    query: WeighedProbes, reading: _Reading, postings: Postings, wanted: Wanted, scratch: _Scratch, count: int
) -> int:
    """Judge each posting that `compare` left alive. Return the new count of candidates."""
    number, budget, block, kind, most = reading
    probe, log_size = query.probes.frames[number], query.weighed[number].log_size
    for word in range(LANE_WORDS):
        alive = scratch.slices[ALIVE, word]
        while alive:
            bit, alive = lowest_bit(alive), alive & (alive - np.uint64(1))
            posting = block * LANES + 64 * word + bit
            frame = postings.frames[np.uint64(posting)]
            page, squared = np.uint64(frame.page), np.float32(frame.ux * frame.ux + frame.uy * frame.uy)
            fits = probe.shortest**2 <= squared <= probe.longest**2
            if fits and wanted.sizes[page, 0] <= math.log(squared) / 2 + log_size <= wanted.sizes[page, 1]:
                mismatch = budget - left(scratch.slices, word, bit)
                logit = _logit(
                    query, number, mismatch, postings, posting, kind, (scratch.pens[page, 0], scratch.pens[page, 1])
                )
                pair = scratch.found[min(count, len(scratch.found) - 1)]
                pair.posting, pair.probe, pair.page = posting, number, frame.page
                pair.mismatch, pair.logit = mismatch, logit
                count += wanted.least < pair.logit <= most
    return count


@inlined
def _lanes_of(run: Record, postings: Postings, wanted: Wanted, every_page: bool, lanes: Array) -> Bits:
    """Return the lanes of a RUN's postings on the pages that are wanted."""
    start = run.first // LANES * LANES
    if every_page:
        return load(_FIRST_LANES, run.last - start) & ~load(_FIRST_LANES, run.first - start)
    for word in range(LANE_WORDS):
        bits = np.uint64(0)
        for posting in range(max(run.first, start + 64 * word), min(run.last, start + 64 * word + 64)):
            page = np.uint64(postings.frames[np.uint64(posting)].page)
            bits |= np.uint64(wanted.sizes[page, 0] < wanted.sizes[page, 1]) << np.uint64(posting & 63)
        lanes[0, word] = bits
    return load(lanes, 0)


@leaf
def _look_up(plan: Plan, postings: Postings, wanted: Wanted, scratch: _Scratch) -> tuple[int, int]:
    """Fill `scratch.found` as far as it reaches. Return the number of candidates, and of the pairs that were read."""
    query, count, compared, listed, laid = plan.query, 0, 0, 0, -1
    smallest, largest, every_page = math.inf, -math.inf, True
    for low, high in wanted.sizes:
        smallest, largest, every_page = min(smallest, low), max(largest, high), every_page and low < high
    for run in postings.runs:
        while plan.ids[listed] < run.representative:
            listed += 1
        block, kind = run.first // LANES, (run.representative >> BUCKET_SHIFT) // BANDS
        lanes = filled(False)
        for reader in range(plan.starts[listed], plan.starts[listed + 1]):
            promise, probe = plan.promises[np.uint64(reader)], int(plan.readers[np.uint64(reader)])
            if promise <= wanted.least:
                continue
            log_size = query.weighed[np.uint64(probe)].log_size
            if run.longest + log_size + _ROUNDING < smallest or run.shortest + log_size - _ROUNDING > largest:
                continue
            budget = _budget(query, probe, run, kind, wanted.least)
            if budget < 0:
                continue
            if not any_set(lanes):
                lanes = _lanes_of(run, postings, wanted, every_page, scratch.lanes)
                if not any_set(lanes):
                    break
            if laid != block:
                lay_block(postings.planes, block, scratch.slices)
                laid = block
            compared += run.last - run.first
            if compare(scratch.slices, query.checks, query.check_starts, probe, budget, lanes):
                reading = _Reading(probe, budget, block, kind, wanted.known if promise > wanted.known else math.inf)
                count = _add_candidates(query, reading, postings, wanted, scratch, count)
    return count, compared


@kernel
def _in_order(found: Array, frames: Array) -> Array:
    """Ties are broken by position, so that the order does not depend on what else is in the shard."""
    keys = np.empty(len(found))
    for index, pair in enumerate(found):
        place = frames[pair.posting].x + 1.37 * frames[pair.posting].y + 0.11 * pair.probe
        keys[index] = pair.page * 2.0**16 - pair.logit * 256 + place % 997 * 1e-8
    return keys


def find_candidates(plan: Plan, postings: Postings, pages: Array, wanted: Wanted | None = None) -> tuple[Array, int]:
    """Return the CANDIDATEs page by page, the likeliest first, and the pairs of probe and posting that were read."""
    wanted = wanted or Wanted(any_size(np.ones(len(pages), bool)))
    room = len(postings.frames) // 4 + 1024
    pens = np.column_stack([np.log(pages["pen"].astype(float)), pages["wear"]])
    while True:
        found = np.empty(room, CANDIDATE)
        scratch = _Scratch(make_slices(), pens, np.empty((1, LANE_WORDS), np.uint64), found)
        count, compared = _look_up(plan, postings, wanted, scratch)
        if count < room:
            return found.take(np.argsort(_in_order(found[:count], postings.frames))), compared
        room = count + 1
