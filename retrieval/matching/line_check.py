"""Sort the page's long lines near a placement: the symbol's own, or foreign ones that merely cross or reach it."""

import math

from indexer.arrays import Array, Record
from indexer.compiled import inlined, leaf
from indexer.strokes.paths import clip_to_range, squared_distance
from indexer.strokes.sheet import Sheet
from retrieval.matching.placement import Placement, look_up
from retrieval.query.model import Model

#: A foreign line has at least this share of the symbol's size outside its band. A shorter one may be a twin's stem.
FOREIGN_LENGTH = 0.6
#: A line is the symbol's own if it runs along its ink for this share of its size and this many pens.
OWN_SHARE, OWN_PENS = 0.2, 3.0
#: Pens. A wider line is a wall, and a symbol's side may well lie along it.
WALL_PENS = 2.2
#: Pixels beyond a line's half-width that its ragged edge and crooked course may reach.
LINE_FRINGE = 1.8

_SAMPLES = 24


@inlined
def foreign_line_at(foreign: Array, x: float, y: float) -> int:
    """Return the first of the FOREIGN lines whose ink a point may be, or -1."""
    for index in range(len(foreign)):
        line = foreign[index]
        if squared_distance(x, y, line.x0, line.y0, line.x1, line.y1) <= line.reach:
            return index
    return -1


@leaf
def _course(model: Model, placed: Placement, line: Record) -> tuple[float, float, float, float]:
    """Return a line's length on the example's ink, elsewhere in its hull, in its band, and where a wire may run."""
    left, top, right, bottom = placed.window
    dx, dy = line.x1 - line.x0, line.y1 - line.y0
    low, high = clip_to_range(line.y0, dy, top, bottom, clip_to_range(line.x0, dx, left, right, (0.0, 1.0)))
    own = inside = beyond = wired = 0.0
    stride = math.sqrt(dx * dx + dy * dy) * (high - low) / _SAMPLES
    for k in range(_SAMPLES if low < high else 0):
        t = low + (high - low) * (k + 0.5) / _SAMPLES
        distance, outside, _ = look_up(model, placed, line.x0 + t * dx, line.y0 + t * dy)
        if abs(outside) > placed.band:
            continue
        if outside < 0:
            wired += stride
        elif distance <= placed.tolerance:
            own += stride
        elif outside == 0:
            inside += stride
        else:
            beyond += stride
    return own, inside, beyond, wired


@leaf
def check_lines(model: Model, sheet: Sheet, placed: Placement, foreign: Array, found: Record) -> int:
    """List the foreign lines and return their number. Note `overrun` and `stubs`."""
    left, top, right, bottom = placed.window
    count = 0
    for line in sheet.lines:
        beside = (max(line.x0, line.x1) < left) | (min(line.x0, line.x1) > right)
        if beside | (max(line.y0, line.y1) < top) | (min(line.y0, line.y1) > bottom):
            continue
        start, finish = look_up(model, placed, line.x0, line.y0), look_up(model, placed, line.x1, line.y1)
        ends_away = (abs(start[1]) > placed.band) + (abs(finish[1]) > placed.band)
        if ends_away == 0:
            continue
        own, inside, beyond, wired = _course(model, placed, line)
        away = math.hypot(line.x1 - line.x0, line.y1 - line.y0) - own - inside - beyond
        wall = line.width > WALL_PENS * sheet.pen
        if own > max(OWN_SHARE * placed.size, OWN_PENS * sheet.pen, 1.5 * inside) and not wall:
            found.overrun += (beyond > wired) * ends_away * own / (model.perimeter * placed.scale)
        elif inside + beyond + wired > 0 and away > FOREIGN_LENGTH * placed.size and count < len(foreign):
            entry = foreign[count]
            entry.x0, entry.y0, entry.x1, entry.y1 = line.x0, line.y0, line.x1, line.y1
            entry.reach, entry.through = (line.width / 2 + LINE_FRINGE) ** 2, ends_away == 2
            count += 1
            found.stubs += min(start[0], finish[0]) < 2 * placed.tolerance and wired < inside + beyond
    return count
