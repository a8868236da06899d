"""Long straight lines, such as wires, grids and leaders, each in one piece whatever it crosses."""

import math

import numpy as np

from indexer.arrays import Array, Record, Records
from indexer.compiled import inlined, kernel, leaf

#: Pens. A shorter segment is not a line that could cross a symbol.
SHORTEST_LINE = 10
WIDTH_SAMPLES = 7
#: Wear is told from the widths at two places of a line. Even on a plot those differ where the edge of a skew line
#: steps to the next row of pixels. So they are as far apart as the line takes to drift by STRIDE_DRIFT pixels,
#: but SHORTEST_STRIDE at least.
STRIDE_DRIFT, SHORTEST_STRIDE = 0.05, 3.0
#: A line that is off the axes by more than this slope steps all along. Its width is compared with its median instead,
#: from which it differs by this many pixels even on a plot.
SLANT, SLANT_UNEVENNESS = 0.07, 0.34
#: Pixels. A line is followed past its segment's end across this much paper, and counts as seen again after
#: this many in a row where a stroke of its own width lies on its course.
LONGEST_GAP, SEEN_AGAIN = 2, 5
#: Widths. A line that runs into solid ink for longer has ended, whatever comes out on the other side.
LONGEST_BURIAL = 4
#: Pixels. Lines whose ends are this close are one.
SAME_END = 6.0

LINE = np.dtype([("x0", "f4"), ("y0", "f4"), ("x1", "f4"), ("y1", "f4"), ("width", "f4")])


@leaf
def _stroke_across(ink: Array, x: float, y: float, nx: float, ny: float, limit: int) -> tuple[int, float]:
    """Return the width of the ink at or beside a point along a normal, and the offset of its middle."""
    width = last = 0
    for offset in range(-limit, limit + 1):
        column, row = int(x + offset * nx), int(y + offset * ny)
        if 0 <= column < ink.shape[1] and 0 <= row < ink.shape[0] and ink[row, column]:
            width, last = width + 1, offset
        elif offset > 1 or (width and offset > 0):
            break
        elif offset < 0:
            width = 0
    return width, last - (width - 1) / 2


@leaf
def _follow(ink: Array, start: tuple[float, float], end: tuple[float, float], width: float) -> tuple[float, float]:
    """Return where a line really ends. Thinning bends it at a shallow crossing, which ends its segment."""
    (x, y), gap, plain, buried = end, 0, 0, 0
    while gap <= LONGEST_GAP and buried <= LONGEST_BURIAL * width:
        length = math.hypot(x - start[0], y - start[1])
        dx, dy = (x - start[0]) / length, (y - start[1]) / length
        x, y = x + dx, y + dy
        found, offset = _stroke_across(ink, x, y, -dy, dx, int(width) + 3)
        gap, buried = 0 if found else gap + 1, buried + 1 if found > 2 * width + 2 else 0
        plain = plain + 1 if found and abs(found - width) <= 1 and abs(offset) <= 1.5 else 0
        if plain:
            x, y = x - 0.1 * offset * dy, y + 0.1 * offset * dx  # too gently to follow a curve
        if plain >= SEEN_AGAIN:
            end = x, y
    return end


@inlined
def _is_same(one: Record, other: Record) -> bool:
    alike = abs(one.x0 - other.x0) + abs(one.y0 - other.y0) + abs(one.x1 - other.x1) + abs(one.y1 - other.y1)
    turned = abs(one.x0 - other.x1) + abs(one.y0 - other.y1) + abs(one.x1 - other.x0) + abs(one.y1 - other.y0)
    return bool(min(alike, turned) <= 2 * SAME_END)


@kernel
def find_lines(segments: Records, components: Records, ink: Array, pen: float) -> tuple[Array, float]:
    """Return the LINEs, and the page's wear: how much their width varies from place to place, in pixels."""
    lines, widths = np.empty(len(segments), LINE), np.empty(WIDTH_SAMPLES)
    lengthened = np.empty(len(segments), np.int64)
    count = longer = measured = 0
    limit, unevenness = int(4 * pen) + 4, 0.0
    further = np.empty(WIDTH_SAMPLES)
    for segment in segments:
        start, end = (np.float64(segment.x0), np.float64(segment.y0)), (np.float64(segment.x1), np.float64(segment.y1))
        dx, dy = end[0] - start[0], end[1] - start[1]
        length = math.hypot(dx, dy)
        if length < SHORTEST_LINE * pen or components[segment.component].letters:
            continue
        slope = min(abs(dx), abs(dy)) / length
        stride = max(SHORTEST_STRIDE, min(STRIDE_DRIFT / (slope + 1e-9), length / (WIDTH_SAMPLES + 3)))
        for k in range(WIDTH_SAMPLES):
            share = (k + 2) / (WIDTH_SAMPLES + 3)
            x, y, nx, ny = start[0] + dx * share, start[1] + dy * share, -dy / length, dx / length
            widths[k] = _stroke_across(ink, x, y, nx, ny, limit)[0]
            further[k] = _stroke_across(ink, x + stride * ny, y - stride * nx, nx, ny, limit)[0]
        usual = np.sort(widths)[WIDTH_SAMPLES // 2]
        if usual >= limit:  # the outline of a solid area
            continue
        for k in range(WIDTH_SAMPLES):
            other, on_a_plot = (usual, SLANT_UNEVENNESS) if slope > SLANT else (further[k], 2 * stride * slope)
            if max(widths[k], other) <= usual + 2:  # wider is a junction
                unevenness += min(2.0, abs(widths[k] - other)) - on_a_plot
        line, measured, known = lines[count], measured + 1, False
        (line.x0, line.y0), (line.x1, line.y1), line.width = (
            _follow(ink, end, start, usual),
            _follow(ink, start, end, usual),
            usual,
        )
        if math.hypot(line.x1 - line.x0, line.y1 - line.y0) > length + SHORTEST_LINE * pen:  # so was its other piece
            for earlier in lengthened[:longer]:
                known |= _is_same(lines[earlier], line)
            lengthened[longer] = count
            longer += not known
        count += not known
    return lines[:count].copy(), max(0.0, unevenness) / ((measured + 1) * WIDTH_SAMPLES)
