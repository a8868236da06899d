"""Find a legend wherever else it is drawn, by normalised cross-correlation: coarsely on a whole page, then finely."""

import math
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.reading.page import Box
from retrieval.results.pages import PageFacts, Pages, Place
from retrieval.results.rendering import encode_png, render
from retrieval.results.zones import Zone

#: Pixels. A legend's longer side is from once to twice this in the coarse search, and in the fine one.
COARSE_SIDE, FINE_SIDE = 40, 200
#: The correlation from which a place is looked at finely, and from which it holds the legend.
LEAST_COARSE, LEAST_FINE = 0.6, 0.85
#: Pixels. The blur that allows for a shift by part of a pixel.
BLUR = 1.0
#: Sizes that differ by less than this share are searched for as one: that is a pixel or two in the fine search.
SAME_SIZE = 0.005


def _level(size: Array, side: int) -> int:
    return max(0, math.floor(math.log2(max(1, *size) / side)))


def _reduced(pages: Pages, drawing: str, page: int, window: Array, level: int) -> Array:
    left, top, right, bottom = window.round().astype(int).tolist()
    width, height = max(1, (right - left) >> level), max(1, (bottom - top) >> level)
    return render(pages.sheet(drawing, page), left, top, width, height, level)


def describe_legend(pages: Pages, drawing: str, page: int, box: Box) -> tuple[bytes, float]:
    """Return what the legend in a box is known again by: its PNG, and its longer side as a share of the page's."""
    facts, window = pages.facts(drawing, page), pages.to_pixels(drawing, page, box)[0]
    picture = encode_png(_reduced(pages, drawing, page, window, _level(window[2:] - window[:2], FINE_SIDE)))
    return picture, float(max(window[2:] - window[:2]) / max(facts.width, facts.height))


def _correlations(picture: Array, legend: Array, size: Array, level: int) -> Array:
    """Return how well a legend of `size` pixels fits with its corner at each pixel of a reduced picture."""
    template = cv2.resize(legend, np.maximum(1, size.astype(int) >> level).tolist(), interpolation=cv2.INTER_AREA)
    blurred = [cv2.GaussianBlur(grey.astype(np.float32), (0, 0), BLUR) for grey in (picture, template)]
    return np.asarray(cv2.matchTemplate(blurred[0], blurred[1], cv2.TM_CCOEFF_NORMED))


def _find_at_size(pages: Pages, facts: PageFacts, upright: Array, size: Array) -> Iterator[Box]:
    whole, reduced = np.array([facts.width, facts.height]), partial(_reduced, pages, facts.drawing, facts.page)
    if not COARSE_SIDE <= size.max() <= 2 * whole.max():
        return
    coarse, fine = _level(size, COARSE_SIDE), _level(size, FINE_SIDE)
    margin, slack = size.max() // 2 + (1 << coarse), 2 << coarse  # the box may reach past the page
    picture = reduced(np.array([-margin, -margin, *whole + margin]), coarse)
    for turns in range(4):
        legend, sides = np.rot90(upright, turns), np.roll(size, turns)
        rough = _correlations(picture, legend, sides, coarse)
        peaks = (rough >= LEAST_COARSE) & (rough == cv2.dilate(rough, np.ones((COARSE_SIDE // 2,) * 2, np.uint8)))
        for corner in np.argwhere(peaks)[:, ::-1] * (1 << coarse) - margin - slack:
            close = _correlations(reduced(np.append(corner, corner + sides + 2 * slack), fine), legend, sides, fine)
            _, best, _, at = cv2.minMaxLoc(close)
            if best >= LEAST_FINE:
                corners = (corner + np.multiply(at, 1 << fine) + np.array([[0, 0], sides])) / facts.zoom + facts.corner
                yield (*np.sort(corners, axis=0).ravel().tolist(),)


def find_legend(pages: Pages, legend: Zone, grey: Array, place: Place) -> list[Box]:
    """Return where a page shows a legend's picture in any quarter turn, as large in units or as a share of it."""
    facts = pages.facts(*place)
    sizes = [np.ptp(legend.points, axis=0) * np.abs(facts.zoom)]
    if legend.share and abs((ratio := legend.share * max(facts.width, facts.height) / sizes[0].max()) - 1) > SAME_SIZE:
        sizes.append(sizes[0] * ratio)
    return [box for size in sizes for box in _find_at_size(pages, facts, grey, size.round())]
