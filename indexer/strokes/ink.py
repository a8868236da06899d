"""Tell ink from paper."""

import cv2
import numpy as np

from indexer.arrays import Array, Bytes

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


def _histogram(grey: Array) -> Array:
    step = 1 + grey.size // 2_000_000
    return cv2.calcHist([np.ascontiguousarray(grey[::step])], [0], None, [256], [0, 256]).ravel()


def _quantile(histogram: Array, share: float) -> int:
    return int(np.searchsorted(np.cumsum(histogram), share * histogram.sum()))


def dark_on_light(grey: Bytes) -> Array:
    """Return the page with dark ink: negatives and blueprints are inverted."""
    histogram = _histogram(grey)
    middle = (_quantile(histogram, 0.001) + _quantile(histogram, 0.999)) // 2
    negative = histogram[: middle + 1].sum() > NEGATIVE_SHARE * histogram.sum() and middle < 255
    median = _quantile(histogram, 0.5)
    return cv2.bitwise_not(grey) if negative and int(grey.max()) - median > median - int(grey.min()) else grey


def _grain(grey: Bytes) -> float:
    """Return the grain's standard deviation. Most neighbours are both paper, so a low quantile sees it alone."""
    rows = grey[:: 1 + len(grey) // 64]
    return _quantile(_histogram(cv2.absdiff(rows[:, 2:], rows[:, :-2])), 0.4) / 0.74 if grey.shape[1] > 2 else 0.0


def _paper_and_contrast(grey: Bytes, darkest: Array, noise: float) -> tuple[Array, float]:
    """Return the paper's level on a coarse grid that follows shadows, and the ink's depth as a share of it."""
    size = [max(1, side // PAPER_CELL) for side in grey.shape[::-1]]
    cells = cv2.resize(np.ascontiguousarray(grey[::4, ::4]), size, interpolation=cv2.INTER_AREA)
    usual = max(1, _quantile(_histogram(grey), 0.75))
    paper = cv2.dilate(cells, np.ones((PAPER_REACH, PAPER_REACH), np.uint8))
    if min(size) < PAPER_REACH:  # in a picture this small, every cell may hold ink
        paper[:] = usual
    lowest = cv2.erode(np.ascontiguousarray(darkest[::4, ::4]), np.ones((5, 5), np.uint8))
    depths = 1 - cv2.resize(lowest, size, interpolation=cv2.INTER_NEAREST_EXACT) / np.maximum(paper, 1)
    marked = depths[depths * paper >= noise]
    contrast = float(np.quantile(marked, 0.9)) if len(marked) else max(0.0, 1 - int(darkest.min()) / usual)
    # Inside a wide solid area no paper is in reach.
    return np.where(paper < usual * (1 - SOLID_DARKNESS * contrast), usual, paper), contrast


def noise_of(grey: Bytes) -> float:
    """Return the grey levels by which a mark must be darker than the paper."""
    return max(LEAST_CONTRAST, GRAIN_MARGIN * _grain(grey))


def find_paper(grey: Bytes, noise: float) -> Array:
    """Return the paper's level on a coarse grid. A plot's is white everywhere, so that its tints are kept."""
    if noise <= LEAST_CONTRAST and _quantile(_histogram(grey), 0.75) == 255:
        return np.full((1, 1), 255, np.uint8)
    return _paper_and_contrast(grey, cv2.erode(grey, np.ones((WINDOW, WINDOW), np.uint8)), noise)[0].astype(np.uint8)


def find_ink(grey: Bytes, window: int = WINDOW, noise: float | None = None) -> Array:
    """Return a mask, 255 on ink, of a page with dark ink.

    Near an edge the threshold lies midway between the local extremes (Bernsen's rule), so pale
    hairlines stay whole while bold strokes keep their width and small holes stay open.
    """
    (low, high), noise = cv2.minMaxLoc(grey)[:2], noise or noise_of(grey)
    if high - low < noise:
        return np.zeros_like(grey)
    if cv2.countNonZero(cv2.inRange(grey, np.array(low + 1), np.array(high - 1))) == 0:
        return cv2.threshold(grey, low, 255, cv2.THRESH_BINARY_INV)[1]
    square = np.ones((window, window), np.uint8)
    darkest, lightest = cv2.erode(grey, square), cv2.dilate(grey, square)
    paper, contrast = _paper_and_contrast(grey, darkest, noise)
    faintest = np.maximum(FAINTEST * contrast * paper, noise)
    threshold = cv2.addWeighted(darkest, 0.5, lightest, 0.5, 0)
    spread = cv2.subtract(lightest, darkest, dst=lightest)
    flat = cv2.threshold(spread, float(faintest.mean()), 255, cv2.THRESH_BINARY_INV, dst=darkest)[1]

    def below_paper(depth: Array) -> Array:
        return cv2.resize(
            (paper - depth).clip(0).astype(np.uint8), grey.shape[::-1], dst=spread, interpolation=cv2.INTER_LINEAR
        )

    cv2.copyTo(below_paper(SOLID_DARKNESS * contrast * paper), flat, threshold)
    cv2.min(threshold, below_paper(faintest), dst=threshold)  # JPEG ripples have edges too
    return cv2.compare(grey, threshold, cv2.CMP_LT, dst=flat)
