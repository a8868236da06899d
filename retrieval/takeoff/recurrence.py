"""Find a legend wherever else it is drawn, by normalised cross-correlation: coarsely on a whole page, then finely."""

import math

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.reading.page import Box
from retrieval.results.pages import Pages, Place
from retrieval.results.rendering import encode_png, render

#: Pixels. A legend's longer side is from once to twice this in the coarse search, and in the fine one.
COARSE_SIDE, FINE_SIDE = 40, 200
#: The correlation from which a place is looked at finely, and from which it holds the legend.
LEAST_COARSE, LEAST_FINE = 0.6, 0.85
#: Pixels. The blur that allows for a shift by part of a pixel.
BLUR = 1.0


def _level(window: Array, side: int) -> int:
    return max(0, math.floor(math.log2(max(1, *(window[2:] - window[:2])) / side)))


def _reduced(pages: Pages, drawing: str, page: int, window: Array, level: int) -> Array:
    left, top, right, bottom = window.round().astype(int).tolist()
    width, height = max(1, (right - left) >> level), max(1, (bottom - top) >> level)
    return render(pages.sheet(drawing, page), left, top, width, height, level)


def legend_picture(pages: Pages, drawing: str, page: int, box: Box) -> bytes:
    """Return the PNG by which the legend in a box is known again."""
    window = pages.to_pixels(drawing, page, box)[0]
    return encode_png(_reduced(pages, drawing, page, window, _level(window, FINE_SIDE)))


def _correlations(
    pages: Pages, drawing: str, page: int, within: Array, legend: Array, size: Array, level: int
) -> Array:
    """Return how well a legend of `size` pixels fits with its corner at each reduced pixel of a window."""
    template = cv2.resize(legend, np.maximum(1, size.astype(int) >> level).tolist(), interpolation=cv2.INTER_AREA)
    picture = _reduced(pages, drawing, page, within, level)
    blurred = [cv2.GaussianBlur(grey.astype(np.float32), (0, 0), BLUR) for grey in (picture, template)]
    return np.asarray(cv2.matchTemplate(blurred[0], blurred[1], cv2.TM_CCOEFF_NORMED))


def find_legend(pages: Pages, legend: Array, box: Box, place: Place) -> list[Box]:
    """Return where a page shows a legend's picture upright, as large in the file's units as its box."""
    drawing, page = place
    facts, window = pages.facts(drawing, page), pages.to_pixels(drawing, page, box)[0]
    size, whole = (window[2:] - window[:2]).round(), np.array([facts.width, facts.height])
    if (size > 2 * whole).any() or size.max() < COARSE_SIDE:
        return []
    coarse, fine = _level(window, COARSE_SIDE), _level(window, FINE_SIDE)
    start = -(size // 2) - (1 << coarse)  # the box may reach past the page
    rough = _correlations(pages, drawing, page, np.append(start, whole - start), legend, size, coarse)
    peaks = (rough >= LEAST_COARSE) & (rough == cv2.dilate(rough, np.ones((COARSE_SIDE // 2,) * 2, np.uint8)))
    found, slack = [], 2 << coarse
    for corner in np.argwhere(peaks)[:, ::-1] * (1 << coarse) + start - slack:
        close = _correlations(pages, drawing, page, np.append(corner, corner + size + 2 * slack), legend, size, fine)
        _, best, _, at = cv2.minMaxLoc(close)
        if best >= LEAST_FINE:
            corners = (corner + np.multiply(at, 1 << fine) + np.array([[0, 0], size])) / facts.zoom + facts.corner
            found.append((*np.sort(corners, axis=0).ravel().tolist(),))
    return found
