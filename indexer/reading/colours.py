"""Colour and transparency to grey and a colour code, a band of rows at a time.

The code says which light a pixel's ink lets through, however much of the pixel it covers: three digits to base 6, for
red, green and blue. Black and grey are 0. The grey level says how dark the ink is in the channel that it absorbs most.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Bytes

#: Pixels that are held in colour at once.
BAND_PIXELS = 16_000_000
#: Grey levels between a pixel's channels. With less everywhere, a picture is grey, or ink on tinted paper.
LEAST_COLOUR = 64
#: Pixels. A coloured mark narrower than this is ink. A wider one, such as a highlighter's, is as dark as it looks.
WIDEST_COLOURED_INK = 31
#: Ink on transparency is white if no pixel comes out darker than this, and covers less than this share.
WHITE_INK, MOST_COVER = 235, 0.4

#: By code, the share of a pixel's darkness that red, green and blue each have.
ABSORPTION = (1 - np.indices((6, 6, 6)).reshape(3, -1).T / 5).astype(np.float32)

_Window = tuple[int, int, int, int]


class Pixels(NamedTuple):
    """A picture as symspot holds it."""

    grey: Bytes
    colour: Bytes | None = None  #: each pixel's code, or None if the picture is grey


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


def _with_coloured_ink(rgb: Array) -> Pixels:
    """Return the brightness, but with lines as dark as in their darkest channel: yellow is as good a pen as black."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    red, green, blue = cv2.split(rgb)
    least, most = cv2.min(cv2.min(red, green), blue), cv2.max(cv2.max(red, green), blue)
    if cv2.norm(most, least, cv2.NORM_INF) < LEAST_COLOUR:
        return Pixels(np.asarray(grey))
    darkness = cv2.bitwise_not(least)
    red, green, blue = (cv2.divide(cv2.subtract(light, least), darkness, scale=5) for light in (red, green, blue))
    colour = 36 * red + 6 * green + blue
    if negative := np.median(grey[::8, ::8]) < 128:
        grey, least = cv2.bitwise_not(grey), cv2.bitwise_not(most)
    square = np.ones((WIDEST_COLOURED_INK,) * 2, np.uint8)
    paper, depth = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square), cv2.morphologyEx(least, cv2.MORPH_BLACKHAT, square)
    grey = cv2.min(grey, cv2.subtract(paper, depth))
    return Pixels(np.asarray(cv2.bitwise_not(grey) if negative else grey), colour)


def split_colour(pixels: Array) -> Pixels:
    """Take 8-bit pixels apart: (height, width), or with channels of grey, grey and opacity, RGB or RGBA."""
    if pixels.ndim == 3 and pixels.shape[2] in (2, 4):
        pixels = _on_paper(pixels)
    if pixels.shape[2:] == (3,):
        return _with_coloured_ink(pixels)
    return Pixels(np.ascontiguousarray(pixels.reshape(pixels.shape[:2])))


def join_colour(grey: Bytes, colour: Array | None) -> Array:
    """Undo `split_colour`, as OpenCV writes pictures: grey, or blue, green and red."""
    if colour is None or not colour.any():
        return grey
    return np.asarray(255.5 - (255 - grey)[..., None] * ABSORPTION[colour, ::-1], np.uint8)


def paint_in_bands(paint: Callable[[_Window], Array], window: _Window) -> Pixels:
    """Return a window of a page. `paint` gives what `split_colour` takes, and is asked from the top down."""
    left, top, right, bottom = window
    rows = max(1, BAND_PIXELS // (right - left))
    if rows >= bottom - top:
        return split_colour(paint(window))
    grey, colour = np.empty((bottom - top, right - left), np.uint8), None
    for row in range(top, bottom, rows):
        band, at = split_colour(paint((left, row, right, min(bottom, row + rows)))), slice(row - top, row - top + rows)
        grey[at] = band.grey
        if band.colour is not None:
            colour = np.zeros(grey.shape, np.uint8) if colour is None else colour
            np.copyto(colour[at], band.colour, where=band.colour != 0)  # blank paper then takes no memory
    return Pixels(grey, colour)
