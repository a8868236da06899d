"""Corner parts: places where edges of several directions meet, found on the grey page at each level of a pyramid.

They need no threshold and no skeleton, so they reach what other parts do not: tiny and solid symbols, bare words and
symbols on hatching. The detector is Förstner's, on the structure tensor. A corner fixes no angle or size, so its frame
is upright and as long as its level says, and an example is looked up at a ladder of sizes in each quarter turn.

The signature is a coarse histogram of oriented gradients: 4 directions in 8 x 8 cells, a bit each.
"""

import math

import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel, leaf
from indexer.parts.filters import blurred, opened
from indexer.parts.frames import CORNER, FRAME
from indexer.parts.signature import WORDS
from indexer.strokes.sheet import Sheet, paint_tone

#: Level n has one pixel for 2 ** n of the page. All other lengths here are in the pixels of a level.
LEVELS = 5
#: A level is left out if the page's usual pen is wider than this, as no symbol is then small enough to need it.
BOLDEST_PEN = 4.5
#: The side of a signature's cell, half the side of its window, and the length of a frame.
CELL, REACH, FRAME_LENGTH = 3, 12, 4.0
#: The darkness at which a line of one pixel, and a wider area, have risen about half way to black.
HALF_LINE, HALF_GROUND = 0.35, 1.0
#: The distance within which one corner wins.
APART = 3
#: A corner has this much edge strength besides that of its main direction: absolutely, and as a share of all.
FAINTEST, LEAST_SHARE = 0.06, 0.15
#: A cell has a direction if it holds this share of the strength of the strongest cell round the corner.
PRESENT = 0.2
#: A texture is taken to be this many times as strong as the mean of the cells that are weaker than the mean.
TEXTURE = 1.2

_BLOCK, _APRON = 256, 16
_ONE, _TWO = np.uint64(1), np.uint64(2)
#: A corner is within 8 pixels of a change in the picture, and needs an apron round it.
_NEAR_CHANGE = _APRON + 8


@leaf
def _double_angles(level: Array, width: int, edges: Array) -> None:
    """Take the gradient of a flat picture by Sobel's operator."""
    cosines, sines, strengths = edges[0], edges[1], edges[2]
    for k in range(len(level) - 2 * width - 2):
        middle, below = np.uint64(k + width), np.uint64(k + 2 * width)
        falling, rising = level[below + _TWO] - level[k], level[k + 2] - level[below]
        sideways, upright = level[middle + _TWO] - level[middle], level[below + _ONE] - level[k + 1]
        x, y = falling + rising + sideways + sideways, falling - rising + upright + upright
        strength, at = math.sqrt(x * x + y * y + np.float32(1e-12)), middle + _ONE
        cosines[at], sines[at], strengths[at] = (x * x - y * y) / strength, (x + x) * y / strength, strength


@leaf
def _equalize(tone: Array, ground: Array, half_line: np.float32) -> None:
    for k in range(len(tone)):
        line, below = (
            tone[k] - ground[k],
            ground[k] / (ground[k] + np.float32(HALF_GROUND)) * np.float32(1 + HALF_GROUND),
        )
        ground[k] = (
            below + (np.float32(1) - below) * line / (line + half_line) * (np.float32(1) + half_line)
        ) / np.float32(4)


def find_edges(tone: Array, pen: float) -> Array:
    """Return (3, rows, columns): a picture's gradient with its angle doubled, as two components, and its strength.

    Lines are told from their ground by a top-hat and lifted, so that one of the usual `pen` counts beside a wall.
    """
    level, edges = opened(tone.ravel(), tone.shape[1]), np.empty((3, *tone.shape), np.float32)
    _equalize(tone.ravel(), level, np.float32(HALF_LINE * min(pen, 2.0) ** 1.2))
    edges[:, :2] = edges[:, -2:] = 0
    _double_angles(level, tone.shape[1], edges.reshape(3, -1))
    edges[:, :, :2] = edges[:, :, -2:] = 0
    return edges


@leaf
def _is_highest(response: Array, x: int, y: int, apart: int) -> bool:
    for row in range(y - apart, y + apart + 1):
        for column in range(x - apart, x + apart + 1):
            if response[np.uint64(row), np.uint64(column)] > response[np.uint64(y), np.uint64(x)]:
                return False
    return True


