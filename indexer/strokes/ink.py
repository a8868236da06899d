"""Tell ink from paper."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array

#: Side of the window, in pixels, whose darkest and lightest values set a pixel's threshold.
#: Wide enough to span a blurred edge, narrow enough that a hairline is not judged by a bold neighbour.
WINDOW = 5
#: The faintest mark that is ink, as a share of the page's contrast. Tints and show-through are fainter.
FAINTEST = 0.22
#: The same in standard deviations of the paper's grain, whose range within a window is about four.
GRAIN_MARGIN = 8.0
#: Grey levels. Below this contrast a page is blank.
LEAST_CONTRAST = 16
#: Away from any edge, an area is solid ink if it is this dark, as a share of the contrast.
SOLID_DARKNESS = 0.6
#: Paper brightness is judged in cells of this many pixels, and carried this many cells across ink.
PAPER_CELL, PAPER_REACH = 16, 9
#: A page is a negative if this share of it is at the dark end. A boxed solid symbol can be half ink.
NEGATIVE_SHARE = 0.7


class Levels(NamedTuple):
    """Grey levels of a page."""

    paper: float
    contrast: float
    grain: float


def _histogram(grey: Array) -> Array:
    step = 1 + grey.size // 2_000_000
    return cv2.calcHist([np.ascontiguousarray(grey[::step])], [0], None, [256], [0, 256]).ravel()


def _quantile(histogram: Array, share: float) -> int:
    return int(np.searchsorted(np.cumsum(histogram), share * histogram.sum()))


def dark_on_light(grey: Array) -> Array:
    """Return the page with dark ink: negatives and blueprints are inverted."""
    histogram = _histogram(grey)
    middle = (_quantile(histogram, 0.001) + _quantile(histogram, 0.999)) // 2
    negative = histogram[: middle + 1].sum() > NEGATIVE_SHARE * histogram.sum() and middle < 255
    median = _quantile(histogram, 0.5)
    return cv2.bitwise_not(grey) if negative and int(grey.max()) - median > median - int(grey.min()) else grey


def measure_levels(grey: Array) -> Levels:
    """Estimate the paper's level, the depth of the ink below it, and the grain's standard deviation."""
    histogram = _histogram(grey)
    paper = _quantile(histogram, 0.75)
    rows = grey[:: 1 + len(grey) // 64]
    # Most neighbouring pixels are both paper, so a low quantile of their difference sees grain alone.
    steps = _histogram(cv2.absdiff(rows[:, 2:], rows[:, :-2])) if grey.shape[1] > 2 else np.ones(1)
    grain = _quantile(steps, 0.4) / 0.74
    marks = histogram[: max(0, int(paper - max(LEAST_CONTRAST, GRAIN_MARGIN * grain)))]
    darkest = _quantile(marks, 0.05) if marks.sum() else int(grey.min())
    return Levels(paper, paper - darkest, grain)


def _paper_cells(grey: Array, levels: Levels) -> Array:
    """Return the paper's level on a coarse grid. It follows shadows and stains."""
    sparse = np.ascontiguousarray(grey[::4, ::4])
    size = [max(1, side // PAPER_CELL) for side in grey.shape[::-1]]
    cells = cv2.resize(sparse, size, interpolation=cv2.INTER_AREA)
    paper = cv2.dilate(cells, np.ones((PAPER_REACH, PAPER_REACH), np.uint8))
    # Inside a wide solid area no paper is in reach.
    return np.where(paper < levels.paper - SOLID_DARKNESS * levels.contrast, levels.paper, paper)


def find_ink(grey: Array, window: int = WINDOW) -> Array:
    """Return a mask, 255 on ink, of a page with dark ink.

    Near an edge the threshold lies midway between the local extremes (Bernsen's rule), so pale
    hairlines stay whole while bold strokes keep their width and small holes stay open.
    """
    levels = measure_levels(grey)
    if levels.contrast < max(LEAST_CONTRAST, GRAIN_MARGIN * levels.grain):
        return np.zeros_like(grey)
    if np.count_nonzero(_histogram(grey)) <= 2:
        return cv2.threshold(grey, levels.paper - levels.contrast / 2, 255, cv2.THRESH_BINARY_INV)[1]
    square = np.ones((window, window), np.uint8)
    darkest, lightest = cv2.erode(grey, square), cv2.dilate(grey, square)
    faintest = max(FAINTEST * levels.contrast, GRAIN_MARGIN * levels.grain)
    threshold = cv2.addWeighted(darkest, 0.5, lightest, 0.5, 0)
    spread = cv2.subtract(lightest, darkest, dst=lightest)
    flat = cv2.threshold(spread, faintest, 255, cv2.THRESH_BINARY_INV, dst=darkest)[1]
    paper = _paper_cells(grey, levels)

    def level_below_paper(depth: float) -> Array:
        level = (paper * max(0.0, 1 - depth / levels.paper)).astype(np.uint8)
        return cv2.resize(level, grey.shape[::-1], dst=spread, interpolation=cv2.INTER_LINEAR)

    cv2.copyTo(level_below_paper(SOLID_DARKNESS * levels.contrast), flat, threshold)
    cv2.min(threshold, level_below_paper(faintest), dst=threshold)  # JPEG ripples have edges too
    return cv2.compare(grey, threshold, cv2.CMP_LT, dst=flat)
