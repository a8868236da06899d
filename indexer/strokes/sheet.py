"""A page as matching sees it: sparse ink and tone that can be read at random, and its long straight lines.

Ink is cut into tiles of 8 x 8 pixels, one 64-bit word each, bit 8y + x. Blank tiles are left out.
A directory has a word for every 64 tiles of a row, saying which are there, and the count of tiles before.
"""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Bytes, Records, UInt64s
from indexer.compiled import choose, count_bits, inlined, leaf
from indexer.strokes.lettering import find_labels
from indexer.strokes.lines import find_lines
from indexer.strokes.tone import DARKNESS, TILE_BYTES, ToneTiles, level_at
from indexer.strokes.vectorize import Strokes

#: What a tile's ink is, besides strokes. A LABEL is lettering that stands alone or touches a line.
LETTERING, LABEL = 1, 4

DIRECTORY = np.dtype([("present", "u8"), ("before", "i4")])

_FIRST_COLUMN, _COLUMN_TO_TOP_BYTE = np.uint64(0x0101010101010101), np.uint64(0x0102040810204080)


class Sheet(NamedTuple):
    """One page."""

    width: int
    height: int
    pen: float
    wear: float  #: pixels by which the width of a straight line varies; near 0 on a plot, 0.3 on a scan
    directory: Records  #: DIRECTORY, row by row
    tiles: UInt64s  #: the first is blank
    kinds: Bytes  #: by tile: LETTERING, LABEL
    tones: Bytes  #: by tile, as `tone.py` lays them out
    colours: Bytes
    lines: Records  #: LINE


@inlined
def words_per_row(width: int) -> int:
    """Return the number of directory entries for one row of tiles."""
    return (width + 511) >> 9


@inlined
def tile_number(sheet: Sheet, column: int, row: int) -> int:
    """Return where a tile is in `tiles`. A blank one, or one off the page, is number 0.

    There is no branch here: on a drawing, none could be predicted.
    """
    across = words_per_row(sheet.width)
    on_page = (np.uint64(column >> 6) < np.uint64(across)) & (np.uint64(row) < np.uint64((sheet.height + 7) >> 3))
    entry = sheet.directory[np.uint64(choose(on_page, row * across + (column >> 6), np.int64(0)))]
    upto = entry.present << np.uint64(63 - (column & 63))
    return int(choose(on_page & (np.int64(upto) < 0), entry.before + count_bits(upto), np.int64(0)))


@inlined
def tile_word(sheet: Sheet, column: int, row: int) -> np.uint64:
    """Return the pixels of a tile."""
    return np.uint64(sheet.tiles[np.uint64(tile_number(sheet, column, row))])


@inlined
def is_ink(sheet: Sheet, x: float, y: float) -> bool:
    """Say whether there is ink under a point."""
    column, row = math.floor(x), math.floor(y)
    return bool(tile_word(sheet, column >> 3, row >> 3) >> np.uint64((row & 7) << 3 | column & 7) & np.uint64(1))


@inlined
def kind_at(sheet: Sheet, x: float, y: float) -> int:
    """Return the LETTERING and LABEL flags of the tile under a point."""
    return int(np.int64(sheet.kinds[np.uint64(tile_number(sheet, math.floor(x) >> 3, math.floor(y) >> 3))]))


@inlined
def _eight_pixels(sheet: Sheet, column: int, row: int, vertical: bool, ahead: int) -> np.uint64:
    word = tile_word(sheet, (column >> 3) + ahead * (not vertical), (row >> 3) + ahead * vertical)
    down = ((word >> np.uint64(column & 7)) & _FIRST_COLUMN) * _COLUMN_TO_TOP_BYTE >> np.uint64(56)
    return np.uint64(
        choose(vertical, down, (word >> np.uint64(8 * (row & 7))) & np.uint64(255)) << np.uint64(8 * ahead)
    )


@inlined
def pixel_run(sheet: Sheet, column: int, row: int, vertical: bool, tiles: int) -> np.uint64:
    """Return a row or column of pixels as bits, lowest first, through `tiles` or more from the one at a pixel."""
    run = _eight_pixels(sheet, column, row, vertical, 0) | _eight_pixels(sheet, column, row, vertical, 1)
    if tiles > 2:  # most searches are short, and a loop's set-up would cost more than they do
        run |= _eight_pixels(sheet, column, row, vertical, 2)
        if tiles > 3:
            for ahead in range(3, tiles):
                run |= _eight_pixels(sheet, column, row, vertical, ahead)
    return run


