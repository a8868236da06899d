"""Solid areas: ink too wide to be a stroke. They are hollowed out, so that their outlines become strokes."""

import cv2
import numpy as np

from indexer.arrays import Array

#: Ink is solid where a disc fits whose radius is this many pens, and at least this many pixels.
SOLID_RADIUS_PENS, LEAST_SOLID_RADIUS = 1.5, 3

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def _by_octagon(mask: Array, operation: int, radius: int) -> Array:
    """Erode or dilate by an octagon, which is round enough and far cheaper than a disc."""
    square = round(radius * 0.42)
    if square:
        mask = cv2.morphologyEx(mask, operation, np.ones((2 * square + 1, 2 * square + 1), np.uint8))
    return cv2.morphologyEx(mask, operation, _CROSS, iterations=radius - square)


def solid_radius(pen: float) -> int:
    """Return the radius of the disc that fits into solid areas, but not into strokes."""
    return max(LEAST_SOLID_RADIUS, round(SOLID_RADIUS_PENS * pen))


def find_cores(ink: Array, pen: float, radius: int) -> Array:
    """Return a mask of the solid areas less a rim of about one pen."""
    rim = min(radius - 1, max(2, round(pen)))
    inset = _by_octagon(ink, cv2.MORPH_ERODE, rim)
    centres = _by_octagon(inset, cv2.MORPH_ERODE, radius - rim)
    # Reaching further than the disc did gives back the corners that it could not enter.
    return cv2.bitwise_and(inset, cv2.dilate(centres, np.ones((2 * radius + 1,) * 2, np.uint8)), dst=inset)
