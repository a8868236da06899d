"""The logit that a probe laid on a posting leads to a hit. From zero up the pair is a candidate."""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Record
from indexer.compiled import inlined
from indexer.parts.frames import SHORTEST_VECTOR
from retrieval.query.probes import Probes

#: Pixels. Up to these lengths a longer frame is more exact, and a larger symbol less like any speck.
EXACT_FRAME, CLEAR_SIZE = 40.0, 50.0
#: Pens of the page. A smaller symbol begins to lose its details.
LEGIBLE_SIZE = 15.0
#: The posed example's pen may be this many times the page's before that counts against it.
USUAL_BOLDNESS = 1.65
#: Pixels of wear between which a page goes from a plot to a poor scan.
LEAST_WEAR, MOST_WEAR = 0.02, 0.22


class Weights(NamedTuple):
    """What the logit gain or lose. None but `base` is negative. Counts and lengths enter as logarithms."""

    base: float
    # Of the probe.
    rich: float  #: for its required bits
    across: float  #: against those that are not along its frame, which a turned or worn page loses first
    guarded: float  #: for its forbidden bits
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
    crowded: float  #: against the cells in which the posting has strokes, as a crowded place contains anything
    worn: float  #: for the page's wear, as fewer of a symbol's parts survive there
    worn_small: float  #: the same times how far the symbol is under CLEAR_SIZE
    exact: float  #: for the frame's length
    illegible: float  #: against being under LEGIBLE_SIZE
    bold: float  #: against a posed pen that is bolder than the page's
    fine: float  #: or finer
    # Against the pair's mismatch, as a share of the probe's blank_cost; and the same times the frame's exactness.
    mismatch: float
    mismatch_exact: float


#: A probe's own logit; its mismatch with blank paper; and the logarithms of the symbol's size and
#: of its pen, in frame vectors.
MEASURES = np.dtype([(name, "f8") for name in ("logit", "blank_cost", "log_size", "log_pen")])


class WeighedProbes(NamedTuple):
    """An example's probes, weighed."""

    probes: Probes
    measures: Array  #: MEASURES
    by_kind: Array  #: the logit of each kind of posting
    weights: Weights
    checks: Array  #: the planes that each probe reads; see `mismatch.list_checks`
    check_starts: Array


_CROWDING = np.log(np.arange(65) + 5.0)
_LOG_CLEAR, _LOG_LEGIBLE, _LOG_BOLD = map(math.log, (CLEAR_SIZE, LEGIBLE_SIZE, USUAL_BOLDNESS))
_LOG_SHORTEST, _LOG_EXACT = map(math.log, (SHORTEST_VECTOR, EXACT_FRAME))


@inlined
def _exactness(log_unit: float) -> float:
    return min(log_unit, _LOG_EXACT) - _LOG_SHORTEST


@inlined
def prospects(
    weights: Weights, probe: Record, log_units: tuple[float, float], log_pens: tuple[float, float], wear: float
) -> float:
    """Return the most logit that a probe can have over ranges of the frame's length, in pixels and in pens."""
    (shortest, longest), (fewest, most) = log_units, log_pens
    worn = min(1.0, max(0.0, (wear - LEAST_WEAR) / (MOST_WEAR - LEAST_WEAR)))
    return float(
        probe.logit
        + worn * (weights.worn + weights.worn_small * max(0.0, _LOG_CLEAR - shortest - probe.log_size))
        + weights.exact * _exactness(longest)
        - weights.illegible * max(0.0, _LOG_LEGIBLE - most - probe.log_size)
        - weights.bold * max(0.0, fewest + probe.log_pen - _LOG_BOLD)
        - weights.fine * max(0.0, -most - probe.log_pen)
    )


@inlined
def of_place(plan: WeighedProbes, kind: int, cells: int) -> float:
    """Return what a posting's kind and its number of cells add."""
    return float(plan.by_kind[kind] - plan.weights.crowded * _CROWDING[cells])


@inlined
def per_mismatch(weights: Weights, probe: Record, log_unit: float) -> float:
    """Return what one unit of mismatch takes off."""
    return float((weights.mismatch + weights.mismatch_exact * _exactness(log_unit)) / probe.blank_cost)
