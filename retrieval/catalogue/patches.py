"""Patches: the ink round a part as a small grid of flags, turned and resized so that like parts lie on each other."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel, leaf, lowest_bit
from indexer.store.shard import Shard
from indexer.strokes.sheet import LABEL, LETTERING, Sheet, tile_number
from indexer.strokes.sheets import Sheets, sheet_of

#: Cells along the side of a patch.
SIDE = 96
#: Cells. A level or upright run of ink this long is a line: a wire, a pipe or a wall.
LINE_LENGTH = 40
#: Frames that differ by less than this many radians from a quarter turn, or this share in size, do so by noise.
TURN_NOISE, SIZE_NOISE = 0.15, 0.08
#: The slant of a symbol is measured on patches this many times as wide, where its wires weigh more than a zigzag.
WIDER_VIEW = 2.5

#: The flags of a cell. A STROKE is ink on no line; LABELLED is what the index takes for lettering.
INK, STROKE, LABELLED = 1, 2, 4
#: The bits of the squares of 1, 2, 4 and 8 pixels at a tile's top left.
_BLOCKS = np.array([0x1, 0x0303, 0x0F0F0F0F, 2**64 - 1], np.uint64)


@leaf
def _clear_lines(cells: Array) -> None:
    """Take the flag STROKE from the lines along the rows."""
    for row in range(SIDE):
        run = 0
        for column in range(SIDE + 1):
            if column < SIDE and cells[row, column]:
                run += 1
                continue
            for on in range(column - run * (run >= LINE_LENGTH), column):
                cells[row, on] = INK
            run = 0


@leaf
def _reduce(sheet: Sheet, left: float, top: float, step: float, cells: Array) -> None:
    """Flag the cells of an upright grid, each `step` pixels wide, that the page's ink falls in."""
    spill, grain = max(0.0, 0.5 / step - 0.5), min(3, max(0, math.floor(math.log2(step))))
    block, corner = _BLOCKS[grain], 9 * (8 - (1 << grain))  # one pixel stands for a block that is no larger than a cell
    for row in range(math.floor(top) >> 3, (math.floor(top + SIDE * step) >> 3) + 1):
        for column in range(math.floor(left) >> 3, (math.floor(left + SIDE * step) >> 3) + 1):
            tile = tile_number(sheet, column, row)
            bits, flags = sheet.tiles[tile], INK | STROKE | LABELLED * (sheet.kinds[tile] & (LABEL | LETTERING) != 0)
            while bits:
                bit = lowest_bit(bits)
                bits &= ~(block << np.uint64(bit & corner))
                x, y = (8 * column + (bit & 7) + 0.5 - left) / step, (8 * row + (bit >> 3) + 0.5 - top) / step
                for down in range(max(0, math.floor(y - spill)), min(SIDE, math.floor(y + spill) + 1)):
                    for across in range(max(0, math.floor(x - spill)), min(SIDE, math.floor(x + spill) + 1)):
                        cells[down, across] = flags


@kernel
def _patch(sheets: Sheets, page: int, centre: complex, cell: complex) -> Array:
    """Return the flags round a point. Lines are found before the turn, while they follow the page's axes."""
    step, upright, patch = abs(cell), np.zeros((SIDE, SIDE), np.uint8), np.zeros((SIDE, SIDE), np.uint8)
    _reduce(sheet_of(sheets, page), centre.real - SIDE / 2 * step, centre.imag - SIDE / 2 * step, step, upright)
    _clear_lines(upright)
    _clear_lines(upright.T)
    c, s = cell.real / step, cell.imag / step
    for row in range(SIDE):
        for column in range(SIDE):
            u, v = column + 0.5 - SIDE / 2, row + 0.5 - SIDE / 2
            x, y = c * u - s * v + SIDE / 2, s * u + c * v + SIDE / 2
            if 0 <= x < SIDE and 0 <= y < SIDE:
                patch[row, column] = upright[int(y), int(x)]
    return patch


def _patches_of(shards: Sequence[Shard], members: Array) -> Array:
    return np.array([_patch(shards[at].sheets, page, xy, cell) for xy, cell, at, page, _ in members.tolist()])


def _slant(picture: Array) -> float:
    """Return the angle of a picture's strongest edges to the nearest axis: a circular mean, modulo a quarter turn."""
    down, across = np.gradient(cv2.GaussianBlur(picture, (0, 0), 1.0))
    return float(np.angle(((across + 1j * down) ** 4).sum())) / 4


def cut_patches(shards: Sequence[Shard], parts: Array, step: float) -> tuple[Array, Array]:
    """Return the patches of some PARTs, and the parts with one cell of a row for their vectors.

    Cells have `step` pixels. The first patch is upright, unless the parts stand at all angles: then its strokes are.
    """
    turns, members = np.log(parts["vector"] / parts["vector"][0]), parts.copy()
    quarters = np.round(turns.imag / (np.pi / 2)) * np.pi / 2
    square = np.abs(turns.imag - quarters) < TURN_NOISE
    sizes = turns.real * (np.abs(turns.real) > SIZE_NOISE)
    members["vector"] = step * np.exp(sizes + 1j * np.where(square, quarters, turns.imag))
    if square.mean() <= 0.5:
        wider = members.copy()
        wider["vector"] *= WIDER_VIEW
        members["vector"] *= np.exp(1j * _slant(flagged(_patches_of(shards, wider), INK).mean(axis=0)))
    return _patches_of(shards, members), members


def flagged(patches: Array, flag: int) -> Array:
    """Return a mask of the cells with a flag."""
    return np.asarray(patches & flag != 0).view(np.uint8)


def widened(masks: Array, cells: int = 1) -> Array:
    """Return a mask, or a stack of them, grown on every side."""
    return cv2.dilate(masks.reshape(-1, masks.shape[-1]), np.ones((2 * cells + 1,) * 2, np.uint8)).reshape(masks.shape)


def numbered(mask: Array) -> tuple[int, Array]:
    """Return the number of a mask's pieces, the paper being the first, and each cell's piece."""
    return cv2.connectedComponents(mask)


def ruled(mask: Array, run: int) -> Array:
    """Return the cells of a mask that are on level or upright runs of about some length or more."""
    lines = (1, run | 1), (run | 1, 1)
    return np.asarray(np.max([cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones(line, np.uint8)) for line in lines], 0))


def joined(masks: Array, body: Array) -> Array:
    """Return the pieces of a mask, or of each of a stack, that meet a body."""
    count, labels = numbered(masks.reshape(-1, masks.shape[-1]))
    taken = np.zeros(count, np.uint8)
    taken[labels[(masks & body).reshape(labels.shape) > 0]] = 1
    return np.asarray(taken.take(labels).reshape(masks.shape))


def filled(mask: Array) -> Array:
    """Return a mask's convex hull as a mask."""
    return cv2.fillConvexPoly(np.zeros_like(mask), cv2.convexHull(cv2.findNonZero(mask)), 1)
