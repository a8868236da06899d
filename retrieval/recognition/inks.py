"""The ink of an image that is to be named, at a size and in a state that matching can use."""

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.strokes.cleanup import clean, measure_pen
from indexer.strokes.ink import dark_on_light, find_ink

#: A crumb is a piece or a hole with up to this many pixels of edge. Ink is ragged if it has more than a few, and
#: this many to a pixel of all its edges.
CRUMB, FEW_CRUMBS, RAGGED = 8, 5, 0.01
#: Ragged ink is blurred and cut again, in one way that mends frayed strokes and one that joins dotted ones. Each is
#: the blur in pixels, and the most by which the cut may lie above the paper's density, however dense the rest is.
FRAYED, DOTTED = (1.1, 0.5), (1.9, 0.11)
#: Blurred ink is a stroke from this many deviations of the paper's speckle up, and from this many lone pixels' peaks.
SPECKLE_MARGIN, LONE_PEAKS = 2.8, 0.8
#: A piece of blurred ink is a speck up to this many times the square of the blur.
LARGEST_SPECK = 20
#: Pixels. A larger image is reduced to this longer side, and this much paper is kept round its ink.
LONGEST, MARGIN = 300, 12


def _is_ragged(ink: Array) -> bool:
    contours, _ = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    edges = np.array([len(contour) for contour in contours])
    return bool((edges <= CRUMB).sum() > FEW_CRUMBS + RAGGED * edges.sum())


def _smoothed(ink: Array, blur: float, highest: float) -> Array:
    """Blur a mask, and cut it midway between the density of its paper and that of its strokes."""

    def denser_than(least: float) -> Array:
        _, labels, stats, _ = cv2.connectedComponentsWithStats((density > least).view(np.uint8))
        return np.asarray((labels > 0) & (stats[:, cv2.CC_STAT_AREA] > LARGEST_SPECK * blur**2)[labels])

    density = cv2.GaussianBlur((ink != 0).astype(np.float32), (0, 0), blur)
    paper = float(np.median(cv2.blur(density, (15, 15))[::4, ::4]))
    speckle = (max(0.0, paper * (1 - paper)) / (4 * np.pi)) ** 0.5 / blur
    least = max(LONE_PEAKS / (2 * np.pi * blur**2), paper + SPECKLE_MARGIN * speckle)
    if (strokes := denser_than(least)).any():
        level = float(np.median(cv2.dilate(density, np.ones((5, 5), np.uint8))[strokes]))
        strokes = denser_than(max(least, paper + min(highest, (level - paper) / 2)))
    return strokes.view(np.uint8) * np.uint8(255)


def reduced(ink: Array, longest: int) -> Array:
    """Return a mask at no more than some longer side, its hairlines still whole."""
    if (shrink := longest / max(ink.shape)) >= 1:
        return ink
    size = [max(1, round(length * shrink)) for length in ink.shape[::-1]]
    smaller = cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
    return cv2.threshold(smaller, 255 * min(0.5, 0.4 * shrink * measure_pen(np.pad(ink, 1))), 255, cv2.THRESH_BINARY)[1]


def views_of(grey: Array) -> list[tuple[Array, Array]]:
    """Return masks of an image, each with its grey picture. The most trusted comes first.

    A sound image has one, a blank none, and a ragged one also has mended copies.
    """
    found = find_ink(grey := dark_on_light(grey))
    inks = [plain := np.ascontiguousarray(clean(np.pad(found, 1))[1:-1, 1:-1])]
    if _is_ragged(plain):
        inks = [_smoothed(found, *FRAYED), plain, _smoothed(found, *DOTTED)]
    if not (inks := [ink for ink in inks if ink.any()]):
        return []
    x, y, width, height = cv2.boundingRect(cv2.bitwise_or(inks[0], inks[-1]))
    near, views = (slice(max(0, y - MARGIN), y + height + MARGIN), slice(max(0, x - MARGIN), x + width + MARGIN)), []
    for ink in inks:
        small = reduced(np.ascontiguousarray(ink[near]), LONGEST)
        tone = cv2.resize(grey[near], small.shape[::-1], interpolation=cv2.INTER_AREA) if ink is plain else 255 - small
        views += [(small, tone)] * bool(small.any())
    return views
