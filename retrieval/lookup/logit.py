"""The logit that a probe laid on a posting leads to a hit. From LEAST_LOGIT up the pair is a candidate.

It is linear in its weights. Probes of strokes and probes of corners each have their own; `weighing.py` gives every
probe those of its family.
"""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Float64s, Ints, Record, Records
from indexer.compiled import inlined
from indexer.parts.frames import SHORTEST_VECTOR
from retrieval.lookup.mismatch import EMPTY, LARGEST_BUDGET
from retrieval.query.probes import Probes

LEAST_LOGIT = 0.0
#: No candidate has more mismatch than this share of its probe's blank_cost, and one empty cell.
MOST_MISMATCH = 0.36
#: Pixels. Up to these lengths a longer frame is more exact, and a larger symbol less like any speck.
EXACT_FRAME, CLEAR_SIZE = 40.0, 50.0
#: Pens of the page. A smaller symbol begins to lose its details.
LEGIBLE_SIZE = 15.0
#: The posed example's pen may be this many times the page's before that counts against it.
USUAL_BOLDNESS = 1.65
#: Pixels of wear between which a page goes from a plot to a poor scan.
LEAST_WEAR, MOST_WEAR = 0.02, 0.22
#: Past this logarithm of the ratio to the example's own size in pixels, one size is as likely as the next.
OTHER_SIZE = 0.45

#: What the logit gains or loses by the place. None is negative. Counts and lengths enter as logarithms.
PLACE_WEIGHTS = (
    "crowded",  # against the cells in which the posting has strokes, as a crowded place contains anything
    "worn",  # for the page's wear, as fewer of a symbol's parts survive there
    "exact",  # for the frame's length
    "small",  # against being under CLEAR_SIZE
    "illegible",  # against being under LEGIBLE_SIZE
    "bold",  # against a posed pen that is bolder than the page's
    "fine",  # or finer
    "resized",  # against another size than the example's own
    "mismatch",  # against the pair's mismatch, as a share of that with blank paper
    "mismatch_exact",  # the same times the frame's exactness
)
#: A probe's own logit; its mismatch with blank paper; the logarithms of the symbol's size and pen in frame vectors,
#: and of the frame's length in the example's pixels; and its weights.
WEIGHED = np.dtype([(name, "f8") for name in ("logit", "blank_cost", "log_size", "log_pen", "log_own", *PLACE_WEIGHTS)])


class WeighedProbes(NamedTuple):
    """An example's probes, ready for the look-up."""

    probes: Probes
    weighed: Records  #: WEIGHED
    by_kind: Float64s  #: the logit of each kind of posting
    checks: Ints  #: the bit slices that each probe reads; see `mismatch.list_checks`
    check_starts: Ints


#: By the cells in which a posting has strokes.
CROWDING = np.log(np.arange(65) + 5.0)
_LOG_CLEAR, _LOG_LEGIBLE, _LOG_BOLD = map(math.log, (CLEAR_SIZE, LEGIBLE_SIZE, USUAL_BOLDNESS))
_LOG_SHORTEST, _LOG_EXACT = map(math.log, (SHORTEST_VECTOR, EXACT_FRAME))


@inlined
def _exactness(log_unit: float) -> float:
    return min(log_unit, _LOG_EXACT) - _LOG_SHORTEST


@inlined
def best_logit(
    probe: Record, log_units: tuple[float, float], log_pens: tuple[float, float], wear: float, cells: int
) -> float:
    """Return the most that a probe's logit can be over ranges of the frame's length, in pixels and in pens."""
    (shortest, longest), (fewest, most) = log_units, log_pens
    return float(
        probe.logit
        - probe.crowded * CROWDING[cells]
        + probe.worn * min(1.0, max(0.0, (wear - LEAST_WEAR) / (MOST_WEAR - LEAST_WEAR)))
        + probe.exact * _exactness(longest)
        - probe.small * max(0.0, _LOG_CLEAR - longest - probe.log_size)
        - probe.illegible * max(0.0, _LOG_LEGIBLE - most - probe.log_size)
        - probe.bold * max(0.0, fewest + probe.log_pen - _LOG_BOLD)
        - probe.fine * max(0.0, -most - probe.log_pen)
        - probe.resized * min(OTHER_SIZE, max(0.0, shortest - probe.log_own, probe.log_own - longest))
    )


@inlined
def per_mismatch(probe: Record, log_unit: float) -> float:
    """Return what one unit of mismatch takes off."""
    return float((probe.mismatch + probe.mismatch_exact * _exactness(log_unit)) / probe.blank_cost)


@inlined
def most_mismatch(probe: Record) -> float:
    """Return the greatest mismatch of any candidate of a probe."""
    return float(min(LARGEST_BUDGET, MOST_MISMATCH * probe.blank_cost + EMPTY))
