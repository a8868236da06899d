"""Correct the score by what the user has decided: nearest neighbours among the decided places, and a small bias.

A place is described by how it differs from the example. A decision reaches only the places that differ in the same
way, so rejecting a twin leaves the true copies alone, and accepting one place never lowers another's like.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.strokes.sheets import Sheets, sheet_of
from retrieval.matching.comparison import compare, compare_picture, sample_page
from retrieval.matching.pose import Pose, logit_of, probability_of, scales_of
from retrieval.options import ACCEPTED
from retrieval.query.example import Example
from retrieval.query.layers import OF_BODY
from retrieval.query.patches import COLUMNS, ROWS

#: A case's picture shows the example's and this share of its longer side round it, in so many pixels at most.
CASE_MARGIN, CASE_SIDE = 0.3, 128
#: Differences are averaged over squares of this many samples. Beyond the body's band they count this much.
CELL, FAR_WEIGHT = 4, 0.35
#: The distance that a factor e in size makes, and the squared distance that is only noise.
SIZE_WEIGHT, NOISE = 3.0, 0.25
#: A decision starts to reach a place, and decides it, once it explains these shares of what no other does.
REACH = (0.2, 0.55)
#: What there is to explain is at most this many times the case's own squared distance to its nearest opposite. Without
#: that bound, accepting a slightly bold copy would reach every blot, which is bolder still.
WIDEST = 1.5
#: The logits that decided places' like are drawn to, and the deviation of the prior of the bias.
RIGHT, WRONG, BIAS_DEVIATION = 5.0, -0.5, 1.0
#: It takes this many rejections to lower all scores. One alone may be an odd twin, and would cost true hits.
FEWEST_REJECTED = 2
#: Descriptors that are compared with the cases at once, which bounds the memory.
BATCH = 256


class Case(NamedTuple):
    """A place that is known to be right or wrong. As a picture, it outlives the index and any change of score."""

    tone: Array  #: the page's darkness, laid on the example's picture and its margin
    scale: float  #: the place's size over the example's, in pixels
    score: float  #: before any correction
    right: bool
    presumed: bool = False  #: not decided, but among the surest hits


class Reach(NamedTuple):
    """The descriptors of the cases of one verdict, each in each of its equal poses, and of those that oppose them."""

    own: Array
    opposite: Array  #: the example itself is one
    room: Array  #: by row of `own`, the most squared distance that it can explain

    @classmethod
    def of(cls, own: Array, others: Array) -> Reach:
        """Measure the room of each case."""
        opposite = np.vstack([np.zeros(own.shape[1]), others])
        return cls(
            own, opposite, WIDEST * np.concatenate([_squared(some, opposite).min(axis=1) for some in _batches(own)])
        )

    def over(self, described: Array) -> Array:
        """Return from 0 to 1 how far the cases decide each of some places."""
        unexplained = np.minimum(_squared(described, self.opposite).min(axis=1, keepdims=True), self.room)
        return np.asarray(
            np.interp((1 - _squared(described, self.own) / unexplained).max(axis=1, initial=0), REACH, (0, 1))
        )


class Correction(NamedTuple):
    """What was learned for one example."""

    accepted: Reach
    rejected: Reach
    bias: float


def _batches(rows: Array) -> list[Array]:
    return np.array_split(rows, 1 + len(rows) // BATCH)


def _squared(some: Array, others: Array) -> Array:
    """Return the squared distance of each pair of descriptors."""
    return np.asarray((some**2).sum(axis=1)[:, None] - 2 * some @ others.T + (others**2).sum(axis=1) + NOISE)


def _case_grid(example: Example) -> tuple[Array, Array]:
    """Return the corner and sides of a case's picture in the template's coordinates. They follow the file alone."""
    sides = np.array(example.given_shape[::-1], float)
    corner = -CASE_MARGIN * sides.max() - example.crop_corner
    return corner * example.layers.zoom - example.layers.centre, (
        sides + 2 * CASE_MARGIN * sides.max()
    ) * example.layers.zoom


def case_of(example: Example, sheets: Sheets, match: np.void, right: bool, presumed: bool = False) -> Case:
    """Take the picture of a MATCH."""
    corner, sides = _case_grid(example)
    tone = np.empty(np.ceil(sides[::-1] * CASE_SIDE / sides.max()).astype(int), np.float32)
    pose = Pose(*(float(match[name]) for name in Pose._fields))
    sample_page(
        sheet_of(sheets, int(match["page"])), pose, np.vstack([corner, np.diag(sides / tone.shape[::-1])]), tone
    )
    return Case(
        tone, float(scales_of(np.array([match]))[0] * example.layers.zoom), float(match["score"]), right, presumed
    )


def _describe(example: Example, maps: Array, scales: Array) -> Array:
    """Return the descriptors of (n, 3, SAMPLES) maps of comparisons."""
    shown, zones = example.reference.shown, example.reference.zones.reshape(-1, ROWS, COLUMNS) > 0
    own = np.minimum(1, 2 * cv2.dilate(shown[OF_BODY], np.ones((3, 3), np.uint8)) + zones[1] + 0.1)
    weights = np.stack([1.5 * (zones[0] | zones[1]), own, np.where(zones[0] | zones[1] | zones[2], 1, FAR_WEIGHT)])
    differences = maps.reshape(-1, 3, ROWS, COLUMNS) / np.float32(255)
    differences[:, 0] -= shown[0]
    cells = (differences * weights).reshape(len(maps), 3, ROWS // CELL, CELL, COLUMNS // CELL, CELL).mean(axis=(3, 5))
    return np.column_stack([cells.reshape(len(maps), weights.size // CELL**2), SIZE_WEIGHT * np.log(scales)])


def _bias(cases: Sequence[Case]) -> float:
    """Return the most probable shift of all logits. Only decisions that the score was unsure of bear on it."""
    decided = [case for case in cases if not case.presumed]
    logits = logit_of(np.array([case.score for case in decided])) - logit_of(ACCEPTED)
    wrong = np.array([not case.right for case in decided], bool)
    biases, weights = np.linspace(-3, 3, 121), np.exp(-(logits**2) / 8)
    losses = np.logaddexp(0, (logits + biases[:, None]) * (2 * wrong - 1)) @ weights
    bias = float(biases[np.argmin(losses + biases**2 / (2 * BIAS_DEVIATION**2))])
    return bias if wrong.sum() >= FEWEST_REJECTED else max(bias, 0.0)


def make_correction(example: Example, cases: Sequence[Case]) -> Correction:
    """Describe the cases of an example."""
    (corner, sides), turns = _case_grid(example), example.template.symmetries
    maps = []
    for case in cases:
        for turn in turns:
            grid = example.reference.grid @ turn.T - [corner, [0, 0], [0, 0]]
            maps.append(compare_picture(example.reference, case.tone, grid * case.tone.shape[::-1] / sides))
    described = _describe(example, np.array(maps), np.repeat([case.scale for case in cases], len(turns)))
    right, presumed = np.repeat([(case.right, case.presumed) for case in cases], len(turns), axis=0).T
    accepted, rejected = described[right & ~presumed], described[~right]
    return Correction(Reach.of(accepted, rejected), Reach.of(rejected, described[right]), _bias(cases))


def corrected_scores(example: Example, correction: Correction, sheets: Sheets, matches: Array) -> Array:
    """Return the scores of MATCHes after a correction. The threshold of acceptance stays where it is."""
    scores = []
    for some in _batches(matches):
        maps, logits = compare(example.reference, sheets, some).maps, logit_of(some["score"]) + correction.bias
        described = _describe(example, maps, scales_of(some) * example.layers.zoom)
        logits += correction.accepted.over(described) * np.maximum(0, RIGHT - logits)
        logits += correction.rejected.over(described) * np.minimum(0, WRONG - logits)
        scores.append(probability_of(logits))
    return np.concatenate(scores)
