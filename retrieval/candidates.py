"""Look up an example's probes in the inverted index, and keep the postings whose neighbourhood agrees.

Each pair of a probe and a posting gets odds (a logarithm) of leading to a hit, and is a candidate if they are
above zero. Most pairs are ruled out from eight bytes: the cells in which a representative's postings have strokes.
"""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Record
from indexer.compiled import count_bits, inlined, kernel, leaf, lowest_bit
from indexer.parts.frames import FAMILIES
from indexer.parts.signature import WORDS
from indexer.vocabulary.postings import BAND_LIMITS, BANDS, SHELVES, Postings
from retrieval.probes import Probes

#: Pixels. Up to these lengths a longer frame is more exact, and a larger symbol less like any speck.
EXACT_FRAME, CLEAR_SIZE = 40.0, 50.0
#: Pens of the page. A smaller symbol begins to lose its details.
LEGIBLE_SIZE = 15.0
#: The posed example's pen may be this many times the page's before that counts against it.
USUAL_BOLDNESS = 1.65
#: Pixels of wear between which a page goes from a plot to a poor scan.
LEAST_WEAR, MOST_WEAR = 0.05, 0.25
#: No candidate lacks more than this share of the probe's cells, and one more.
MOST_EMPTY = 0.25
#: Probes are tested against a representative this many at a time, side by side in vector registers.
LANES = 16


class Weights(NamedTuple):
    """What the odds gain or lose. None but `base` is negative. Counts and lengths enter as logarithms."""

    base: float
    # Of the probe.
    rich: float  #: for its required bits
    spread: float  #: against the cells that those are in
    across: float  #: against those bits that are not along its frame, which a turned or worn page loses first
    directions: float  #: for each direction of stroke that it has
    piecemeal: float  #: against the symbol's size in frame vectors
    relative: float  #: for the same of its sketch's largest probes, as some symbols have only small ones
    intricate: float  #: against the symbol's corners, as it then has other probes too
    # Of the posting's kind.
    span: float
    piece: float
    chord: float
    fork: float
    face: float
    ring: float
    island: float
    # Of the place.
    crowded: float  #: against the posting's cells, as a crowded place contains anything
    worn: float  #: for the page's wear, as fewer of a symbol's parts survive there
    worn_small: float  #: the same times how far the symbol is under CLEAR_SIZE
    exact: float  #: for the frame's length
    illegible: float  #: against being under LEGIBLE_SIZE
    bold: float  #: against a posed pen that is bolder than the page's
    fine: float  #: or finer
    # Against the share of the probe that disagrees, and the same times the frame's exactness.
    empty: float  #: cells without any stroke
    empty_exact: float
    missing: float  #: required bits
    missing_exact: float
    unexpected: float  #: forbidden bits


#: A probe's own odds; its cells; the share that one cell, required bit and forbidden bit is; and the logarithms of the
#: symbol's size and of its pen in frame vectors.
MEASURES = np.dtype(
    [("cells", "u8"), *((name, "f8") for name in ("odds", "cell", "required", "forbidden", "log_size", "log_pen"))]
)
CANDIDATE = np.dtype([("posting", "i4"), ("probe", "i4"), ("page", "i4"), ("odds", "f4")])


class Plan(NamedTuple):
    """An example's probes, weighed."""

    probes: Probes
    measures: Array  #: MEASURES
    by_kind: Array  #: the odds of each kind of posting
    weights: Weights


class _Lanes(NamedTuple):
    """The probes that could match on one shelf, the likeliest first, with the most that they could get there."""

    probe: Array
    cells: Array
    odds: Array  #: if all agrees
    worn: Array  #: more on a fully worn page
    per_empty: Array  #: less for each empty cell
    most_empty: Array
    passed: Array  #: the lanes that the present representative let through


_CROWDING = np.log(np.arange(65) + 5.0)
_LOG_CLEAR, _LOG_LEGIBLE, _LOG_BOLD, _LOG_EXACT = map(math.log, (CLEAR_SIZE, LEGIBLE_SIZE, USUAL_BOLDNESS, EXACT_FRAME))
_LOG_BANDS = np.log(np.minimum(BAND_LIMITS, 1e6))


@inlined
def _wear(wear: float) -> float:
    return min(1.0, max(0.0, (wear - LEAST_WEAR) / (MOST_WEAR - LEAST_WEAR)))


@inlined
def _exactness(log_unit: float) -> float:
    return min(log_unit, _LOG_EXACT) - _LOG_BANDS[0]