def _tile_grid(mask: Array) -> Array:
    """Return a mask as a full (rows, columns) grid of tiles, the columns a multiple of 64."""
    packed = np.packbits(mask, axis=1, bitorder="little")
    packed = np.pad(packed, ((0, -len(packed) % 8), (0, -packed.shape[1] % 64)))
    return np.ascontiguousarray(packed.reshape(-1, 8, packed.shape[1]).transpose(0, 2, 1)).view("<u8")[..., 0]


def ink_of(sheet: Sheet, left: int, top: int, right: int, bottom: int) -> Array:
    """Return a window of the page as a mask, 255 on ink. It may reach past the page."""
    window = np.empty((bottom - top, right - left), np.uint8)
    _copy_ink(sheet, left, top, window)
    return window


@leaf
def _copy_ink(sheet: Sheet, left: int, top: int, window: Array) -> None:
    for y in range(window.shape[0]):
        for x in range(window.shape[1]):
            window[y, x] = 255 * is_ink(sheet, left + x + 0.5, top + y + 0.5)


@leaf
def paint_tone(sheet: Sheet, left: int, top: int, level: int, window: Array) -> int:
    """Add the page's darkness to a window whose pixels are each 2 ** `level` of the page's, and count the tiles.

    `left` and `top` are multiples of 8, and may be off the page.
    """
    (height, width), share, count = window.shape, np.float32(0.25**level), 0
    for row in range(max(0, top) >> 3, min(top + (height << level), sheet.height) + 7 >> 3):
        for column in range(max(0, left) >> 3, min(left + (width << level), sheet.width) + 7 >> 3):
            tile = tile_number(sheet, column, row)
            if tile:
                count, x, y = count + 1, 8 * column - left, 8 * row - top
                if level == 0 and x + 8 <= width and y + 8 <= height:  # the commonest case, which vectorizes
                    for down in range(8):
                        for pair in range(4):
                            byte = sheet.tones[np.uint64(tile), 4 * down + pair]
                            window[np.uint64(y + down), np.uint64(x + 2 * pair)] = DARKNESS[byte & np.uint8(15)]
                            window[np.uint64(y + down), np.uint64(x + 2 * pair + 1)] = DARKNESS[byte >> np.uint8(4)]
                    continue
                for down in range(min(8, (height << level) - y)):
                    for across in range(min(8, (width << level) - x)):
                        darkness = share * DARKNESS[np.uint64(level_at(sheet.tones, tile, 8 * down + across))]
                        window[np.uint64(y + down >> level), np.uint64(x + across >> level)] += darkness
    return count


@leaf
def _mark_boxes(kinds: Array, components: Records, pen: float, kind: int) -> None:
    for box in components:
        top, left = max(0, int(box.y0 - pen / 2)) >> 3, max(0, int(box.x0 - pen / 2)) >> 3
        kinds[top : (int(box.y1 + pen / 2) >> 3) + 1, left : (int(box.x1 + pen / 2) >> 3) + 1] = kind


def count_before(present: Array) -> Array:
    """Return, for each word of a page's directory, the number of tiles in the words before it."""
    counts = np.bitwise_count(present).astype(np.int32)
    return np.cumsum(counts) - counts


def make_sheet(strokes: Strokes, tone: ToneTiles) -> Sheet:
    """Pack a page for matching."""
    grid, toned = _tile_grid(strokes.ink), (tone.rows, tone.columns)
    present = grid != 0
    present[toned] = True
    directory = np.empty(present.size // 64, DIRECTORY)
    directory["present"] = np.packbits(present, bitorder="little").view("<u8")
    directory["before"] = count_before(directory["present"])
    kinds = np.zeros(grid.shape, np.uint8)
    _mark_boxes(
        kinds, find_labels(strokes.graph, strokes.vertices, strokes.components, strokes.pen), strokes.pen, LABEL
    )
    _mark_boxes(kinds, strokes.components[strokes.components["letters"] > 0], strokes.pen, LETTERING)
    lines, wear = find_lines(strokes.segments, strokes.components, strokes.ink, strokes.pen)
    height, width = strokes.ink.shape
    tiles, tile_kinds = np.insert(grid[present], 0, 0), np.insert(kinds[present], 0, 0)
    numbers = np.cumsum(present, dtype=np.int32).reshape(grid.shape)[toned]
    tones, colours = np.zeros((len(tiles), TILE_BYTES), np.uint8), np.zeros(len(tiles), np.uint8)
    tones[numbers], colours[numbers] = tone.tones, tone.colours
    return Sheet(width, height, strokes.pen, wear, directory, tiles, tile_kinds, tones, colours, lines)
