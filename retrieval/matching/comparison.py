"""Compare the grey page under each pose with the example: maps of the edges that one lacks, and measures of those."""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Bytes, Float32s, Records
from indexer.compiled import inlined, kernel, leaf
from indexer.strokes.sheet import Sheet, paint_tone
from indexer.strokes.sheets import Sheets, sheet_of
from retrieval.matching.pose import Pose, place, pose_in
from retrieval.query.patches import (
    COLUMNS,
    DIRECTIONS,
    ROWS,
    SAMPLES,
    oriented_edges,
    spread_out,
    standardize,
    weighted,
)
from retrieval.query.reference import Reference

#: Most are square roots, as the first stroke that differs says more than the tenth.
MEASURES = (
    "body_missing",  # the share of the example's edges that the page has not within a sample, in their direction
    "lead_missing",
    "text_missing",
    "extra_inside",  # the density of the page's edges that the example has not, in each of its zones
    "extra_text",
    "extra_band",
    "extra_beyond",
    "worst_missing",  # the same two in the worst square of 8 x 8 samples
    "worst_extra",
    "lighter",  # tone that the page lacks on the body's strokes and solid areas
    "darker",  # and that it adds inside
    "unlike",  # 1 less the correlation of the tones inside the hull
    "darkness",  # the logarithm of that of the strokes
    "sharpness",  # and of the strength of their edges
)
#: The planes of a comparison's maps.
PATCH, MISSING, EXTRA = range(3)

_MEASURES, _WORK = len(MEASURES), 6 + DIRECTIONS
_ZERO = np.float32(0)


class Comparisons(NamedTuple):
    """A row for each pose."""

    maps: Bytes  #: (n, 3, SAMPLES)
    measures: Float32s  #: (n, MEASURES)


@inlined
def _bilinear(window: Array, x: np.float32, y: np.float32) -> float:
    column, row = np.uint64(np.int32(x)), np.uint64(np.int32(y))
    right, lower, one = x - np.float32(np.int32(x)), y - np.float32(np.int32(y)), np.uint64(1)
    upper_row = window[row, column] + right * (window[row, column + one] - window[row, column])
    lower_row = window[row + one, column] + right * (window[row + one, column + one] - window[row + one, column])
    return upper_row + lower * (lower_row - upper_row)


