"""A page's tone and colour in tiles of 8 x 8 pixels: four bits of darkness a pixel, and one colour a tile."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Bytes, Ints
from indexer.compiled import inlined, kernel, leaf
from indexer.strokes.ink import find_paper, noise_of

#: By level, the share of the paper's light that is absorbed. The steps are finer for pale ink.
GAMMA = 1.5
DARKNESS = ((np.arange(16) / 15) ** GAMMA).astype(np.float32)
#: Bytes of a tile: row by row, the left pixel of each pair in the low four bits.
TILE_BYTES = 32
#: A pixel is paper unless it is darker by this share of the page's noise.
LEAST_DEPTH = 0.55

_LEVELS = np.rint(15 * (np.arange(256) / 255) ** (1 / GAMMA)).astype(np.uint8)


class ToneTiles(NamedTuple):
    """The tiles that are not blank, row by row."""

    rows: Ints
    columns: Ints
    tones: Bytes  #: (n, TILE_BYTES)
    colours: Bytes  #: that of the darkest pixel, as `reading/colours.py` codes it


@inlined
def level_at(tones: Array, tile: int, pixel: int) -> int:
    """Return the level of pixel 8y + x of a tile."""
    return int(np.int64(tones[np.uint64(tile), np.uint64(pixel >> 1)]) >> 4 * (pixel & 1) & 15)


@leaf
def _fill_tiles(grey: Bytes, colour: Array, paper: Array, depth: int, tiles: ToneTiles) -> None:
    for tile in range(len(tiles.rows)):
        top, left, darkest = 8 * tiles.rows[tile], 8 * tiles.columns[tile], 256
        white = int(np.int64(paper[tiles.rows[tile], tiles.columns[tile]]))
        factor = (255 << 8) // max(white, 1)
        for y in range(top, min(top + 8, grey.shape[0])):
            for x in range(left, min(left + 8, grey.shape[1])):
                value = int(np.int64(grey[np.uint64(y), np.uint64(x)]))
                level = _LEVELS[np.uint64(max(0, white - value) * factor + 128 >> 8)] * (white - value > depth)
                tiles.tones[tile, np.uint64(4 * (y - top) + (x - left >> 1))] |= level << 4 * (x & 1)
                if len(colour) and value < darkest:
                    darkest, tiles.colours[tile] = value, colour[y, x]


@kernel
def _darkest_by_tile(grey: Bytes) -> Array:
    darkest = np.empty((grey.shape[0] + 7 >> 3, grey.shape[1] + 7 >> 3), np.uint8)
    of_columns = np.empty(8 * darkest.shape[1], np.uint8)
    for row in range(len(darkest)):
        of_columns[:] = 255
        for line in grey[8 * row : 8 * row + 8]:
            for x in range(len(line)):
                of_columns[x] = min(of_columns[x], line[x])
        for column in range(darkest.shape[1]):
            least = of_columns[8 * column]
            for x in range(1, 8):
                least = min(least, of_columns[np.uint64(8 * column + x)])
            darkest[row, column] = least
    return darkest


def find_tone(grey: Bytes, colour: Array | None = None) -> ToneTiles:
    """Return the tiles of a page with dark ink."""
    grey, noise = np.ascontiguousarray(grey), noise_of(grey)
    darkest, depth = _darkest_by_tile(grey), round(LEAST_DEPTH * noise)
    paper = cv2.resize(find_paper(grey, noise), darkest.shape[::-1])
    rows, columns = map(np.ascontiguousarray, np.nonzero(cv2.subtract(paper, darkest) > depth))
    tiles = ToneTiles(rows, columns, np.zeros((len(rows), TILE_BYTES), np.uint8), np.zeros(len(rows), np.uint8))
    _fill_tiles(grey, np.empty((0, 0), np.uint8) if colour is None else colour, paper, depth, tiles)
    return tiles


def spread_bits(words: Array) -> Array:
    """Return tiles of one bit a pixel as tiles of tone: black where the bit is set."""
    bits = np.unpackbits(np.ascontiguousarray(words).view(np.uint8), bitorder="little").reshape(-1, TILE_BYTES, 2)
    return np.asarray(15 * bits[..., 0] + 240 * bits[..., 1])
