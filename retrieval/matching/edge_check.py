"""One way of the comparison: look for each of the example's edge points on the page.

The two sides of a stroke are judged together. If both moved the same way the stroke is merely displaced, as
between draughtsmen; if they moved apart or together, ink was added or is missing, as between twins.
"""

import math

import numpy as np

from indexer.arrays import Array, Record
from indexer.compiled import inlined, leading_zeros, leaf, lowest_bit
from indexer.strokes.sheet import LABEL, LETTERING, WALL, Sheet, is_ink, kind_at, pixel_run
from retrieval.matching.evidence import Bench
from retrieval.matching.fitting import edge_offset
from retrieval.matching.line_check import foreign_line_at
from retrieval.matching.placement import Placement
from retrieval.matching.pose import place, place_normal
from retrieval.query.model import BODY, LEAD, OPEN_CLEARANCE, TEXT, WIRE, Model

#: An edge is looked for this far: pixels, or a share of the symbol's size if that is more.
REACH_PIXELS, REACH_SHARE = 2.5, 0.07
#: Pixels. Less than this is the rounding of an edge to the pixel grid.
ROUNDING = 0.6
#: Pixels. A narrower gap closes up on a page.
NARROWEST_GAP = 1.5
#: A stroke is too thin or thick past this many pixels a side, plus this many times the mean over the symbol.
SLACK_PIXELS, SLACK_ROUGHNESS = 0.4, 1.5
#: Stretches of edge over which a fault is averaged: shares of the size, and pixels at least.
SHORT_STRETCH, LONG_STRETCH = (0.12, 4.0), (0.4, 10.0)

#: Offsets that are no distance: no edge in reach (negated if on paper), and covered by ink that is excused.
_LOST, COVERED = 1e3, 2e3
#: Pixels. How far the nearest ink or paper is looked for in every direction.
_AROUND = 4