@leaf
def _resample(window: Array, corner: complex, across: complex, down: complex, picture: Array) -> None:
    """Fill a picture from a window that holds all of it and a pixel more. Each sample is the mean of what it covers."""
    columns, rows = max(1, round(abs(across))), max(1, round(abs(down)))
    share, step_x, step_y = np.float32(1 / (columns * rows)), np.float32(across.real), np.float32(across.imag)
    for row in range(len(picture)):
        line = picture[row]
        for column in range(len(line)):
            line[column] = 0
        for part in range(columns * rows):
            start = corner + down * (row + (part // columns + 0.5) / rows) + across * (part % columns + 0.5) / columns
            start_x, start_y = np.float32(start.real - 0.5), np.float32(start.imag - 0.5)
            for column in range(len(line)):
                at = np.float32(column)
                line[column] += share * _bilinear(window, start_x + at * step_x, start_y + at * step_y)


@kernel
def sample_page(sheet: Sheet, pose: Pose, grid: Array, picture: Array) -> None:
    """Fill a picture with the page's darkness under a pose. `grid` is its corner and its two steps, on the template."""
    x, y = place(pose, grid[0, 0], grid[0, 1])
    across = complex(pose.xu * grid[1, 0] + pose.xv * grid[1, 1], pose.yu * grid[1, 0] + pose.yv * grid[1, 1])
    down = complex(pose.xu * grid[2, 0] + pose.xv * grid[2, 1], pose.yu * grid[2, 0] + pose.yv * grid[2, 1])
    level = max(0, math.floor(math.log2(1.3 * math.sqrt(abs(across) * abs(down)))))
    step, wide, tall = 1 << level, across * picture.shape[1], down * picture.shape[0]
    left = math.floor(x + min(0, wide.real) + min(0, tall.real) - step) & -max(8, step)
    top = math.floor(y + min(0, wide.imag) + min(0, tall.imag) - step) & -max(8, step)
    right, bottom = x + max(0, wide.real) + max(0, tall.real), y + max(0, wide.imag) + max(0, tall.imag)
    window = np.zeros((int(bottom - top) // step + 10 & -8, int(right - left) // step + 10 & -8), np.float32)
    paint_tone(sheet, left, top, level, window)
    _resample(window, complex(x - left, y - top) / step, across / step, down / step, picture)


@leaf
def _worst_square(plane: Array, weights: Array, sums: Array) -> np.float32:
    """Return the greatest weighted sum over squares of 8 x 8 samples that are 4 apart."""
    for k in range(SAMPLES // 4):
        sums[k] = 0
    for row in range(ROWS):
        for column in range(COLUMNS):
            at = np.uint64(row * COLUMNS + column)
            sums[np.uint64((row >> 2) * COLUMNS + column)] += plane[at] * weights[at]
    worst = _ZERO
    for row in range(ROWS // 4 - 1):
        for column in range(COLUMNS // 4 - 1):
            total = _ZERO
            for k in range(8):
                at = np.uint64(row * COLUMNS + 4 * column + k)
                total += sums[at] + sums[at + np.uint64(COLUMNS)]
            worst = max(worst, total)
    return worst


@leaf
def _compare_tones(patch: Array, own: Array, reference: Reference, scratch: Array, measures: Array) -> None:
    spread_out(patch, scratch[0], scratch[1])
    spread_out(own, scratch[0], scratch[2])
    inside, darkest, own_darkest = reference.zones[0], scratch[1], scratch[2]
    lighter = darker = mean = own_mean = square = own_square = product = _ZERO
    for k in range(SAMPLES):
        lighter += reference.on_strokes[k] * max(own[k] - darkest[k], _ZERO)
        darker += inside[k] * max(patch[k] - own_darkest[k], _ZERO)
        mean, own_mean = mean + inside[k] * patch[k], own_mean + inside[k] * own[k]
        square, own_square = square + inside[k] * patch[k] * patch[k], own_square + inside[k] * own[k] * own[k]
        product += inside[k] * patch[k] * own[k]
    spread = math.sqrt((square - mean * mean + 1e-3) * (own_square - own_mean * own_mean + 1e-3))
    measures[9], measures[10] = math.sqrt(lighter), math.sqrt(darker)
    measures[11] = math.sqrt(max(0.0, 1 - float(product - mean * own_mean + 1e-3) / spread))


@leaf
def _compare_edges(edges: Array, reference: Reference, scratch: Array, maps: Array, measures: Array) -> None:
    missing, extra, near = maps[MISSING], maps[EXTRA], scratch[1]
    for k in range(SAMPLES):
        missing[k] = extra[k] = 0
    for direction in range(DIRECTIONS):
        plane, own, near_own = edges[direction], reference.edges[direction], reference.near_edges[direction]
        spread_out(plane, scratch[0], near)
        for k in range(SAMPLES):
            missing[k] += max(own[k] - near[k], _ZERO)
            extra[k] += max(plane[k] - near_own[k], _ZERO)
    for role in range(3):
        measures[role] = math.sqrt(weighted(missing, reference.own[role]))
    for zone in range(4):
        measures[3 + zone] = math.sqrt(weighted(extra, reference.zones[zone]))
    measures[7] = math.sqrt(_worst_square(missing, reference.own[0], scratch[0]))
    measures[8] = math.sqrt(_worst_square(extra, reference.zones[0], scratch[0]))


@kernel
def _compare_patch(reference: Reference, work: Array, maps: Array, measures: Array) -> None:
    """`work` is (_WORK, SAMPLES), and its first row holds the darkness of the place."""
    patch, scratch, edges = work[PATCH], work[3:6], work[6:]
    measures[12] = math.log(standardize(patch, reference.on_strokes, scratch))
    measures[13] = math.log(oriented_edges(patch, reference.on_edges, scratch, edges))
    _compare_edges(edges, reference, scratch, work, measures)
    _compare_tones(patch, reference.shown[0].reshape(-1), reference, scratch, measures)
    for plane in range(3):
        source, target = work[plane], maps[plane]
        for k in range(SAMPLES):
            target[k] = np.int32(min(source[k], np.float32(1)) * np.float32(255))


@kernel
def compare(reference: Reference, sheets: Sheets, matches: Records) -> Comparisons:
    """Compare the places of some MATCHes with the example."""
    found = Comparisons(np.empty((len(matches), 3, SAMPLES), np.uint8), np.empty((len(matches), _MEASURES), np.float32))
    work = np.empty((_WORK, SAMPLES), np.float32)
    for index, match in enumerate(matches):
        sample_page(sheet_of(sheets, match.page), pose_in(match), reference.grid, work[PATCH].reshape(ROWS, COLUMNS))
        _compare_patch(reference, work, found.maps[index], found.measures[index])
    return found


def compare_picture(reference: Reference, tone: Array, grid: Array) -> Array:
    """Return the maps of a comparison with a picture, in whose pixels `grid` gives the patch's corner and steps."""
    corner, across, down = grid @ [1, 1j]
    margin = math.ceil(abs(corner) + COLUMNS * abs(across) + ROWS * abs(down)) + 2
    work, maps = np.empty((_WORK, SAMPLES), np.float32), np.empty((3, SAMPLES), np.uint8)
    _resample(np.pad(tone, margin), corner + margin * (1 + 1j), across, down, work[PATCH].reshape(ROWS, COLUMNS))
    _compare_patch(reference, work, maps, np.empty(_MEASURES, np.float32))
    return maps
