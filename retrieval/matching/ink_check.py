"""The other way of the comparison: weigh the page's ink in and round the symbol that the example does not explain."""

import math

import numpy as np

from indexer.arrays import Array, Record
from indexer.compiled import inlined, leaf, lowest_bit
from indexer.strokes.sheet import LABEL, LETTERING, WALL, Sheet, is_ink, tile_number
from retrieval.matching.evidence import GRID, Bench
from retrieval.matching.line_check import foreign_line_at
from retrieval.matching.placement import Placement, look_up
from retrieval.matching.pose import place
from retrieval.query.model import TEXT, Model

#: Ink is explained within this many pixels of the example's, plus this many times the error in width.
SLACK_PIXELS, SLACK_ROUGHNESS = 0.5, 1.5
#: Pixels past that. Unexplained ink so near touches the symbol's; with under one, that would depend on the pixel grid.
TOUCHING = 1.05
#: A blob is a simple stroke if its ink would make a line no longer than this many times its diagonal.
SIMPLE_STROKE = 1.3
#: A blob is wholly lettering once this share of it lies on tiles that are.
LETTERED_SHARE = 2 / 3
#: Pixels of stroke, for each pixel of the page's wear, that a speck or a ragged edge adds to any blob.
SPECK = 3.0

#: Marks of a cell: it has unexplained ink, which touches the symbol's, or reaches the band's far side.
_INKED, _TOUCHES, _LEAVES = 1, 2, 4


@inlined
def _add_blob(
    inside: float, outside: float, lettered: float, marks: int, diagonal: float, speck: float, found: Record
) -> None:
    text = min(1.0, lettered / LETTERED_SHARE / (inside + outside + 1e-9))
    found.text_inside += inside * text
    counted = (1 - text) * max(0.0, 1 - speck / (inside + outside + 1e-9))
    inside, outside = inside * counted, outside * counted
    if not marks & _TOUCHES:
        found.loose_inside += inside
        found.loose_outside += outside
        return
    found.joined_inside += inside
    found.joined_outside += 0.0 if marks & _LEAVES else outside
    if inside + outside < SIMPLE_STROKE * diagonal:
        found.plain += inside + outside
    else:
        found.busy += inside + outside


@leaf
def _weigh_blobs(bench: Bench, count: int, cell_size: float, speck: float, found: Record) -> None:
    """Group the inked cells into connected blobs, and clear them."""
    cells, stack = bench.cells, bench.stack
    for first in bench.inked[:count]:
        if not cells[first].marks:
            continue
        inside = outside = lettered = 0.0
        stack[0], size, marks = first, 1, cells[first].marks
        cells[first].marks = 0
        left, top, right, bottom = GRID, GRID, 0, 0
        while size:
            size -= 1
            cell, (row, column) = cells[stack[size]], divmod(stack[size], GRID)
            left, top, right, bottom = min(left, column), min(top, row), max(right, column), max(bottom, row)
            inside, outside, lettered = inside + cell.inside, outside + cell.outside, lettered + cell.lettered
            cell.inside = cell.outside = cell.lettered = 0.0
            for beside in range(row - 1, row + 2):
                for neighbour in range(beside * GRID + column - 1, beside * GRID + column + 2):
                    if cells[neighbour].marks:
                        marks |= cells[neighbour].marks
                        cells[neighbour].marks, stack[size] = 0, neighbour
                        size += 1
        _add_blob(
            inside, outside, lettered, marks, cell_size * math.hypot(right - left + 1, bottom - top + 1), speck, found
        )


@inlined
def _is_solid(sheet: Sheet, x: float, y: float) -> bool:
    step = 0.6 * sheet.pen + 0.7
    return (
        is_ink(sheet, x - step, y - step)
        and is_ink(sheet, x + step, y + step)
        and is_ink(sheet, x - step, y + step)
        and is_ink(sheet, x + step, y - step)
    )


@inlined
def _is_accounted_for(foreign: Array, kind: int, x: float, y: float, inside: float, found: Record) -> bool:
    """Say whether a pixel is a foreign line's or a wall's. If so, note its weight inside the hull."""
    line = foreign_line_at(foreign, x, y)
    if line >= 0:
        found.crossing += inside * foreign[line].through
        found.entering += inside * (not foreign[line].through)
    elif kind & WALL:
        found.wall_inside += inside
    return line >= 0 or kind & WALL != 0


