"""Pictures of a page's ink at any reduction, at a cost that follows the tiles and not the pixels."""

import math

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.compiled import count_bits, leaf, lowest_bit
from indexer.strokes.sheet import Sheet, tile_word

#: A reduced pixel is black once ink covers this many pixels' width of it, so that thin lines stay visible.
BLACK_WIDTH = 6
#: If none is given, OpenCV takes that of whatever the thread wrote before.
_FONT_WEIGHT = 400


@leaf
def _count_ink(sheet: Sheet, left: int, top: int, level: int, counts: Array) -> None:
    right, bottom = left + (counts.shape[1] << level), top + (counts.shape[0] << level)
    for row in range(max(0, top) >> 3, (min(bottom, sheet.height) + 7) >> 3):
        for column in range(max(0, left) >> 3, (min(right, sheet.width) + 7) >> 3):
            word = tile_word(sheet, column, row)
            while word:
                if level > 3:  # the whole tile falls in one pixel, give or take its edge
                    bit, weight, word = 36, count_bits(word), np.uint64(0)
                else:
                    bit, weight, word = lowest_bit(word), 1, word & (word - np.uint64(1))
                x, y = 8 * column + (bit & 7), 8 * row + (bit >> 3)
                if left <= x < right and top <= y < bottom:
                    counts[(y - top) >> level, (x - left) >> level] += weight


def render(sheet: Sheet, left: int, top: int, width: int, height: int, level: int = 0) -> Array:
    """Return a grey picture, 0 black, of `width` x `height` pixels that each stand for 2 ** `level` of the page's.

    `left` and `top` are in the page's pixels. The window may reach past the page.
    """
    counts = np.zeros((height, width), np.float32)
    _count_ink(sheet, left, top, level, counts)
    step = 1 << level
    return cv2.bitwise_not(cv2.convertScaleAbs(counts, alpha=255 / (step * min(step, BLACK_WIDTH))))


def render_square(sheet: Sheet, left: int, top: int, span: int, side: int) -> Array:
    """Return a square of `span` page pixels as a picture of `side` pixels."""
    level = max(0, math.floor(math.log2(span / side)))
    grey = render(sheet, left, top, span >> level, span >> level, level)
    return cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA if len(grey) > side else cv2.INTER_LINEAR)


def write_text(picture: Array, text: str, x: int, y: int, size: int) -> int:
    """Write on a picture, and return the x at which the text ends."""
    return cv2.putText(picture, text, (x, y), (30, 30, 30), cv2.FontFace("sans"), size, _FONT_WEIGHT)[0][0]


def encode_png(picture: Array) -> bytes:
    """Return a picture as a PNG file."""
    return cv2.imencode(".png", picture)[1].tobytes()
