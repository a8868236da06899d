"""Search all poses by branch and bound (Nayef 2012, chapter 2).

The example is a set of points with directions. Under the bounded-error model a point matches if a segment of
about its direction passes within a tolerance. A region of poses moves each point by a known amount at most,
which bounds the points that any pose in it can match; regions that cannot reach the quota are dropped and the
rest are split. A region's match list is the points that may still match, and its halves test only those. The
page's side of the list is replaced by a table of distances, so that a test is one look-up.

Places that are blank in the example are features too, and count against a region that surely has ink there.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Record, Records
from indexer.compiled import inlined, kernel, lowest_bit
from indexer.strokes.paths import ends_of

#: Directions of stroke are told apart in this many steps of a half turn.
DIRECTIONS = 8
#: Radians that a segment's direction may be off: always, and for a segment one pixel long.
DIRECTION_ERROR, SHORT_SEGMENT_ERROR = 0.13, 1.8
#: A point matches within this many pixels, plus this share of the posed example's radius.
ERROR_PIXELS, ERROR_SHARE = 0.3, 0.05
#: A region is not split further once it moves no point more than this: pixels, plus a share of the radius.
FINEST_PIXELS, FINEST_SHARE = 2.6, 0.16
#: Past this many pixels a radius counts only by this share: lines are no less exact in a large symbol.
LARGE_RADIUS, LARGE_SHARE = 30.0, 0.3
#: The share of the points that a pose may leave unmatched, and of the blank places that may be inked.
UNMATCHED, INKED = 0.17, 0.5
#: A smallest region is worth verifying if at its middle pose the points are this near on average: pixels, plus a
#: share of the radius. No point counts for more than three times that.
MEAN_PIXELS, MEAN_SHARE = 0.7, 0.04

#: A point of the example, from its centre: on a stroke of this direction in steps, or blank with this clearance.
FEATURE = np.dtype([(name, "f8") for name in ("u", "v", "radius", "direction", "clearance")])
#: The poses within `dx`, `dy`, `turn` and `growth` of a middle one. `scale` and `growth` are
#: logarithms; `size` and `grown` are what they stand for, and `cosine` and `sine` include the size.
REGION = np.dtype(
    [
        *(
            (name, "f8")
            for name in (
                "x",
                "y",
                "angle",
                "scale",
                "dx",
                "dy",
                "turn",
                "growth",
                "flip",
                "cosine",
                "sine",
                "size",
                "grown",
            )
        ),
        ("matchable", "u8"),
        ("lost", "i8"),
        ("cost", "f8"),
    ]
)

_STEP = math.pi / DIRECTIONS
#: Distances are kept as bytes: 8 times the square root, rounded down. This table gives them back.
_DISTANCES = (np.arange(256) / 8) ** 2
#: The table's metric may exceed the true distance by this factor, and looking up a pixel moves a point this far.
_METRIC, _ROUNDING = 1.05, 0.75


class Target(NamedTuple):
    """What is searched for."""

    points: Records  #: FEATURE, 64 at most
    blanks: Records  #: FEATURE
    radius: float  #: of the farthest point


def distance_table(segments: Records, width: int, height: int) -> Array:
    """Return (height, width, DIRECTIONS) codes of the distance to the nearest segment of about each direction."""
    ends = ends_of(segments)
    dx, dy = (ends[:, 1] - ends[:, 0]).T
    slack = _STEP / 2 + DIRECTION_ERROR + np.minimum(0.5, SHORT_SEGMENT_ERROR / np.maximum(np.hypot(dx, dy), 1))
    planes = []
    for direction in range(DIRECTIONS):
        alike = np.abs((np.arctan2(dy, dx) - direction * _STEP + math.pi / 2) % math.pi - math.pi / 2) <= slack
        paper = cv2.polylines(np.ones((height, width), np.uint8), list(ends[alike].astype(np.int32)), False, 0)
        distances = cv2.distanceTransform(paper, cv2.DIST_L2, cv2.DIST_MASK_3)
        planes.append(
            cv2.convertScaleAbs(cv2.sqrt(cv2.min(distances, 1e4, dst=distances), dst=distances), alpha=8, beta=-0.49)
        )
    return np.asarray(cv2.merge(planes))


@inlined
def tempered(radius: float) -> float:
    """Return the radius that tolerances are a share of."""
    return min(radius, LARGE_RADIUS + LARGE_SHARE * (radius - LARGE_RADIUS))


@inlined
def _derive(region: Record) -> None:
    region.size, region.grown = math.exp(region.scale), math.exp(region.growth)
    region.cosine, region.sine = region.size * math.cos(region.angle), region.size * math.sin(region.angle)


@inlined
def _place(feature: Record, region: Record, table: Array) -> tuple[int, int]:
    """Return the pixel under a feature at the middle pose. Off the page, the nearest on it is no farther from ink."""
    v = region.flip * feature.v
    x, y = (
        region.x + region.cosine * feature.u - region.sine * v,
        region.y + region.sine * feature.u + region.cosine * v,
    )
    return min(table.shape[0] - 1, max(0, int(y))), min(table.shape[1] - 1, max(0, int(x)))


@inlined
def _nearest_ink(blank: Record, region: Record, table: Array) -> int:
    row, column = _place(blank, region, table)
    nearest = 254
    for direction in range(DIRECTIONS):
        nearest = min(nearest, table[row, column, direction])
    return nearest


@inlined
def _may_match(target: Target, table: Array, region: Record) -> bool:
    """Say whether some pose of the region could reach the quota, and shorten its match list."""
    scale, grown = region.size, region.grown
    shift, spread = math.sqrt(region.dx**2 + region.dy**2), scale * (grown - 1 + grown * region.turn)
    usual = MEAN_PIXELS + MEAN_SHARE * tempered(target.radius * scale)
    turned = round(region.angle / _STEP) + 4 * DIRECTIONS
    error, spare = (
        ERROR_PIXELS + ERROR_SHARE * tempered(target.radius * scale * grown),
        int(UNMATCHED * len(target.points)),
    )
    waiting, region.cost = region.matchable, 0.0
    while waiting:
        number = lowest_bit(waiting)
        waiting &= waiting - np.uint64(1)
        point = target.points[number]
        row, column = _place(point, region, table)
        distance = _DISTANCES[table[row, column, int(turned + region.flip * point.direction) & (DIRECTIONS - 1)]]
        region.cost += min(distance, 3 * usual)
        if distance > _METRIC * (error + shift + spread * point.radius + _ROUNDING):
            region.matchable &= ~(np.uint64(1) << np.uint64(number))
            region.lost += 1
            if region.lost > spare:
                return False
    inked, region.cost = 0, (region.cost / usual + 3 * region.lost) / len(target.points)
    for blank in target.blanks:
        room = (blank.clearance * scale / grown - error - shift - spread * blank.radius - _ROUNDING) / _METRIC
        inked += room > 0 and _DISTANCES[_nearest_ink(blank, region, table) + 1] < room
    return inked <= INKED * len(target.blanks)


@inlined
def _halve(target: Target, first: Record, second: Record) -> bool:
    """Split two copies of a region along the dimension that moves points most, unless it is small enough."""
    radius = target.radius * first.size
    if math.sqrt(first.dx**2 + first.dy**2) + radius * (
        first.turn + first.growth
    ) <= FINEST_PIXELS + FINEST_SHARE * tempered(radius):
        return False
    widest = max(0.7 * first.dx, 0.7 * first.dy, radius * first.turn, radius * first.growth)
    if widest == 0.7 * first.dx:
        first.dx = second.dx = first.dx / 2
        first.x, second.x = first.x - first.dx, first.x + first.dx
    elif widest == 0.7 * first.dy:
        first.dy = second.dy = first.dy / 2
        first.y, second.y = first.y - first.dy, first.y + first.dy
    elif widest == radius * first.turn:
        first.turn = second.turn = first.turn / 2
        first.angle, second.angle = first.angle - first.turn, first.angle + first.turn
        _derive(first)
        _derive(second)
    else:
        first.growth = second.growth = first.growth / 2
        first.scale, second.scale = first.scale - first.growth, first.scale + first.growth
        _derive(first)
        _derive(second)
    return True


@kernel
def search_regions(target: Target, table: Array, roots: Array, worst: float) -> Array:
    """Return the smallest REGIONs within the roots that may hold a pose that reaches the quota.

    Their `cost` is the mean distance at the middle pose over the usual, plus the share of inked blanks.
    Those past `worst` are left out.
    """
    stack, found, count = np.empty(128, REGION), np.empty(1024, REGION), 0
    for root in roots:
        stack[0], depth = root, 0
        _derive(stack[0])
        while depth >= 0:
            if not _may_match(target, table, stack[depth]):
                depth -= 1
                continue
            stack[depth + 1] = stack[depth]
            if _halve(target, stack[depth], stack[depth + 1]):
                depth += 1
                continue
            for blank in target.blanks:
                inked = (
                    _DISTANCES[_nearest_ink(blank, stack[depth], table)] < blank.clearance * stack[depth].size / 2 - 1
                )
                stack[depth].cost += inked / len(target.blanks)
            if count == len(found):
                found = np.concatenate((found, found))
            found[count] = stack[depth]
            count, depth = count + (stack[depth].cost <= worst), depth - 1
    return found[:count]


def root_regions(
    target: Target, width: int, height: int, scales: tuple[float, float], turns: int, mirrored: bool
) -> Array:
    """Cover all poses with regions narrow enough in angle to keep each point in one direction.

    Only 1 / `turns` of the angles is covered, for an example that looks the same when turned by that.
    """
    bands = max(1, math.ceil(2 * math.log2(scales[1] / scales[0])))
    growth = math.log(scales[1] / scales[0]) / bands / 2
    grid = np.meshgrid(
        math.log(scales[0]) + growth * (1 + 2 * np.arange(bands)),
        _STEP * np.arange(2 * DIRECTIONS // turns),
        [1, -1][: 1 + mirrored],
    )
    roots = np.zeros(grid[0].size, REGION)
    roots["scale"], roots["angle"], roots["flip"] = (axis.ravel() for axis in grid)
    roots["x"] = roots["dx"] = width / 2
    roots["y"] = roots["dy"] = height / 2
    roots["turn"], roots["growth"], roots["matchable"] = _STEP / 2, growth, (1 << len(target.points)) - 1
    return roots