@leaf
def _gather_cells(
    model: Model, sheet: Sheet, placed: Placement, slack: float, foreign: Array, bench: Bench, found: Record
) -> tuple[int, int]:
    """Put the unexplained pixels on the grid. Return the cells used, and the binary logarithm of their side."""
    left, top, right, bottom = placed.window
    first_column, first_row, shift, count = max(0, int(left)) >> 3, max(0, int(top)) >> 3, 0, 0
    while int(max(right - left, bottom - top)) + 18 >> shift > GRID - 3:
        shift += 1
    weight = 1 / (max(placed.pen, sheet.pen) * placed.size)
    for row in range(first_row, (min(sheet.height - 1, int(bottom)) >> 3) + 1):
        for column in range(first_column, (min(sheet.width - 1, int(right)) >> 3) + 1):
            tile = tile_number(sheet, column, row)
            pixels, kind = sheet.tiles[tile], sheet.kinds[tile]
            while pixels:
                bit = lowest_bit(pixels)
                pixels &= pixels - np.uint64(1)
                x, y = 8 * column + (bit & 7), 8 * row + (bit >> 3)
                distance, outside, edge = look_up(model, placed, x + 0.5, y + 0.5)
                excess = distance - slack - bench.gauges[edge].shift
                if excess <= 0 or abs(outside) > placed.band:
                    continue
                amount = (
                    weight * min(1.0, 0.3 + excess / slack) * (outside >= 0)
                )  # where a wire may run it only links blobs
                if _is_accounted_for(foreign, kind, x + 0.5, y + 0.5, amount * (outside == 0), found):
                    continue
                solid = amount > 0.5 * weight and not kind & LETTERING and _is_solid(sheet, x + 0.5, y + 0.5)
                lettered = not solid and (kind & (LETTERING | LABEL) != 0 or model.edges[edge].role == TEXT)
                found.filled += solid
                bench.inked[count] = (1 + (y - 8 * first_row >> shift)) * GRID + 1 + (x - 8 * first_column >> shift)
                cell = bench.cells[bench.inked[count]]
                count += cell.marks == 0
                cell.marks |= (
                    _INKED | _TOUCHES * (excess < TOUCHING) | _LEAVES * ((placed.band - outside) * placed.scale < 1.2)
                )
                amount *= 1.5 - outside / placed.band if outside > 0 else 1.0
                cell.inside += amount * (outside == 0)
                cell.outside += amount * (outside > 0)
                cell.lettered += amount * lettered
    found.filled *= weight
    return count, shift


@leaf
def check_ink(
    model: Model, sheet: Sheet, placed: Placement, rough: float, foreign: Array, bench: Bench, found: Record
) -> None:
    """Note the faults of unexplained ink, and of solid areas that the page leaves hollow."""
    count, shift = _gather_cells(model, sheet, placed, SLACK_PIXELS + SLACK_ROUGHNESS * rough, foreign, bench, found)
    _weigh_blobs(bench, count, (1 << shift) / placed.size, SPECK * min(sheet.wear, 0.35) / placed.size, found)
    unexplained = found.joined_inside + found.loose_inside + found.text_inside + found.crossing + found.entering
    found.crowded = unexplained * 2 * model.size / model.perimeter
    # The first stroke of a twin's mark says more than the tenth of a label.
    found.plain, found.busy, found.filled = math.sqrt(found.plain), math.sqrt(found.busy), math.sqrt(found.filled)
    found.joined_inside, found.joined_outside = math.sqrt(found.joined_inside), math.sqrt(found.joined_outside)
    found.loose_inside, found.loose_outside = math.sqrt(found.loose_inside), math.sqrt(found.loose_outside)
    if model.lettered:
        found.text_inside, found.other_text = 0.0, found.text_inside
    blank = 0
    for k in range(len(model.fills)):
        x, y = place(placed.pose, model.fills[k, 0], model.fills[k, 1])
        blank += not is_ink(sheet, x, y)
    found.hollow = math.sqrt(blank / (len(model.fills) + 4) * model.fill_area) / model.size