@inlined
def _prospects(
    weights: Weights, probe: Record, log_units: tuple[float, float], log_pens: tuple[float, float]
) -> tuple[float, float]:
    """Return the most odds of a probe that agrees wholly, and the most that wear adds, over ranges of frame and pen."""
    (shortest, longest), (finest, boldest) = log_units, log_pens
    odds = (
        probe.odds
        + weights.exact * _exactness(longest)
        - weights.illegible * max(0.0, _LOG_LEGIBLE - (longest + probe.log_size - finest))
        - weights.bold * max(0.0, shortest + probe.log_pen - boldest - _LOG_BOLD)
        - weights.fine * max(0.0, finest - longest - probe.log_pen)
    )
    return odds, weights.worn + weights.worn_small * max(0.0, _LOG_CLEAR - shortest - probe.log_size)


@inlined
def _penalties(weights: Weights, probe: Record, log_unit: float) -> tuple[float, float]:
    """Return what an empty cell and what a missing bit take off the odds."""
    exactness = _exactness(log_unit)
    return (
        (weights.empty + weights.empty_exact * exactness) * probe.cell,
        (weights.missing + weights.missing_exact * exactness) * probe.required,
    )


class _Place(NamedTuple):
    """What the odds need of a posting."""

    cells: np.uint64
    odds: float
    unit: float
    log_unit: float
    log_pen: float
    wear: float


@inlined
def _cells_of(postings: Postings, posting: int) -> np.uint64:
    cells = np.uint64(0)
    for word in range(WORDS):
        cells |= postings.signatures[posting, word]
    return cells


@inlined
def _place(plan: Plan, postings: Postings, posting: int, kind: int, pages: Array) -> _Place:
    frame, cells = postings.frames[posting], _cells_of(postings, posting)
    unit, page = math.sqrt(np.float64(frame.ux * frame.ux + frame.uy * frame.uy)), pages[frame.page]
    odds = plan.by_kind[kind] - plan.weights.crowded * _CROWDING[count_bits(cells)]
    return _Place(cells, odds, unit, math.log(unit), math.log(page.pen), _wear(page.wear))


@inlined
def _count(bits: Array, probe: int, signatures: Array, posting: int, absent: bool) -> int:
    """Count those of a probe's bits that a posting has, or that it lacks."""
    count, flip = 0, np.uint64(-np.int64(absent))
    for word in range(WORDS):
        count += count_bits(bits[np.uint64(probe), word] & (signatures[np.uint64(posting), word] ^ flip))
    return count


@inlined
def _odds(plan: Plan, number: int, signatures: Array, posting: int, place: _Place) -> float:
    probe = plan.measures[number]
    odds, worn = _prospects(plan.weights, probe, (place.log_unit, place.log_unit), (place.log_pen, place.log_pen))
    per_empty, per_missing = _penalties(plan.weights, probe, place.log_unit)
    against = per_empty * count_bits(probe.cells & ~place.cells)
    against += per_missing * _count(plan.probes.required, number, signatures, posting, True)
    against += (
        plan.weights.unexpected * probe.forbidden * _count(plan.probes.forbidden, number, signatures, posting, False)
    )
    return odds + place.odds + worn * place.wear - against


@kernel
def odds_of(plan: Plan, postings: Postings, pages: Array, kinds: Array, candidates: Array) -> Array:
    """Return the odds of pairs, whatever they are. `kinds` is by posting."""
    odds = np.empty(len(candidates))
    for index, pair in enumerate(candidates):
        place = _place(plan, postings, pair.posting, kinds[pair.posting], pages)
        odds[index] = _odds(plan, pair.probe, postings.signatures, pair.posting, place)
    return odds


@inlined
def _lay_out(plan: Plan, shelf: int, log_pens: tuple[float, float], most_wear: float, lanes: _Lanes) -> int:
    """Fill the lanes for a shelf, and return how many are in use."""
    (kind, band), count = divmod(shelf, BANDS), 0
    for number, frame in enumerate(plan.probes.frames):
        probe = plan.measures[number]
        if (frame.shortest > BAND_LIMITS[band + 1]) | (frame.longest < BAND_LIMITS[band]):
            continue
        odds, worn = _prospects(plan.weights, probe, (_LOG_BANDS[band], _LOG_BANDS[band + 1]), log_pens)
        cells = count_bits(probe.cells)
        most_empty = int(MOST_EMPTY * cells) + 1
        odds += plan.by_kind[kind]
        best = odds + worn * most_wear - plan.weights.crowded * _CROWDING[max(0, cells - most_empty)]
        if FAMILIES[frame.kind] == FAMILIES[kind] and best > 0:
            per_empty, per_missing = _penalties(plan.weights, probe, _LOG_BANDS[band])
            lanes.probe[count], lanes.cells[count], lanes.most_empty[count] = number, probe.cells, most_empty
            lanes.odds[count], lanes.worn[count], lanes.per_empty[count] = odds, worn, per_empty + per_missing
            count += 1
    lanes.odds[count : count + LANES] = -math.inf
    return count


