"""Pictures of a page at any reduction, at a cost that follows the tiles and not the pixels."""

import math

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.compiled import leaf
from indexer.reading.colours import join_colour
from indexer.strokes.sheet import Sheet, paint_tone, tile_number

#: A reduced pixel is black once ink covers this many pixels' width of it, so that thin lines stay visible.
BLACK_WIDTH = 6
#: If none is given, OpenCV takes that of whatever the thread wrote before.
_FONT_WEIGHT = 400


@leaf
def _copy_colours(sheet: Sheet, left: int, top: int, level: int, codes: Array) -> None:
    for y in range(codes.shape[0]):
        for x in range(codes.shape[1]):
            codes[y, x] = sheet.colours[tile_number(sheet, left + (x << level) >> 3, top + (y << level) >> 3)]


def colours_of(sheet: Sheet, left: int, top: int, width: int, height: int, level: int = 0) -> Array:
    """Return the colour code of each pixel of the same window as `render` takes."""
    _copy_colours(sheet, left, top, level, codes := np.empty((height, width), np.uint8))
    return codes


def render(sheet: Sheet, left: int, top: int, width: int, height: int, level: int = 0, coloured: bool = False) -> Array:
    """Return a picture, 0 black, of `width` x `height` pixels that each stand for 2 ** `level` of the page's.

    `left` and `top` are in the page's pixels. The window may reach past the page. It is grey, unless it is to be
    `coloured` and has colour.
    """
    x, y = (left & 7) >> level, (top & 7) >> level
    darkness = np.zeros((y + height, x + width), np.float32)
    paint_tone(sheet, left & -8, top & -8, level, darkness)
    if (gain := (1 << level) / BLACK_WIDTH) > 1:  # for lines, but not for tints
        darkness += (gain - 1) * cv2.morphologyEx(darkness, cv2.MORPH_TOPHAT, np.ones((3, 3), np.uint8))
    grey: Array = cv2.bitwise_not(cv2.convertScaleAbs(darkness[y:, x:], alpha=255))
    return join_colour(grey, colours_of(sheet, left, top, width, height, level)) if coloured else grey


def render_square(sheet: Sheet, left: int, top: int, span: int, side: int, coloured: bool = False) -> Array:
    """Return a square of `span` page pixels as a picture of `side` pixels."""
    level = max(0, math.floor(math.log2(span / side)))
    grey = render(sheet, left, top, span >> level, span >> level, level, coloured)
    return cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA if len(grey) > side else cv2.INTER_LINEAR)


def write_text(picture: Array, text: str, x: int, y: int, size: int) -> int:
    """Write on a picture, and return the x at which the text ends."""
    return cv2.putText(picture, text, (x, y), (30, 30, 30), cv2.FontFace("sans"), size, _FONT_WEIGHT)[0][0]


def encode_png(picture: Array) -> bytes:
    """Return a picture as a PNG file."""
    return cv2.imencode(".png", picture)[1].tobytes()
