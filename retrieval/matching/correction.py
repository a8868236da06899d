"""Fit and apply a correction to the score (Nayef 2012, sections 4.3 and 4.4).

LDA weighs the example's segments, and a linear SVM separates accepted matches from rejected ones. The thesis has
hundreds of labelled sheets and a user gives ten decisions, so here the SVM starts from the score and only corrects it.
"""

import warnings
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from retrieval.matching.evidence import FAULTS
from retrieval.matching.features import CELLS, Features, join_features, segment_numbers
from retrieval.matching.inspection import fault_sum
from retrieval.options import ACCEPTED
from retrieval.query.example import Example

#: The weights of the segments are scaled to this range, so that none is ignored.
SEGMENT_WEIGHTS = (0.5, 1.5)
#: A few decisions say little about how segments vary together: LDA takes this much of that to be nothing.
SHRINKAGE = 0.8
#: How freely the SVM may use each kind of feature, beside 1 for moving the threshold. The segments share theirs.
FAULT_FREEDOM, SEGMENT_FREEDOM, CELL_FREEDOM = 0.6, 4.4, 0.4
#: The SVM's price for a decision on the wrong side of its margin.
DECISION_PRICE = 3.0
#: Undecided hits from this score up are presumed right, and undecided near misses wrong.
#: Without them, accepting two near misses would let in every twin that scores as well.
PRESUMED_RIGHT = 0.9
#: A presumption counts as this share of a decision, and all those of one kind as one decision at most.
PRESUMPTION = 0.1

#: Added to a sum of faults before its logarithm is taken: below this, all copies are equally good.
_NEGLIGIBLE = 0.1
#: The plain margin enters the SVM this small, with a made-up case that holds its weight at the inverse.
#: So it is costly to raise and impossible to lower, which gives the SVM the offset that its interface lacks.
_PINNED = 0.2


class Correction(NamedTuple):
    """What was learned for one example."""

    segments: Array  #: the weight of each segment
    weights: Array  #: the SVM's: for the plain margin, a constant, the faults, the segments and the cells


def suits(correction: Correction, example: Example) -> bool:
    """Say whether a correction has a weight for each feature of an example."""
    segments = segment_numbers(example.model)[-1] + 1
    return bool(
        len(correction.segments) == segments and len(correction.weights) == 2 + len(FAULTS) + 2 * segments + CELLS**2
    )


def _inputs(features: Features, segments: Array) -> Array:
    margins = np.log((1 + _NEGLIGIBLE) / (fault_sum(features.scores) + _NEGLIGIBLE))
    weighted = features.segments * segments * SEGMENT_FREEDOM / np.sqrt(len(segments))
    return np.column_stack(
        [
            _PINNED * margins,
            np.ones(len(margins)),
            FAULT_FREEDOM * features.faults,
            weighted.reshape(len(margins), 2 * len(segments)),
            CELL_FREEDOM * features.cells,
        ]
    )


def corrected_scores(correction: Correction, features: Features) -> Array:
    """Return the scores of matches after a correction. The threshold of acceptance stays where it is."""
    margins = _inputs(features, correction.segments) @ correction.weights
    sums = ((1 + _NEGLIGIBLE) * np.exp(-margins.clip(-30, 30)) - _NEGLIGIBLE).clip(0)
    return np.asarray(1 / (1 + sums * (1 / ACCEPTED - 1)))


def _weigh_segments(decided: Features, right: Array) -> Array:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    matched = 1 - decided.segments.sum(axis=1)
    if min(right.sum(), (~right).sum()) < 2:
        return np.ones(matched.shape[1])
    telling = LinearDiscriminantAnalysis("lsqr", SHRINKAGE).fit(matched, right).coef_[0]
    if np.ptp(telling) == 0:
        return np.ones(matched.shape[1])
    return np.asarray(np.interp(telling, (telling.min(), telling.max()), SEGMENT_WEIGHTS))


def fit_correction(decided: Features, right: Array, undecided: Features) -> Correction:
    """Learn from matches that were accepted (`right`) or rejected, and a little from the others of the same search."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    sure, missed = undecided.take(undecided.scores >= PRESUMED_RIGHT), undecided.take(undecided.scores < ACCEPTED)
    cases = join_features([decided, sure, missed])
    counts = [len(some.scores) for some in (sure, missed)]
    labels = np.concatenate([right, np.repeat([True, False], counts)])
    prices = np.concatenate([np.ones(len(right)), np.repeat([min(PRESUMPTION, 1 / max(n, 1)) for n in counts], counts)])
    segments = _weigh_segments(decided, right)
    features = _inputs(cases, segments)
    pins = np.zeros((2, features.shape[1]))
    pins[:, 0] = _PINNED, -_PINNED
    machine = LinearSVC(C=DECISION_PRICE, loss="hinge", fit_intercept=False, max_iter=5000, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # equal copies, decided both ways
        machine.fit(np.vstack([features, pins]), [*labels, True, False], [*prices, 1e4, 1e4])
    return Correction(segments, machine.coef_[0])