@inlined
def _sift(plan: Plan, lanes: _Lanes, count: int, representative: Record) -> int:
    """List the lanes whose probe could match one of a representative's postings, and count them.

    No posting has a cell that the envelope lacks, so this loses nothing that the postings would give.
    """
    vacant, wear, matches = ~representative.envelope, np.float32(_wear(representative.wear)), 0
    least = np.float32(plan.weights.crowded * _CROWDING[representative.fewest] - 1e-3)
    for first in range(0, count, LANES):
        passed = np.uint32(0)
        for offset in range(LANES):
            lane = np.uint64(first + offset)
            empty = np.float32(np.int32(count_bits(lanes.cells[lane] & vacant)))
            odds = lanes.odds[lane] + wear * lanes.worn[lane] - empty * lanes.per_empty[lane]
            passed = np.uint32(
                passed | np.uint32((odds > least) & (empty <= lanes.most_empty[lane])) << np.uint32(offset)
            )
        while passed:
            lanes.passed[matches] = first + lowest_bit(np.uint64(passed))
            passed = np.uint32(passed & (passed - np.uint32(1)))
            matches += 1
    return matches


@inlined
def _add_candidates(
    plan: Plan,
    lanes: _Lanes,
    matches: int,
    postings: Postings,
    posting: int,
    kind: int,
    pages: Array,
    found: Array,
    count: int,
) -> int:
    """Try a posting with the lanes that its representative passed. Return the new count of candidates."""
    place = _place(plan, postings, posting, kind, pages)
    for match in range(matches):
        lane = lanes.passed[match]
        number = lanes.probe[lane]
        odds, frame = _odds(plan, number, postings.signatures, posting, place), plan.probes.frames[number]
        fits = count_bits(lanes.cells[lane] & ~place.cells) <= lanes.most_empty[lane]
        if odds > 0 and fits and frame.shortest <= place.unit <= frame.longest:
            if count < len(found):
                pair = found[count]
                pair.posting, pair.probe, pair.page, pair.odds = posting, number, postings.frames[posting].page, odds
            count += 1
    return count


@leaf
def _look_up(plan: Plan, lanes: _Lanes, postings: Postings, pages: Array, found: Array) -> tuple[int, int, int, int]:
    """Fill `found` as far as it reaches. Return the number of candidates, and of postings read."""
    finest, boldest, most_wear, count, read = math.inf, 0.0, 0.0, 0, 0
    tests = pairs = 0
    for page in pages:
        finest, boldest, most_wear = min(finest, page.pen), max(boldest, page.pen), max(most_wear, _wear(page.wear))
    for shelf in range(SHELVES):
        first, last = postings.shelves[shelf], postings.shelves[shelf + 1]
        used = _lay_out(plan, shelf, (math.log(finest), math.log(boldest)), most_wear, lanes) if last > first else 0
        for number in range(first, last if used else 0):
            matches = _sift(plan, lanes, used, postings.representatives[number])
            tests += -(-used // LANES)
            for posting in range(postings.starts[number], postings.starts[number + 1] if matches else 0):
                count = _add_candidates(plan, lanes, matches, postings, posting, shelf // BANDS, pages, found, count)
                read += 1
                pairs += matches
    return count, read, tests, pairs


def find_candidates(plan: Plan, postings: Postings, pages: Array) -> tuple[Array, int]:
    """Return the CANDIDATEs page by page, the likeliest first, and the number of postings read."""
    lanes = _Lanes(*(np.zeros(len(plan.measures) + LANES, kind) for kind in ("i4", "u8", "f4", "f4", "f4", "f4", "i4")))
    count = len(postings.frames) + 1024
    while True:
        found = np.empty(count, CANDIDATE)
        count, *read = _look_up(plan, lanes, postings, pages, found)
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
