"""Look up an example's probes in the inverted index, and keep the postings whose neighbourhood agrees.

Each pair of a probe and a posting gets odds (a logarithm) of leading to a hit, and is a candidate if they are
above zero. The weights come from a logistic fit in which an instance counts as reached if any of its pairs is kept.
"""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.compiled import count_bits, inlined, leaf, lowest_bit
from indexer.geometry.model import Model
from indexer.geometry.sheet import worn
from indexer.parts.frames import FACE, FAMILIES, FORK, KIND_NAMES, PIECE
from indexer.parts.signature import WORDS
from indexer.vocabulary.postings import BAND_LIMITS, BANDS, SHELVES, Postings
from retrieval.probes import Probes

BASE_ODDS = -15.7
#: For a probe: per unit of the logarithm of its required bits, and of its share of the symbol's size.
RICH_PROBE, LARGE_PROBE = 11.3, 5.2
#: A plain symbol has only weak probes. This share of the odds of a sketch's best probes is taken off them all.
RELATIVE = 0.43
#: Forks and faces are seldom there by chance; pieces of a line between junctions often are.
BY_KIND = np.array([{FORK: 4.6, FACE: 4.6, PIECE: -1.1}.get(kind, 0.0) for kind in range(len(KIND_NAMES))])
#: Against: the share of required bits that are missing, times the logarithm of half the frame's length up to
#: EXACT_FRAME pixels, as longer frames are more exact; and the share of forbidden bits that are there.
MISSING, EXACT_FRAME, UNEXPECTED = 18.5, 40.0, 19.5
#: Against: the logarithm of the posting's bits, as a crowded place contains anything.
CROWDED = 3.4
#: For: the logarithm of the symbol's size up to CLEAR_SIZE pixels, as specks of anything look alike.
LARGE_SYMBOL, CLEAR_SIZE = 3.8, 50.0
#: For: a worn page, as fewer of a symbol's parts survive there.
WORN = 5.9
#: No candidate lacks more than this share of the required bits, and one more.
MOST_MISSING = 0.32

CANDIDATE = np.dtype([("posting", "i4"), ("probe", "i4"), ("page", "i4"), ("odds", "f4")])
#: A probe as one shelf sees it: its odds if all agrees, and what each missing or unexpected bit takes off.
#: `log_size` is the logarithm of the symbol's size in frame vectors.
ENTRY = np.dtype([("probe", "i4"), *((name, "f4") for name in ("odds", "per_missing", "per_unexpected", "log_size"))])


#: Probes are tested against an envelope this many at a time, side by side in vector registers.
LANES = 32


class Plan(NamedTuple):
    """Which probes to try on which shelf."""

    probes: Probes
    shelves: Array  #: shelf s has entries shelves[s]:shelves[s + 1]
    entries: Array  #: ENTRY
    allowances: Array  #: (2, entries): the most bits that a candidate can lack, on a plot and on a worn page


def make_plan(probes: Probes, model: Model) -> Plan:
    """Weigh the probes and sort them onto shelves."""
    frames = probes.frames
    required, forbidden = (np.bitwise_count(bits).sum(axis=1, dtype=float) for bits in probes[1:])
    log_size = np.log(model.size / np.hypot(frames["ux"], frames["uy"]))
    worth = BASE_ODDS + RICH_PROBE * np.log(required + 1) - LARGE_PROBE * log_size
    merit = 6.5 * np.log(required + 1) - 1.2 * np.log(forbidden + 10) - 3 * log_size
    for side in np.unique(frames["sketch"]):
        of_sketch = frames["sketch"] == side
        worth[of_sketch] -= RELATIVE * np.sort(merit[of_sketch])[-3:][0]
    # Only the pairs of a shelf and a probe that could be a candidate if all went well become entries.
    kinds, bands = np.divmod(np.arange(SHELVES), BANDS)
    shortest, longest = (
        np.maximum(BAND_LIMITS[bands, None], frames["shortest"]),
        np.minimum(BAND_LIMITS[bands + 1, None], frames["longest"]),
    )
    shelf, probe = np.nonzero((shortest <= longest) & (FAMILIES[kinds, None] == FAMILIES[frames["kind"]]))
    entries = np.empty(len(probe), ENTRY)
    entries["probe"], entries["odds"], entries["log_size"] = (
        probe,
        worth[probe] + BY_KIND[kinds[shelf]],
        log_size[probe],
    )
    entries["per_missing"], entries["per_unexpected"] = (
        MISSING / (required[probe] + 2),
        UNEXPECTED / (forbidden[probe] + 10),
    )
    largest = np.minimum(math.log(CLEAR_SIZE), np.log(longest[shelf, probe]) + log_size[probe])
    fewest_bits = (1 - MOST_MISSING) * required[probe] - 1
    best = entries["odds"] + LARGE_SYMBOL * largest - CROWDED * np.log(fewest_bits + 10)
    per_missing = entries["per_missing"] * np.log(np.minimum(shortest[shelf, probe], EXACT_FRAME) / 2)
    possible = best + WORN > 0
    allowances = np.floor(
        np.minimum([best / per_missing, (best + WORN) / per_missing], MOST_MISSING * required[probe] + 1)
    )
    shelf, probe, entries = shelf[possible], probe[possible], entries[possible]
    return Plan(
        probes,
        np.searchsorted(shelf, np.arange(SHELVES + 1)),
        entries,
        np.ascontiguousarray(allowances[:, possible], np.int64),
    )


