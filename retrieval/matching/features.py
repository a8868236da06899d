"""What can be learned from: how each segment of the example matched, each fault, and the ink that differs."""

from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.strokes.sheets import Sheets
from retrieval.matching.inspection import example_samples, fault_sum, inspect_matches, pictures_of, reduce_samples
from retrieval.query.example import Example
from retrieval.query.model import Model

#: A segment of the example's edge ends at this length, or before a gap this wide, as shares of the size;
#: or once it has this many points and its direction has turned to this cosine.
LONGEST_SEGMENT, WIDEST_GAP, FEWEST_POINTS, SHARPEST_TURN = 0.3, 0.15, 3, 0.5
#: Tolerances. An edge point this far from the page's edge is wholly unmatched.
UNMATCHED = 2.0
#: The ink that differs is noted in this many cells a side.
CELLS = 16


class Features(NamedTuple):
    """A row for each match. The last three are all zero for a perfect copy."""

    scores: Array
    faults: Array
    segments: Array  #: (n, 2, segments): the share of each where ink is in excess, and where it is lacking
    cells: Array  #: the page's ink less the example's

    def take(self, rows: Array) -> "Features":
        """Return some of the rows."""
        return Features(*(column[rows] for column in self))


def join_features(parts: list[Features]) -> Features:
    """Return the rows of all the parts."""
    return Features(*map(np.concatenate, zip(*parts, strict=True)))


def segment_numbers(model: Model) -> Array:
    """Return the number of the segment that each edge point is in."""
    edges = model.edges
    points, normals = (edges["u"] + 1j * edges["v"]).tolist(), (edges["nu"] + 1j * edges["nv"]).tolist()
    starts, first = np.zeros(len(edges), bool), 0
    for index in range(1, len(edges)):
        turned = index - first >= FEWEST_POINTS and (normals[index] * normals[first].conjugate()).real < SHARPEST_TURN
        if (
            turned
            or edges["role"][index] != edges["role"][first]
            or abs(points[index] - points[first]) > LONGEST_SEGMENT * model.size
            or abs(points[index] - points[index - 1]) > WIDEST_GAP * model.size
        ):
            starts[index], first = True, index
    return np.cumsum(starts)


def _segment_shares(example: Example) -> Array:
    """Return the (edge points, segments) matrix that averages over each segment and its symmetric images.

    Which of several equal poses a match has is chance, so nothing may be learned from it.
    """
    model, numbers = example.model, segment_numbers(example.model)
    moved = example.model.symmetries @ [model.edges["u"], model.edges["v"]] + [[model.field_u], [model.field_v]]
    columns, rows = np.moveaxis(moved.astype(int), 1, 0)
    images = model.field["edge"][rows.clip(0, model.field.shape[0] - 1), columns.clip(0, model.field.shape[1] - 1)]
    shares = np.zeros((len(numbers), numbers[-1] + 1), np.float32)
    np.add.at(shares, (np.arange(len(numbers)), numbers[images]), 1)
    return np.asarray(shares / np.maximum(shares.sum(axis=0), 1))


def features_of(example: Example, sheets: Sheets, matches: Array) -> Features:
    """Measure some MATCHes of an example."""
    found, own = inspect_matches(example.model, sheets, matches), example_samples(example.model)
    sides = np.stack([found.offsets, -found.offsets], axis=1).clip(0, UNMATCHED) / UNMATCHED
    differing = pictures_of(example.model, sheets, matches, CELLS) - reduce_samples(own["distance"] < 0, CELLS)
    return Features(
        matches["score"].copy(),
        np.log1p(fault_sum(found.faults)),
        sides @ _segment_shares(example),
        differing * reduce_samples(own["outside"] >= 0, CELLS),  # not where a wire may run
    )
