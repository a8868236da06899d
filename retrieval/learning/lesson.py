"""Fit and apply a correction to the score (Nayef 2012, sections 4.3 and 4.4).

LDA weighs the example's segments, and a linear SVM separates accepted matches from rejected ones. The thesis has
hundreds of labelled sheets and a user gives ten decisions, so here the SVM starts from the score and only corrects it.
"""

import warnings
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.geometry.evidence import FAULTS
from indexer.geometry.score import ACCEPTED
from retrieval.example import Example
from retrieval.inspection import fault_sum
from retrieval.learning.traits import CELLS, Traits, join_traits, segment_numbers

#: The weights of the segments are scaled to this range, so that none is ignored.
SEGMENT_WEIGHTS = (0.5, 1.5)
#: A few decisions say little about how segments vary together: LDA takes this much of that to be nothing.
SHRINKAGE = 0.8
#: How freely the SVM may use each kind of trait, beside 1 for moving the threshold. The segments share theirs.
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


class Lesson(NamedTuple):
    """What was learned for one example."""

    segments: Array  #: the weight of each segment
    weights: Array  #: the SVM's: for the plain margin, a constant, the faults, the segments and the cells


def suits(lesson: Lesson, example: Example) -> bool:
    """Say whether a lesson has a weight for each trait of an example."""
    segments = segment_numbers(example.model)[-1] + 1
    return bool(len(lesson.segments) == segments and len(lesson.weights) == 2 + len(FAULTS) + 2 * segments + CELLS**2)


def _features(traits: Traits, segments: Array) -> Array:
    margins = np.log((1 + _NEGLIGIBLE) / (fault_sum(traits.scores) + _NEGLIGIBLE))
    weighted = traits.segments * segments * SEGMENT_FREEDOM / np.sqrt(len(segments))
    return np.column_stack(
        [
            _PINNED * margins,
            np.ones(len(margins)),
            FAULT_FREEDOM * traits.faults,
            weighted.reshape(len(margins), 2 * len(segments)),
            CELL_FREEDOM * traits.cells,
        ]
    )


def corrected_scores(lesson: Lesson, traits: Traits) -> Array:
    """Return the scores of matches after a lesson. The threshold of acceptance stays where it is."""
    margins = _features(traits, lesson.segments) @ lesson.weights
    sums = ((1 + _NEGLIGIBLE) * np.exp(-margins.clip(-30, 30)) - _NEGLIGIBLE).clip(0)
    return np.asarray(1 / (1 + sums * (1 / ACCEPTED - 1)))


def _weigh_segments(decided: Traits, right: Array) -> Array:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    matched = 1 - decided.segments.sum(axis=1)
    if min(right.sum(), (~right).sum()) < 2:
        return np.ones(matched.shape[1])
    telling = LinearDiscriminantAnalysis("lsqr", SHRINKAGE).fit(matched, right).coef_[0]
    if np.ptp(telling) == 0:
        return np.ones(matched.shape[1])
    return np.asarray(np.interp(telling, (telling.min(), telling.max()), SEGMENT_WEIGHTS))


def fit_lesson(decided: Traits, right: Array, undecided: Traits) -> Lesson:
    """Learn from matches that were accepted (`right`) or rejected, and a little from the others of the same search."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    sure, missed = undecided.take(undecided.scores >= PRESUMED_RIGHT), undecided.take(undecided.scores < ACCEPTED)
    cases = join_traits([decided, sure, missed])
    counts = [len(some.scores) for some in (sure, missed)]
    labels = np.concatenate([right, np.repeat([True, False], counts)])
    prices = np.concatenate([np.ones(len(right)), np.repeat([min(PRESUMPTION, 1 / max(n, 1)) for n in counts], counts)])
    segments = _weigh_segments(decided, right)
    features = _features(cases, segments)
    pins = np.zeros((2, features.shape[1]))
    pins[:, 0] = _PINNED, -_PINNED
    machine = LinearSVC(C=DECISION_PRICE, loss="hinge", fit_intercept=False, max_iter=5000, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # equal copies, decided both ways
        machine.fit(np.vstack([features, pins]), [*labels, True, False], [*prices, 1e4, 1e4])
    return Lesson(segments, machine.coef_[0])
