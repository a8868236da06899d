"""The one score: the probability that a place holds the example's symbol.

It is a cascade. Each step adds features to those of the one before, and passes on only the poses that are still
plausible: the residuals of the fit; the measures of the grey patches; a convolutional network's verdict on them; and
the context, which is how the pose's size and quality compare with the example's and with the others on its page.
"""

from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Float32s, Records
from indexer.strokes.sheets import Sheets
from retrieval.matching.comparison import MEASURES, compare
from retrieval.matching.context import CONTEXT, context_of
from retrieval.matching.fitting import RESIDUALS
from retrieval.matching.pose import probability_of
from retrieval.matching.suppression import best_of_each_place
from retrieval.matching.verification import settle_poses
from retrieval.options import BEST_UNDECIDED
from retrieval.query.example import Example
from retrieval.query.patches import COLUMNS, ROWS
from retrieval.weights import run_network, run_perceptron

#: Logarithms, but for the last: the example's corners, its edge and pen over its size, and its size in its own pixels.
OF_EXAMPLE = ("corners", "length", "boldness", "own_size", "lettered")
#: The network's logits that the symbol is the same, and that its lettering is.
VERDICTS = ("same_symbol", "same_lettering")
FEATURES = RESIDUALS + OF_EXAMPLE + MEASURES + VERDICTS + CONTEXT
#: The measures that tell two symbols apart which both fit a place.
DIFFERENCES = ("body_missing", "extra_inside", "extra_band")
#: The poses of one place that are compared, and that the network sees. Poses overlap this much to be of one place.
MOST_COMPARED, MOST_SEEN, ONE_PLACE = 6, 2, 0.55
#: Patches that are compared at once, which bounds the memory.
BATCH = 256
#: Labelled classes take in variants with a stroke more or less, so the last step would learn to accept any twin of the
#: usual size. The network's verdict plus the first is therefore a ceiling on its logit. That stops at the second, a
#: near miss, which is where a user looks for such a variant.
MOST_AHEAD, LOWEST_CEILING = 2.6, -0.5
#: The ceiling is higher on a worn page, under other lettering, and where some other ink crosses the symbol; still more
#: ink within is a twin's. It is lower far behind the page's usual verdict. For each feature: some values of it, and
#: what is added at those.
EXCUSES = {
    "wear": ((0.0, 0.04), (0.0, 1.5)),
    "extra_text": ((0.15, 0.3), (0.0, 1.0)),
    "extra_inside": ((0.15, 0.28, 0.38, 0.44), (0.0, 2.6, 2.6, -0.7)),
    "behind_usual": ((1.0, 3.5), (0.0, -1.6)),
}


class Poses(NamedTuple):
    """Fitted poses, with the first of their FEATURES."""

    matches: Records  #: MATCH
    features: Float32s

    def take(self, rows: Array | slice) -> Poses:
        """Return some of the rows."""
        return Poses(self.matches[rows], self.features[rows])

    @property
    def verdicts(self) -> Array:
        """The network's logits that the symbol is the same."""
        return self.features[:, FEATURES.index("same_symbol")]

    def with_features(self, more: Array) -> Poses:
        """Return the poses with more columns of features."""
        return Poses(self.matches, np.column_stack([self.features, more]).astype(np.float32, copy=False))

    def batches(self) -> list[Poses]:
        """Return the rows a BATCH at a time; one empty batch if there are none."""
        return [self.take(slice(first, first + BATCH)) for first in range(0, max(1, len(self.matches)), BATCH)]


def fit_poses(example: Example, sheets: Sheets, proposals: Records) -> Poses:
    """Return the distinct poses that PROPOSALs settle at."""
    template, settled = example.template, Poses(*settle_poses(example.template, sheets, proposals, example.smallest))
    ratios = template.corners, template.perimeter / template.size, template.pen / template.size
    own = [*np.log([*ratios, min(template.size / example.layers.zoom, 150)]), template.lettered]
    return settled.with_features(np.tile(own, (len(settled.matches), 1)))


def screen(example: Example, poses: Poses, name: str, most: int, least: float = 0.0) -> Poses:
    """Keep the best few poses of each place, of those that a perceptron gives more than the `least` logit."""
    logits = run_perceptron(name, poses.features)
    kept = np.flatnonzero(logits > least)
    return poses.take(kept[best_of_each_place(example.template, poses.matches[kept], logits[kept], most, ONE_PLACE)])


def measure(example: Example, sheets: Sheets, poses: Poses) -> Poses:
    """Add the MEASURES."""
    return poses.with_features(
        np.concatenate([compare(example.reference, sheets, some.matches).measures for some in poses.batches()])
    )


def add_verdicts(example: Example, sheets: Sheets, poses: Poses) -> Poses:
    """Add the VERDICTS."""
    verdicts = [np.empty((0, len(VERDICTS)))]
    for some in poses.batches() if len(poses.matches) else ():
        maps = compare(example.reference, sheets, some.matches).maps.reshape(-1, 3, ROWS, COLUMNS)
        verdicts.append(
            run_network("comparison", example=example.reference.shown[None], maps=maps, features=some.features)
        )
    return poses.with_features(np.concatenate(verdicts))


def best_poses(example: Example, *judged: Poses) -> Poses:
    """Return the best of each place, of poses with their VERDICTS."""
    poses = Poses(*map(np.concatenate, zip(*judged, strict=True)))
    return poses.take(best_of_each_place(example.template, poses.matches, poses.verdicts))


def judge_proposals(example: Example, sheets: Sheets, proposals: Records) -> Poses:
    """Return the best plausible pose of each place that PROPOSALs lead to, with all FEATURES but the CONTEXT.

    They come page by page, the likeliest first.
    """
    poses = screen(example, fit_poses(example, sheets, proposals), "after_fit", MOST_COMPARED)
    poses = screen(example, measure(example, sheets, poses), "after_measures", MOST_SEEN)
    return best_poses(example, add_verdicts(example, sheets, poses))


def in_context(example: Example, poses: Poses) -> Poses:
    """Add the CONTEXT."""
    missing = poses.features[:, FEATURES.index("body_missing")]
    return poses.with_features(context_of(poses.matches, example.layers.zoom, poses.verdicts, missing))


def score_poses(example: Example, judged: Poses) -> Array:
    """Return judged poses as MATCHes with their scores."""
    poses = in_context(example, judged)
    excused = sum(np.interp(poses.features[:, FEATURES.index(name)], *ramp) for name, ramp in EXCUSES.items())
    ceilings = np.maximum(poses.verdicts + MOST_AHEAD + excused, LOWEST_CEILING)
    logits = np.minimum(run_perceptron("score", poses.features), ceilings)
    poses.matches["score"] = np.minimum(probability_of(logits), BEST_UNDECIDED)
    poses.matches["lettered_alike"] = poses.features[:, FEATURES.index("same_lettering")]
    poses.matches["difference"] = poses.features[:, [FEATURES.index(name) for name in DIFFERENCES]].sum(axis=1)
    return poses.matches
