"""All the symbols of a legend compete for the places of a shard.

The score alone cannot decide: a diode fits the diode within an LED perfectly. So a match's *fit* adds how much of the
page's ink it explains, and how like the example the whole place looks, lettering and all.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.strokes.sheets import Sheets
from retrieval.matching.inspection import example_samples, fault_sum, inspect_matches, pictures_of, reduce_samples
from retrieval.matching.suppression import find_rivals, take_places
from retrieval.matching.verification import scales_of
from retrieval.options import ACCEPTED
from retrieval.query.example import Example
from retrieval.query.model import BODY, Model
from retrieval.symbol import CONFIRMED

#: A fit is this times the logarithm of the length of edge explained, plus this times the likeness, less the logarithm
#: of the sum of faults. That sum is raised by the last: among good copies, small faults decide little.
EXPLAINED_WEIGHT, LIKENESS_WEIGHT, FAULT_CUSHION = 6.0, 8.0, 2.0
#: Tolerances at which an edge point explains 1 / e of its length; and the share that a hidden one explains.
EXPLAINING_REACH, HIDDEN_SHARE = 1.5, 0.3
#: Likeness is the correlation of this many cells a side, over the hull and this share of the size round it.
LIKENESS_CELLS, LIKENESS_BAND = 32, 0.06
#: A near miss may take a place only within this logarithm of the size that its symbol has on the page.
FARTHEST_SIZE = 0.3
#: The log odds that a near miss which won its place is right: a constant, and the weights of its likeness, of the
#: logarithm of its sum of faults, and of how far its size is off. From a logistic regression on the labelled sets.
ODDS = (-1.5, 6.5, -2.0, -9.0)
#: The log odds that suffice where a rival was accepted, so that some symbol is surely there.
ODDS_AGAINST_A_HIT = -1.5

#: What became of a match. A LIKELY one is a near miss that is counted if the legend proves to be complete.
BEATEN, MISSED, LIKELY, COUNTED = range(4)


class Entrant(NamedTuple):
    """One example's MATCHes in a shard, near misses included."""

    example: Example
    matches: Array
    likeness: Array
    explained: Array
    taught: bool  #: the user has drawn the line, and its near misses stay what they are


def _correlation(pictures: Array, own: Array, weights: Array) -> Array:
    pictures, own = (cells - (cells @ weights / weights.sum())[..., None] for cells in (pictures, own))
    return np.asarray(pictures @ (own * weights) / np.sqrt((pictures**2 @ weights) * (own**2 @ weights) + 1e-9))


def _likeness(model: Model, sheets: Sheets, matches: Array) -> Array:
    samples = example_samples(model)
    own = reduce_samples(samples["distance"] < 0, LIKENESS_CELLS)
    near = reduce_samples((samples["outside"] >= 0) & (samples["outside"] < LIKENESS_BAND * model.size), LIKENESS_CELLS)
    poses = [matches]
    if model.lettered:  # lettering stays upright when its symbol turns
        poses.append(upright := matches.copy())
        upright["xu"] = upright["yv"] = scales_of(matches)
        upright["xv"] = upright["yu"] = 0
    return np.max([_correlation(pictures_of(model, sheets, some, LIKENESS_CELLS), own, near) for some in poses], axis=0)


def _explained(model: Model, sheets: Sheets, matches: Array) -> Array:
    """Return the length of the page's edges, in pixels, that each match accounts for."""
    found = inspect_matches(model, sheets, matches)
    shares = np.where(found.covered, HIDDEN_SHARE, np.exp(-((found.offsets / EXPLAINING_REACH) ** 2)))
    return np.asarray(shares[:, model.edges["role"] == BODY].mean(axis=1) * model.perimeter * scales_of(matches))


def enter(example: Example, sheets: Sheets, matches: Array, taught: bool) -> Entrant:
    """Measure an example's matches for the competition."""
    model = example.model
    return Entrant(example, matches, _likeness(model, sheets, matches), _explained(model, sheets, matches), taught)


def _from_median(values: Array, groups: Array, chosen: Array, fewest: int) -> Array:
    """Return how far each value is from the median of its group's chosen ones; infinity if those are too few."""
    order = np.lexsort((values[chosen], groups[chosen]))
    ranked, owners = np.append(values[chosen][order], 0.0), groups[chosen][order]
    first, past = np.searchsorted(owners, groups), np.searchsorted(owners, groups, side="right")
    medians = (ranked[(first + past - 1) // 2] + ranked[(first + past) // 2]) / 2
    return np.where(past - first >= fewest, np.abs(values - medians), np.inf)


def compete(entrants: Sequence[Entrant]) -> list[Array]:
    """Return what became of each match of each entrant. What happens on a page depends on that page alone."""
    counts = [len(entrant.matches) for entrant in entrants]
    owners, matches = np.repeat(np.arange(len(counts)), counts), np.concatenate([one.matches for one in entrants])
    likeness = np.concatenate([one.likeness for one in entrants])
    explained = np.concatenate([one.explained for one in entrants])
    faults, accepted = fault_sum(matches["score"]), matches["score"] >= ACCEPTED
    fits = EXPLAINED_WEIGHT * np.log(explained + 1) + LIKENESS_WEIGHT * likeness - np.log(faults + FAULT_CUSHION)
    order = np.lexsort((-fits, matches["score"] < CONFIRMED))
    rivals = find_rivals([one.example.model for one in entrants], owners, matches)
    sure, taken = take_places(rivals, order[accepted[order]])

    # A symbol's size on a page is that of its own hits there, or that of all hits: a legend is drawn to one scale.
    sizes = np.log(scales_of(matches) * np.array([one.example.zoom for one in entrants])[owners])
    off_size = np.minimum(
        _from_median(sizes, matches["page"], sure, 1),
        _from_median(sizes, matches["page"] * len(counts) + owners, sure, 2),
    )
    in_reach = (off_size < FARTHEST_SIZE) & ~np.array([one.taught for one in entrants])[owners]
    best, _ = take_places(rivals, order[(accepted | in_reach)[order]])
    odds = ODDS[0] + np.column_stack([likeness, np.log(faults + 0.05), np.minimum(off_size, 1)]) @ ODDS[1:]
    first = accepted | (best & (odds > np.where(taken, ODDS_AGAINST_A_HIT, 0)))
    won, _ = take_places(rivals, np.concatenate([order[first[order]], order[~first[order]]]))
    fates = np.select([~won, ~first, ~accepted & ~taken], [BEATEN, MISSED, LIKELY], COUNTED)
    return np.split(fates, np.cumsum(counts)[:-1])
