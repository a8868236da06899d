"""Colour and transparency to grey, a band of rows at a time."""

from collections.abc import Callable

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.reading.page import Window

#: Pixels that are held in colour at once.
BAND_PIXELS = 32_000_000
#: Grey levels between a pixel's channels. With less everywhere, a picture is grey, or ink on tinted paper.
LEAST_COLOUR = 64
#: Pixels. A coloured mark narrower than this is ink. A wider one, such as a highlighter's, is as dark as it looks.
WIDEST_COLOURED_INK = 31
#: Ink on transparency is white if no pixel comes out darker than this, and covers less than this share.
WHITE_INK, MOST_COVER = 235, 0.4


def _on_paper(pixels: Array) -> Array:
    """Lay a picture whose last channel is opacity on white."""
    *colours, alpha = cv2.split(pixels)
    if alpha.min() == 255:
        return cv2.merge(colours)
    if not any(map(cv2.countNonZero, colours)):
        return cv2.bitwise_not(alpha)
    laid = cv2.merge([255 - cv2.multiply(255 - colour, alpha, scale=1 / 255) for colour in colours])
    if cv2.mean(alpha)[0] < 255 * MOST_COVER and laid.min() > WHITE_INK:
        return cv2.bitwise_not(alpha)
    return laid


def _with_coloured_ink(rgb: Array) -> Array:
    """Return the brightness, but with lines as dark as in their darkest channel: yellow is as good a pen as black."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    red, green, blue = cv2.split(rgb)
    least, most = cv2.min(cv2.min(red, green), blue), cv2.max(cv2.max(red, green), blue)
    if cv2.norm(most, least, cv2.NORM_INF) < LEAST_COLOUR:
        return grey
    if negative := np.median(grey[::8, ::8]) < 128:
        grey, least = cv2.bitwise_not(grey), cv2.bitwise_not(most)
    square = np.ones((WIDEST_COLOURED_INK,) * 2, np.uint8)
    paper, depth = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square), cv2.morphologyEx(least, cv2.MORPH_BLACKHAT, square)
    grey = cv2.min(grey, cv2.subtract(paper, depth))
    return cv2.bitwise_not(grey) if negative else grey


def grey_of(pixels: Array) -> Array:
    """Return 8-bit pixels as grey: (height, width), or with channels of grey, grey and opacity, RGB or RGBA."""
    if pixels.ndim == 3 and pixels.shape[2] in (2, 4):
        pixels = _on_paper(pixels)
    return _with_coloured_ink(pixels) if pixels.shape[2:] == (3,) else pixels.reshape(pixels.shape[:2])


def paint_grey(paint: Callable[[Window], Array], window: Window) -> Array:
    """Return a window of a page as grey. `paint` gives what `grey_of` takes, and is asked from the top down."""
    left, top, right, bottom = window
    rows = max(1, BAND_PIXELS // (right - left))
    if rows >= bottom - top:
        return np.ascontiguousarray(grey_of(paint(window)))
    grey = np.empty((bottom - top, right - left), np.uint8)
    for row in range(top, bottom, rows):
        grey[row - top : row - top + rows] = grey_of(paint((left, row, right, min(bottom, row + rows))))
    return grey
