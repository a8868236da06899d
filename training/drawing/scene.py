"""A drawing as a list of marks, and how it is printed and scanned."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from indexer.arrays import Array
from symspot.demo.damage import grey_scan, one_bit_scan
from training.drawing.families import along
from training.drawing.lettering import Font, lines_of

#: Layers, from the bottom.
UNDERLAY, MASK, LINES, TOP = range(4)
_SHIFT = 3


class Mark(NamedTuple):
    """Lines of one pen, or one filled area, in pixels."""

    lines: list[Array]
    width: float  #: 0 for an area without an outline
    darkness: float = 1.0
    filled: bool = False
    layer: int = LINES


def text_mark(text: str, font: Font, at: complex, height: complex, pen: float, darkness: float) -> Mark:
    """Return a text about its middle. The angle of `height` turns it."""
    lines = [points * height + at for points in lines_of(text, font)[0]]
    return Mark(lines, 0.0 if font.filled else min(pen, abs(height) / 6), darkness, font.filled)


def dashes(points: Array, length: float) -> list[Array]:
    """Return a polyline as dashes."""
    steps = along([points], length / 3)
    return [steps[first : first + 4] for first in range(0, len(steps) - 1, 5)]


def paint(marks: list[Mark], corner: complex, shape: tuple[int, int], oversampling: int) -> Array:
    """Return a grey picture of the window from a corner, drawn too large and then reduced."""
    fine = np.full((shape[0] * oversampling, shape[1] * oversampling), 255, np.uint8)
    factor, origin = oversampling << _SHIFT, corner + (0.5 + 0.5j) / oversampling
    for mark in sorted(marks, key=lambda mark: (mark.layer, mark.darkness)):
        lines = [((points - origin) * factor).view(float).reshape(-1, 2).astype(np.int32) for points in mark.lines]
        level = 255 * (1 - mark.darkness)
        if mark.filled:
            cv2.fillPoly(fine, lines, level, shift=_SHIFT)
        if mark.width:
            cv2.polylines(fine, lines, False, level, max(1, round(mark.width * oversampling - 0.7)), shift=_SHIFT)
    return cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA)


def _halftone(page: Array, rng: Generator) -> Array:
    period, (y, x) = rng.uniform(3, 6), np.ogrid[: page.shape[0], : page.shape[1]]
    screen = np.cos(np.float32(2 * np.pi / period) * x) * np.cos(np.float32(2 * np.pi / period) * y)
    return np.where(page < 128 + 100 * screen, 0, 255).astype(np.uint8)


def _photocopy(page: Array, rng: Generator) -> Array:
    """A threshold that wanders, so that lines swell, thin and break."""
    noise = rng.standard_normal((page.shape[0] // 3 + 1, page.shape[1] // 3 + 1), np.float32)
    level = rng.uniform(125, 190) + rng.uniform(8, 26) * cv2.resize(noise, page.shape[::-1])
    return np.where(cv2.GaussianBlur(page, (0, 0), rng.uniform(0.6, 1.1)) < level.clip(0, 235), 0, 255).astype(np.uint8)


def reproduce(page: Array, how: str, rng: Generator) -> Array:
    """Return a page as it comes out of a plotter, a resampler or a scanner."""
    if how == "blurred":
        return cv2.GaussianBlur(page, (0, 0), rng.uniform(0.45, 0.9))
    ways = {"grey scan": grey_scan, "1-bit scan": one_bit_scan, "photocopy": _photocopy, "halftone": _halftone}
    return page if how == "plot" else ways[how](page, rng)