@inlined
def _lay_out(plan: Plan, allowance: Array, shelf: int, blocks: Array) -> int:
    """Arrange a shelf's live entries as (block, row, lane): their words, allowance and number. Count the blocks."""
    count = 0
    for entry in range(plan.shelves[shelf], plan.shelves[shelf + 1]):
        if allowance[entry] >= 0:
            block, lane = divmod(count, LANES)
            if lane == 0:
                blocks[block, WORDS, :] = -1
            for word in range(WORDS):
                blocks[block, word, lane] = plan.probes.required[plan.entries[entry].probe, word]
            blocks[block, WORDS, lane], blocks[block, WORDS + 1, lane] = allowance[entry], entry
            count += 1
    return -(-count // LANES)


@inlined
def _contained(blocks: Array, count: int, envelope: Array, passed: Array) -> int:
    """List the entries whose probe lies well enough within a representative's envelope, and count them.

    No posting has a bit that the envelope lacks, so this loses nothing that the postings would give.
    """
    matches = 0
    for block in range(count):
        lanes = np.uint64(0)
        for lane in range(LANES):
            left = blocks[block, WORDS, lane]
            for word in range(WORDS):
                left -= count_bits(np.uint64(blocks[block, word, lane]) & ~envelope[word])
            lanes |= np.uint64(left >= 0) << np.uint64(lane)
        while lanes:
            passed[matches] = blocks[block, WORDS + 1, lowest_bit(lanes)]
            lanes &= lanes - np.uint64(1)
            matches += 1
    return matches


@inlined
def _add_candidates(
    plan: Plan,
    allowance: Array,
    passed: Array,
    postings: Postings,
    posting: int,
    pages: Array,
    found: Array,
    count: int,
) -> int:
    """Try a posting with the entries that its representative passed. Return the new count of candidates."""
    frame, unit = postings.frames[posting], 0.0
    log_unit = exactness = own_odds = 0.0
    for number in passed:
        entry, missing, unexpected = plan.entries[number], 0, 0
        for word in range(WORDS):
            missing += count_bits(plan.probes.required[entry.probe, word] & ~postings.signatures[posting, word])
        if missing > allowance[number]:
            continue
        for word in range(WORDS):
            unexpected += count_bits(plan.probes.forbidden[entry.probe, word] & postings.signatures[posting, word])
        if unit == 0:
            bits = 0
            for word in range(WORDS):
                bits += count_bits(postings.signatures[posting, word])
            unit = math.sqrt(frame.ux * frame.ux + frame.uy * frame.uy)
            log_unit = math.log(unit)
            exactness = min(log_unit, math.log(EXACT_FRAME)) - math.log(2)
            own_odds = WORN * worn(pages[frame.page].wear) - CROWDED * math.log(bits + 10)
        odds = entry.odds + own_odds + LARGE_SYMBOL * min(math.log(CLEAR_SIZE), log_unit + entry.log_size)
        odds -= entry.per_missing * exactness * missing + entry.per_unexpected * unexpected
        if odds > 0 and plan.probes.frames[entry.probe].shortest <= unit <= plan.probes.frames[entry.probe].longest:
            if count < len(found):
                candidate = found[count]
                candidate.posting, candidate.probe, candidate.page, candidate.odds = (
                    posting,
                    entry.probe,
                    frame.page,
                    odds,
                )
            count += 1
    return count


@leaf
def _look_up(
    plan: Plan, blocks: Array, passed: Array, postings: Postings, pages: Array, found: Array
) -> tuple[int, int]:
    """Fill `found` as far as it reaches. Return the number of candidates, and of postings read."""
    count = read = 0
    for shelf in range(2 * SHELVES):
        first, last, allowance = postings.shelves[shelf], postings.shelves[shelf + 1], plan.allowances[shelf // SHELVES]
        used = _lay_out(plan, allowance, shelf % SHELVES, blocks) if last > first else 0
        for representative in range(first, last if used else 0):
            matches = _contained(blocks, used, postings.envelopes[representative], passed)
            for posting in range(
                postings.starts[representative], postings.starts[representative + 1] if matches else 0
            ):
                count = _add_candidates(plan, allowance, passed[:matches], postings, posting, pages, found, count)
                read += 1
    return count, read


def find_candidates(plan: Plan, postings: Postings, pages: Array) -> tuple[Array, int]:
    """Return the CANDIDATEs page by page, the likeliest first, and the number of postings read."""
    blocks, passed = (
        np.zeros((len(plan.entries) // LANES + 1, WORDS + 2, LANES), np.int64),
        np.empty(len(plan.entries), np.int64),
    )
    count = len(postings.frames) + 1024
    while True:
        found = np.empty(count, CANDIDATE)
        count, read = _look_up(plan, blocks, passed, postings, pages, found)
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
    return found[np.argsort(order)], read