@inlined
def _distance_to(sheet: Sheet, ink: bool, x: float, y: float, limit: float) -> float:
    """Return the distance to the nearest ink or paper, if that is close by, or else the limit.

    At a corner the search along the normal can miss an edge that is right beside it.
    """
    column, best = math.floor(x), limit * limit
    bit = column - ((column - _AROUND) & ~7)
    for step in range(2 * _AROUND + 1):
        row = math.floor(y) + (step + 1) // 2 * (1 - 2 * (step & 1))  # outwards, above and below in turn
        if ((step + 1) // 2 - 1) ** 2 >= best:
            break
        run = pixel_run(sheet, column - _AROUND, row, False, 2) ^ np.uint64(0 if ink else 0xFFFF)
        right, left = lowest_bit(run >> np.uint64(bit)), leading_zeros(run << np.uint64(64 - bit))
        if min(right, left + 1) <= _AROUND:
            best = min(
                best, max(0.0, min(column + right - x, x - column + left)) ** 2 + max(0.0, row - y, y - row - 1) ** 2
            )
    return math.sqrt(best)


@leaf
def _gauge(
    model: Model, sheet: Sheet, placed: Placement, reach: float, foreign: Array, gauges: Array, found: Record
) -> None:
    """Fill in each point's `offset` and `nearest`, and count those that are blind, walled or on text."""
    pose = placed.pose
    for index, edge in enumerate(model.edges):
        x, y = place(pose, edge.u, edge.v)
        nx, ny = place_normal(pose, edge.nu, edge.nv)
        x, y = x + pose.swell * nx, y + pose.swell * ny
        offset = min(_LOST, max(-_LOST, edge_offset(sheet, x, y, nx, ny, reach)))
        nearest = abs(offset)
        if edge.role == BODY or edge.role == LEAD:
            kind = kind_at(sheet, x - nx, y - ny)
            found.on_text += 1.0 if kind & LETTERING else 0.5 * (kind & LABEL != 0)
            if nearest > ROUNDING and is_ink(sheet, x - nx / 2, y - ny / 2) and is_ink(sheet, x + nx / 2, y + ny / 2):
                blind = edge.clearance * placed.scale < 2 * pose.swell + NARROWEST_GAP
                walled = not blind and kind & WALL != 0 and nearest > placed.tolerance
                found.blind += blind
                found.walled += walled
                lettered = kind_at(sheet, x + nx, y + ny) & (LABEL | LETTERING) != 0
                offset = (
                    COVERED if blind or walled or lettered or foreign_line_at(foreign, x + nx, y + ny) >= 0 else nearest
                )
                found.covered += offset == COVERED and not walled
            if nearest > ROUNDING and offset != COVERED:
                nearest = _distance_to(sheet, not is_ink(sheet, x, y), x, y, nearest)
        gauges[index].offset, gauges[index].nearest = offset, nearest


@inlined
def _width_and_shift(one: Record, other: Record) -> tuple[float, float]:
    """Return how much ink a stroke has gained on each side, and how far it moved towards side `one`."""
    if abs(one.offset) < _LOST and abs(other.offset) < _LOST:
        width, shift, nearest = (
            (one.offset + other.offset) / 2,
            (one.offset - other.offset) / 2,
            max(one.nearest, other.nearest),
        )
    else:
        width, shift, nearest = one.offset * (one.offset != COVERED), 0.0, one.nearest
    return math.copysign(max(ROUNDING / 2, min(abs(width), nearest)), width) if abs(width) > ROUNDING else width, shift


@inlined
def _ramp(value: float, start: float, span: float) -> float:
    return min(1.0, max(0.0, (value - start) / span))


@inlined
def _share(series: Array, sign: float, start: float, span: float) -> float:
    """Return the mean fault, which rises from 0 to 1 as `sign` times a value goes `span` past `start`."""
    total = 0.0
    for k in range(len(series)):
        total += _ramp(sign * series[k], start, span)
    return total / max(1, len(series))


@inlined
def _worst(series: Array, sign: float, start: float, span: float, length: int) -> float:
    """Return the same over the worst `length` points in a row."""
    total = worst = 0.0
    for k in range(len(series)):
        total += _ramp(sign * series[k], start, span) - (
            _ramp(sign * series[k - length], start, span) if k >= length else 0.0
        )
        worst = max(worst, total)
    return worst / length


@leaf
def check_edges(
    model: Model, sheet: Sheet, placed: Placement, foreign: Array, bench: Bench, found: Record
) -> tuple[float, float]:
    """Note the faults of the edges. Return their mean distance from the page's, and the mean error in width."""
    reach = max(REACH_PIXELS, REACH_SHARE * placed.size)
    _gauge(model, sheet, placed, reach, foreign, bench.gauges, found)
    widths, inward, shifts, lead_widths = bench.series[0], bench.series[1], bench.series[2], bench.series[3]
    body = leads = wires = texts = seen = 0
    misfit = rough = 0.0
    for index, edge in enumerate(model.edges):
        gauge = bench.gauges[index]
        width, shift = _width_and_shift(gauge, bench.gauges[edge.opposite])
        gauge.shift = max(0.0, shift)
        if edge.role == BODY:
            widths[body], shifts[body] = width, abs(shift)
            inward[body] = width * (edge.clearance < 0.9 * OPEN_CLEARANCE * model.size)
            body += 1
            if abs(gauge.offset) < _LOST:
                misfit, rough, seen = (
                    misfit + min(abs(gauge.offset), 2 * placed.tolerance),
                    rough + min(abs(width), placed.tolerance),
                    seen + 1,
                )
        elif edge.role == LEAD:
            lead_widths[leads] = width
            leads += 1
        elif edge.role == WIRE:
            found.wire_missing += gauge.offset == -_LOST
            wires += 1
        elif edge.role == TEXT:
            found.text_missing += _ramp(abs(gauge.offset), 0.7 * placed.tolerance, placed.tolerance)
            texts += 1
    misfit, rough, spacing = misfit / max(seen, 1), rough / max(seen, 1), model.perimeter * placed.scale / body
    short = max(3, round(max(SHORT_STRETCH[0] * placed.size, SHORT_STRETCH[1]) / spacing))
    long = max(6, round(max(LONG_STRETCH[0] * placed.size, LONG_STRETCH[1]) / spacing))
    own, lead, slack = widths[:body], lead_widths[:leads], SLACK_PIXELS + SLACK_ROUGHNESS * rough
    found.thin, found.thin_piece = _share(own, -1.0, slack, slack), _worst(own, -1.0, slack, slack, short)
    found.thick = reach * _worst(own, 1.0, ROUNDING / 2, reach, long) / (0.15 + rough)
    found.plugged = reach * _worst(inward[:body], 1.0, ROUNDING / 2, reach, long) / (0.15 + rough)
    found.bent = reach * _worst(shifts[:body], 1.0, ROUNDING, reach, long)
    found.buried = _share(own, 1.0, _LOST / 2, _LOST / 2)
    found.lead_missing, found.lead_thick = _share(lead, -1.0, _LOST / 2, _LOST / 2), _share(lead, 1.0, slack, slack)
    found.lead_thin = max(0.0, _share(lead, -1.0, slack, slack) - found.lead_missing)
    # A scan may lose a hairline altogether. A gap in leads that are otherwise there is more likely a twin's bubble.
    found.lead_gap = reach * _worst(lead, -1.0, ROUNDING / 2, reach, short) * max(0.0, 1 - 2.5 * found.lead_missing)
    found.rewired = found.lead_missing * min(1.0, found.stubs)
    found.walled, found.blind, found.on_text = found.walled / body, found.blind / body, found.on_text / (body + leads)
    found.covered /= body + leads
    found.wire_missing, found.text_missing = found.wire_missing / max(wires, 1), found.text_missing / max(texts, 1)
    return misfit, rough