@kernel
def find_peaks(edges: Array, margin: int, apart: int) -> Array:
    """Return the (n, 2) corners that are a margin from the border, each at the nearest point between pixels."""
    _, height, width = edges.shape
    tensor = blurred(edges.reshape(3, -1), width)
    flat, other, strength = tensor[0], tensor[1], tensor[2]
    for k in range(len(flat)):
        flat[k] = strength[k] - math.sqrt(flat[k] * flat[k] + other[k] * other[k])
    response, peaks, count = flat.reshape(height, width), np.empty((len(flat) // apart**2, 2), np.int64), 0
    for y in range(margin, height - margin):
        above, row, below = response[y - 1], response[y], response[y + 1]
        for x in range(margin, width - margin):
            at = np.uint64(x)
            if row[at] < FAINTEST or row[at] <= max(row[at - _ONE], above[at]) or row[at] < below[at]:
                continue
            if row[at] >= LEAST_SHARE * strength[y * width + x] and _is_highest(response, x, y, apart):
                peaks[count, 0], peaks[count, 1] = x + (row[x + 1] > row[x - 1]), y + (below[x] > above[x])
                count = min(count + 1, len(peaks) - 1)
    return peaks[:count]


@kernel
def cell_strengths(edges: Array, peaks: Array) -> Array:
    """Return (n, WORDS, 8, 8): the edge strength of each direction in the cells round each peak."""
    cells, rows = np.zeros((len(peaks), WORDS, 8, 8), np.float32), np.empty((WORDS, 2 * REACH), np.float32)
    zero = np.float32(0)
    for peak in range(len(peaks)):
        left, top = peaks[peak, 0] - REACH, peaks[peak, 1] - REACH
        for row in range(8):
            rows[:] = 0
            for y in range(top + CELL * row, top + CELL * (row + 1)):
                for x in range(2 * REACH):
                    one, other = (
                        edges[0, np.uint64(y), np.uint64(left + x)],
                        edges[1, np.uint64(y), np.uint64(left + x)],
                    )
                    rows[0, x] += max(one, zero)
                    rows[1, x] += max(other, zero)
                    rows[2, x] += max(-one, zero)
                    rows[3, x] += max(-other, zero)
            for word in range(WORDS):
                for column in range(8):
                    for x in range(CELL):
                        cells[peak, word, row, column] += rows[word, CELL * column + x]
    return cells


@kernel
def less_texture(cells: Array) -> Array:
    """Subtract in each direction what even the weaker cells have, as hatching gives to all of them."""
    rows, result = cells.reshape(-1, 64), np.empty((cells.size // 64, 64), np.float32)
    for row in range(len(rows)):
        mean = weaker = count = np.float32(0)
        for k in range(64):
            mean += rows[row, k] / np.float32(64)
        for k in range(64):
            is_weak = np.float32(rows[row, k] <= mean)
            weaker, count = weaker + rows[row, k] * is_weak, count + is_weak
        texture = np.float32(TEXTURE) * weaker / (count + np.float32(1e-6))
        for k in range(64):
            result[row, k] = max(np.float32(0), rows[row, k] - texture)
    return result.reshape(cells.shape)


def strongest_near(cells: Array) -> Array:
    """Return (n, 1, 1, 1): the greatest strength in the middle cells, which the others are measured against."""
    return np.asarray(cells[:, :, 2:6, 2:6].reshape(-1, WORDS * 16).max(axis=1)[:, None, None, None])


def as_signatures(bits: Array) -> Array:
    """Return (n, WORDS, 8, 8) booleans as (n, WORDS) words."""
    return np.packbits(bits.reshape(-1, 64 * WORDS), axis=1, bitorder="little").view("<u8")


@kernel
def _shortened(tone: Array) -> tuple[Array, Array, Array]:
    """Cut long runs of equal rows or columns short, as they hold no corner. Also return the rows and columns kept."""
    kept_rows, kept_columns = np.zeros(tone.shape[0], np.bool_), np.zeros(tone.shape[1], np.bool_)
    across = np.zeros(tone.shape[1] - 1, np.float32)
    for y in range(tone.shape[0]):
        row, above, down = tone[y], tone[max(0, y - 1)], np.float32(0)
        for x in range(len(across)):
            across[x] += abs(row[x + 1] - row[x])
            down += abs(row[x] - above[x])
        if down:
            kept_rows[max(0, y - _NEAR_CHANGE) : y + _NEAR_CHANGE] = True
    for x in range(1, tone.shape[1]):
        if across[x - 1]:
            kept_columns[max(0, x - _NEAR_CHANGE) : x + _NEAR_CHANGE] = True
    rows, columns = np.flatnonzero(kept_rows), np.flatnonzero(kept_columns)
    short = np.empty((len(rows), len(columns)), np.float32)
    for y in range(len(rows)):
        source, target = tone[rows[y]], short[y]
        for x in range(len(columns)):
            target[x] = source[np.uint64(columns[x])]
    return short, rows, columns


def find_corners(sheet: Sheet) -> tuple[Array, Array]:
    """Return the FRAMEs and the signatures of a page's corner parts."""
    places, signatures = [np.empty((3, 0), int)], [np.empty((0, WORDS), np.uint64)]
    for level in range(LEVELS):
        step = 1 << level
        blocks = -(-sheet.height // (_BLOCK * step)), -(-sheet.width // (_BLOCK * step))
        for row, column in np.ndindex(blocks if sheet.pen <= BOLDEST_PEN * step else (0, 0)):
            left, top = (_BLOCK * column - _APRON) * step, (_BLOCK * row - _APRON) * step
            shape = [
                min(_BLOCK, -(-rest // step) - _APRON) + 2 * _APRON for rest in (sheet.height - top, sheet.width - left)
            ]
            if not paint_tone(sheet, left, top, level, tone := np.zeros(shape, np.float32)):
                continue
            short, rows, columns = _shortened(tone)
            if not short.size:
                continue
            edges = find_edges(short, sheet.pen / step)
            peaks = find_peaks(edges, _APRON, APART)
            cells, x, y = less_texture(cell_strengths(edges, peaks)), columns[peaks[:, 0]], rows[peaks[:, 1]]
            places.append(np.array([left + x * step, top + y * step, np.full(len(x), step)]))
            signatures.append(as_signatures(cells > PRESENT * strongest_near(cells)))
    x, y, steps = np.concatenate(places, axis=1)
    frames = np.zeros(len(x), FRAME)
    frames["x"], frames["y"], frames["ux"], frames["kind"] = x, y, FRAME_LENGTH * steps, CORNER
    return frames, np.concatenate(signatures)
