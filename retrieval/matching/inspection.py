"""Look again at verified poses, for what the score only sums up: each fault, each edge point, and the ink itself."""

from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel
from indexer.strokes.sheet import is_ink
from indexer.strokes.sheets import Sheets, sheet_of
from retrieval.matching.edge_check import COVERED
from retrieval.matching.evidence import FAULTS, make_bench
from retrieval.matching.placement import make_placement
from retrieval.matching.pose import place, pose_in
from retrieval.matching.score import score_of, score_pose
from retrieval.options import ACCEPTED
from retrieval.query.model import Model

#: A picture shows the body's box and this share of its size round it, from this many samples a side.
PICTURE_MARGIN, SAMPLES = 0.2, 64
#: Cells. A picture is blurred by this much, so that a stroke may lie a little to one side.
BLUR = 0.55

_FAULTS = len(FAULTS)
_PICTURES_AT_ONCE = 1024


class Inspection(NamedTuple):
    """A row for each match."""

    faults: Array  #: by fault, the score if it were the only one
    offsets: Array  #: by edge point, how far the page's edge is, in tolerances; negative where ink is lacking
    covered: Array  #: by edge point, whether ink that is excused hides it. Its offset is then 0.


def fault_sum(scores: Array) -> Array:
    """Return the sums of faults that give these scores: 0 for a perfect copy, 1 at the threshold."""
    return (1 / np.maximum(scores, 1e-3) - 1) / (1 / ACCEPTED - 1)


@kernel
def inspect_matches(model: Model, sheets: Sheets, matches: Array) -> Inspection:
    """Score MATCHes again, and keep the details."""
    bench, shape = make_bench(), (len(matches), len(model.edges))
    found = Inspection(np.empty((len(matches), _FAULTS)), np.empty(shape, np.float32), np.empty(shape, np.bool_))
    alone = np.zeros(len(bench.values))
    for index, match in enumerate(matches):
        score_pose(model, sheet_of(sheets, match.page), pose_in(match), 0.0, bench)
        for circumstance in range(_FAULTS, len(alone)):
            alone[circumstance] = bench.values[circumstance]
        for fault in range(_FAULTS):
            alone[fault] = bench.values[fault]
            found.faults[index, fault], alone[fault] = score_of(alone), 0.0
        tolerance = make_placement(model, pose_in(match)).tolerance
        for point in range(shape[1]):
            gauge = bench.gauges[point]
            found.covered[index, point] = covered = gauge.offset == COVERED
            found.offsets[index, point] = 0.0 if covered else np.sign(gauge.offset) * gauge.nearest / tolerance
    return found


def _sample_points(model: Model) -> Array:
    """Return the (2, SAMPLES) positions of a picture's columns and rows in the example."""
    low, high = model.body.min(axis=0), model.body.max(axis=0)
    ends = np.linspace(low - PICTURE_MARGIN * model.size, high + PICTURE_MARGIN * model.size, 2 * SAMPLES + 1)
    return np.ascontiguousarray(ends[1::2].T)


@kernel
def _sample_ink(sheets: Sheets, matches: Array, points: Array, samples: Array) -> None:
    for index in range(len(matches)):
        sheet, pose = sheet_of(sheets, matches[index].page), pose_in(matches[index])
        for row in range(SAMPLES):
            for column in range(SAMPLES):
                x, y = place(pose, points[0, column], points[1, row])
                samples[index, row, column] = is_ink(sheet, x, y)


def reduce_samples(samples: Array, side: int) -> Array:
    """Blur (..., SAMPLES, SAMPLES) samples into (..., side * side) cells."""
    apart = (np.arange(side)[:, None] + 0.5) - (np.arange(SAMPLES) + 0.5) * side / SAMPLES
    blur = np.exp(-0.5 * (apart / BLUR) ** 2, dtype=np.float32)
    blur /= blur.sum(axis=1, keepdims=True)
    return np.asarray(blur @ samples.astype(np.float32, copy=False) @ blur.T).reshape(*samples.shape[:-2], side * side)


def example_samples(model: Model) -> Array:
    """Return the model's FIELD at each sample of a picture."""
    columns, rows = (_sample_points(model) + np.array([[model.field_u], [model.field_v]])).astype(int)
    return model.field[np.ix_(rows, columns)]


def pictures_of(model: Model, sheets: Sheets, matches: Array, side: int) -> Array:
    """Return the page's ink at each MATCH, laid back on the example, as side * side cells from 0 to 1."""
    points, pictures = _sample_points(model), np.empty((len(matches), side * side), np.float32)
    for first in range(0, len(matches), _PICTURES_AT_ONCE):
        some = matches[first : first + _PICTURES_AT_ONCE]
        samples = np.empty((len(some), SAMPLES, SAMPLES), np.float32)
        _sample_ink(sheets, some, points, samples)
        pictures[first : first + len(some)] = reduce_samples(samples, side)
    return pictures
