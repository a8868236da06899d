"""Look up an example's probes in the inverted index, and keep the pairs of a probe and a posting that have the odds.

For a block of postings, the best that any could do gives each probe a budget of discord. Only the postings within it
are looked at singly. So no candidate is lost, and none depends on what else is in the shard.
"""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Record
from indexer.compiled import inlined, kernel, leaf, lowest_bit
from indexer.lanes import LANE_WORDS, LANES, Bits, load
from indexer.parts.frames import FAMILIES
from indexer.vocabulary.postings import BAND_LIMITS, BANDS, SHELVES, Postings
from retrieval.discord import ALIVE, EMPTY, LARGEST_BUDGET, compare, lay_block, left, make_desk
from retrieval.odds import Plan, of_place, per_discord, prospects

#: No candidate has more discord than this share of its probe's worth, and one empty cell.
MOST_DISCORD = 0.36

CANDIDATE = np.dtype([("posting", "i4"), ("probe", "i4"), ("page", "i4"), ("discord", "i4"), ("odds", "f4")])

#: Odds that are added to a bound, for the rounding of logarithms.
_ROUNDING = 0.01
#: Row n has its first n lanes set.
_FIRST_LANES = np.packbits(np.tri(LANES + 1, LANES, -1, bool), axis=1, bitorder="little").view("<u8")


class _Scratch(NamedTuple):
    desk: Array
    fitting: Array  #: the probes that fit the present shelf
    hopeful: Array  #: (n, 2): those that could match in the present block, and their budgets
    log_pens: Array  #: by page
    found: Array  #: CANDIDATE


@inlined
def _odds(
    plan: Plan, number: int, discord: int, postings: Postings, posting: int, kind: int, page: tuple[float, float]
) -> float:
    """`page` is the logarithm of its pen, and its wear."""
    frame, probe = postings.frames[posting], plan.measures[number]
    log_unit = math.log(np.float32(frame.ux * frame.ux + frame.uy * frame.uy)) / 2
    odds = prospects(plan.weights, probe, (log_unit, log_unit), (log_unit - page[0], log_unit - page[0]), page[1])
    return odds + of_place(plan, kind, postings.cells[posting]) - discord * per_discord(plan.weights, probe, log_unit)


@kernel
def odds_of(plan: Plan, postings: Postings, pages: Array, kinds: Array, candidates: Array) -> Array:
    """Return the odds of CANDIDATEs under another plan. `kinds` is by posting."""
    odds = np.empty(len(candidates))
    for index, pair in enumerate(candidates):
        page = math.log(pages[pair.page].pen), pages[pair.page].wear
        odds[index] = _odds(plan, pair.probe, pair.discord, postings, pair.posting, kinds[pair.posting], page)
    return odds


@inlined
def _list_fitting(plan: Plan, shelf: int, fitting: Array) -> int:
    """List the probes that fit a shelf, and return how many they are."""
    (kind, band), count = divmod(shelf, BANDS), 0
    for number, frame in enumerate(plan.probes.frames):
        within = (frame.shortest <= BAND_LIMITS[band + 1]) & (frame.longest >= BAND_LIMITS[band])
        fitting[count] = number
        count += within & (FAMILIES[frame.kind] == FAMILIES[kind])
    return count


@inlined
def _list_hopeful(plan: Plan, block: Record, of_best_place: float, fitting: int, scratch: _Scratch) -> int:
    """List the fitting probes that could have the odds in a block, each with its budget. Return how many they are."""
    count, lengths, pens = 0, (block.shortest, block.longest), (block.fewest_pens, block.most_pens)
    for index in range(fitting):
        probe = plan.measures[np.uint64(scratch.fitting[index])]
        odds = prospects(plan.weights, probe, lengths, pens, block.wear) + of_best_place + _ROUNDING
        budget = min(
            LARGEST_BUDGET, MOST_DISCORD * probe.worth + EMPTY, odds / per_discord(plan.weights, probe, block.shortest)
        )
        scratch.hopeful[count, 0], scratch.hopeful[count, 1] = scratch.fitting[index], int(budget)
        count += odds > 0
    return count


@inlined
def _add_candidates(
    plan: Plan,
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
    probe = plan.probes.frames[number]
    for word in range(LANE_WORDS):
        alive = scratch.desk[ALIVE, word]
        while alive:
            bit, alive = lowest_bit(alive), alive & (alive - np.uint64(1))
            posting, discord = block * LANES + 64 * word + bit, budget - left(scratch.desk, word, bit)
            frame = postings.frames[posting]
            odds = _odds(
                plan, number, discord, postings, posting, kind, (scratch.log_pens[frame.page], pages[frame.page].wear)
            )
            if odds > 0 and probe.shortest <= math.sqrt(frame.ux * frame.ux + frame.uy * frame.uy) <= probe.longest:
                if count < len(scratch.found):
                    pair = scratch.found[count]
                    pair.posting, pair.probe, pair.page, pair.discord, pair.odds = (
                        posting,
                        number,
                        frame.page,
                        discord,
                        odds,
                    )
                count += 1
    return count


@inlined
def _lanes_between(first: int, last: int) -> Bits:
    return load(_FIRST_LANES, last) & ~load(_FIRST_LANES, first)


@leaf
def _look_up(plan: Plan, postings: Postings, pages: Array, scratch: _Scratch) -> tuple[int, int]:
    """Fill `scratch.found` as far as it reaches. Return the number of candidates, and of comparisons with a block."""
    count = compared = 0
    laid = -1
    for shelf in range(SHELVES):
        first, last = postings.starts[postings.shelves[shelf]], postings.starts[postings.shelves[shelf + 1]]
        kind, fitting = shelf // BANDS, _list_fitting(plan, shelf, scratch.fitting) if last > first else 0
        for block in range(first // LANES, -(-last // LANES) if fitting else 0):
            start, end, fewest = max(first, block * LANES), min(last, (block + 1) * LANES), 64
            for posting in range(start, end):
                fewest = min(fewest, postings.cells[np.uint64(posting)])
            hopeful = _list_hopeful(plan, postings.blocks[block], of_place(plan, kind, fewest), fitting, scratch)
            if hopeful and laid != block:
                lay_block(postings.planes, laid := block, scratch.desk)
            lanes, compared = _lanes_between(start - block * LANES, end - block * LANES), compared + hopeful
            for index in range(hopeful):
                probe, budget = scratch.hopeful[index, 0], scratch.hopeful[index, 1]
                if compare(scratch.desk, plan.checks, plan.check_starts, probe, budget, lanes):
                    count = _add_candidates(plan, probe, budget, postings, block, kind, pages, scratch, count)
    return count, compared


def find_candidates(plan: Plan, postings: Postings, pages: Array) -> tuple[Array, int]:
    """Return the CANDIDATEs page by page, the likeliest first, and the comparisons of a probe with a block."""
    probes, count = len(plan.measures), len(postings.frames) // 4 + 1024
    while True:
        found = np.empty(count, CANDIDATE)
        scratch = _Scratch(make_desk(), np.empty(probes, int), np.empty((probes, 2), int), np.log(pages["pen"]), found)
        count, compared = _look_up(plan, postings, pages, scratch)
        if count <= len(found):
            break
    found = found[:count]
    # Ties are broken by position, so that the order does not depend on what else is in the shard.
    frames = postings.frames[found["posting"]]
    order = (
        found["page"] * 2.0**16
        - found["odds"] * 256
        + (frames["x"] + 1.37 * frames["y"] + 0.11 * found["probe"]) % 997 * 1e-8
    )
    return found[np.argsort(order)], compared
