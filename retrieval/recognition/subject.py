"""An image that is to be named, and how well one model accounts for it."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel
from indexer.extraction import extract_page
from indexer.reading.page import Page
from indexer.store.shard import Shard, make_shard
from indexer.strokes.paths import ends_of
from indexer.strokes.sheet import LETTERING, kind_at
from indexer.strokes.sheets import Sheets, sheet_of
from retrieval.lookup.rounds import all_candidates
from retrieval.matching.placement import look_up, make_placement
from retrieval.matching.pose import boxes_of, pose_in
from retrieval.matching.scoring import judge_proposals, score_poses
from retrieval.query.example import Example
from retrieval.query.template import Template
from retrieval.recognition.shortlist import EDGE_BLUR, edge_directions
from retrieval.search import proposals_of

#: Ink is explained within this many pixels of a model's, plus this share of its longer side.
NEAR_PIXELS, NEAR_SHARE = 1.0, 0.012
#: Points on the edges of an image's ink.
EDGE_POINTS = 600
#: Pens. A line that ends this near the border was cut by it.
CUT_PENS = 2.5
#: What is left of a line that runs right across, when models are shortlisted. It may be a wire through the symbol.
ACROSS_WEIGHT = 0.1

#: Gives for the number of a gist its example, and what scores that example's MATCHes on some Sheets.
Models = Callable[[int], tuple[Example, Callable[[Sheets, Array], Array]]]


class Fit(NamedTuple):
    """A model's best pose on an image."""

    model: int
    score: float
    explained: float  #: share of the image's ink
    fills: float  #: the overlap of its box with that of the image's ink, over their union

    @property
    def merit(self) -> float:
        """A plain symbol fits well inside a decorated one, but leaves the decoration unexplained."""
        return self.score * self.explained**2


@kernel
def _explained(template: Template, sheets: Sheets, matches: Array, points: Array) -> Array:
    """Return for each MATCH the share of (n, 2) points that lie on its ink. Words beside it do not count."""
    shares, sheet = np.zeros(len(matches)), sheet_of(sheets, 0)
    for index, match in enumerate(matches):
        placed, explained, counted = make_placement(template, pose_in(match)), 0, 0
        near = NEAR_PIXELS + NEAR_SHARE * template.span * placed.scale
        for k in range(len(points)):
            distance, outside = look_up(template, placed, points[k, 0], points[k, 1])
            explained += distance < near
            counted += distance < near or outside == 0 or not kind_at(sheet, points[k, 0], points[k, 1]) & LETTERING
        shares[index] = explained / max(counted, 1)
    return shares


class Subject:
    """An image as a page that models can be fitted to. By default its grey picture is that of its mask."""

    def __init__(self, ink: Array, grey: Array | None = None) -> None:
        self.ink, self._grey = ink, 255 - ink if grey is None else grey

    @functools.cached_property
    def directions(self) -> Array:
        return edge_directions(self.ink)

    @functools.cached_property
    def own_directions(self) -> Array:
        """The directions, faint along the lines that run right across the picture: few of those are a symbol's."""
        weights, size = np.ones(self.ink.shape, np.float32), self.ink.shape[::-1]
        lines, reach = self._shard.sheets.lines, CUT_PENS * self._shard.sheets.pages["pen"][0]
        for ends, width in zip(ends_of(lines), lines["width"], strict=True):
            if (np.minimum(ends, size - ends).min(axis=1) <= reach).all():
                start, finish = ends.astype(int).tolist()
                cv2.line(weights, start, finish, ACROSS_WEIGHT, int(width + 4 * EDGE_BLUR))
        return np.asarray(self.directions * weights[..., None])

    @functools.cached_property
    def _shard(self) -> Shard:
        return make_shard([extract_page("", 1, Page(self._grey, "px", 1.0, 1.0))])

    @functools.cached_property
    def _points(self) -> Array:
        points = np.concatenate(cv2.findContours(self.ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])[:, 0]
        return np.asarray(points[:: 1 + len(points) // EDGE_POINTS] + 0.5)

    def _fills(self, boxes: Array) -> Array:
        low, high = self._points.min(axis=0), self._points.max(axis=0)
        shared = (np.minimum(boxes[:, 2:], high) - np.maximum(boxes[:, :2], low)).clip(0).prod(axis=1)
        return np.asarray(shared / ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) + (high - low).prod() - shared))

    def fit(self, models: Models, number: int, proposals: Array, by_parts: bool) -> Fit:
        """Fit a model from some PROPOSALs, and if wanted from those that its parts make."""
        (example, judge), sheets = models(number), self._shard.sheets
        if by_parts:
            proposals = np.concatenate(
                [proposals, proposals_of(example, self._shard, all_candidates(example, self._shard))]
            )
        matches = score_poses(example, judge_proposals(example._replace(smallest=0.0), sheets, proposals))
        if not len(matches):
            return Fit(number, 0.0, 0.0, 0.0)
        shares = _explained(example.template, sheets, matches, self._points), self._fills(boxes_of(matches))
        return best_of([Fit(number, *row) for row in np.column_stack([judge(sheets, matches), *shares]).tolist()])


def best_of(fits: list[Fit]) -> Fit:
    return max(fits, key=lambda fit: fit.merit)
