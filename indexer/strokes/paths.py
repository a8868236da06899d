"""Paths: what one stroke of the pen drew, followed through junctions, as straight segments."""

import math

import numpy as np

from indexer.arrays import Array, Records
from indexer.compiled import inlined, kernel, leaf
from indexer.strokes.graph import NONE, Graph, edge_size, number_components, point_on

#: A segment strays from its pixels by at most this many pixels, or this many pens if that is more.
STRAY_PIXELS, STRAY_PENS = 1.3, 0.4

#: What happens at a vertex; several can hold.
BEND, JUNCTION, FREE_END, FIRST, CLOSED = 1, 2, 4, 8, 16

#: Paths follow one another in one array. Each begins at a FIRST vertex, and both its ends are BENDs;
#: a CLOSED one ends where it began. Straight segments run from BEND to BEND.
#: `edge` is the edge of the graph by which the path arrives.
VERTEX = np.dtype([("x", "f4"), ("y", "f4"), ("edge", "i4"), ("marks", "i4")])
SEGMENT = np.dtype([("x0", "f4"), ("y0", "f4"), ("x1", "f4"), ("y1", "f4"), ("component", "i4"), ("marks", "i4")])
#: Marks of a segment: which of its ends are free, and whether it is in a word of three letters or more.
FREE_START, FREE_FINISH, IN_WORD = 1, 2, 4


@inlined
def squared_distance(x: float, y: float, x0: float, y0: float, x1: float, y1: float) -> float:
    """Return the squared distance from a point to a segment."""
    dx, dy = x1 - x0, y1 - y0
    along = min(1.0, max(0.0, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy + 1e-9)))
    return (x0 + along * dx - x) ** 2 + (y0 + along * dy - y) ** 2


@inlined
def clip_to_range(
    start: float, change: float, least: float, most: float, span: tuple[float, float]
) -> tuple[float, float]:
    """Narrow a span of t to where start + t * change is from `least` to `most`. It may come out reversed, so empty."""
    if abs(change) < 1e-9:
        return span if least <= start <= most else (1.0, 0.0)
    one, other = (least - start) / change, (most - start) / change
    return max(span[0], min(one, other)), min(span[1], max(one, other))


@leaf
def _farthest(trail: Array, first: int, last: int) -> tuple[int, float]:
    """Return the point of trail[first:last] that is farthest from their chord, and its squared distance."""
    a, b = trail[first], trail[last]
    worst, where = 0.0, first
    for k in range(first + 1, last):
        distance = squared_distance(trail[k].x, trail[k].y, a.x, a.y, b.x, b.y)
        if distance > worst:
            worst, where = distance, k
    return where, worst


@inlined
def next_marked(vertices: Records, index: int, marks: int) -> int:
    """Return the first vertex after `index` that has one of the marks. A BEND always comes."""
    index += 1
    while not vertices[index].marks & marks:
        index += 1
    return index


@leaf
def _mark_bends(trail: Array, stray: float) -> None:
    """Douglas and Peucker's splitting, then a pass that takes back the splits made in mid-line."""
    last = len(trail) - 1
    trail[0].marks |= BEND
    trail[last].marks |= BEND
    first = 0
    while first < last:
        following = next_marked(trail, first, BEND)
        where, worst = _farthest(trail, first, following)
        if worst > stray * stray:
            trail[where].marks |= BEND
        else:
            first = following
    first, middle = 0, next_marked(trail, 0, BEND)
    while middle < last:
        following = next_marked(trail, middle, BEND)
        if _farthest(trail, first, following)[1] <= stray * stray:
            trail[middle].marks &= ~BEND
        else:
            first = middle
        middle = following


@leaf
def _follow(graph: Graph, half: int, done: Array, trail: Array) -> int:
    """Copy the pixels of the path that starts with `half` into `trail`, and return their number."""
    size = 0
    while half != NONE and not done[half // 2]:
        done[half // 2] = True
        count = edge_size(graph, half)
        for k in range(1 if size else 0, count):
            point = trail[size]
            point.x, point.y = point_on(graph, half, k)
            point.edge, point.marks = half // 2, 0
            if k == 0 or k == count - 1:
                degree = graph.degree[graph.origin[half ^ 1 if k else half]]
                point.marks = FREE_END if degree == 1 else JUNCTION if degree > 2 else 0
            size += 1
        half = graph.across[half ^ 1]
    return size


@kernel
def _start_at_corner(trail: Array, size: int) -> Array:
    """Return a ring, rolled to start at its point farthest from the present start: a corner, if it has any."""
    corner, farthest = 0, 0.0
    for k in range(size):
        distance = math.hypot(trail[k].x - trail[0].x, trail[k].y - trail[0].y)
        if distance > farthest:
            corner, farthest = k, distance
    for k in range(corner):
        trail[size + k] = trail[k + 1]
    return trail[corner : corner + size]


@kernel
def trace_paths(graph: Graph, pen: float) -> Array:
    """Return the VERTEX array of all paths."""
    done = np.zeros(len(graph.component), np.bool_)
    scratch, vertices = np.empty(2 * len(graph.points), VERTEX), np.empty(len(graph.points), VERTEX)
    count = 0
    for rings in (False, True):
        for half in range(len(graph.origin)):
            if done[half // 2] or not (rings or graph.across[half] == NONE):
                continue
            size = _follow(graph, half, done, scratch)
            trail = _start_at_corner(scratch, size) if rings else scratch[:size]
            _mark_bends(trail, max(STRAY_PIXELS, STRAY_PENS * pen))
            trail[0].marks |= FIRST | (CLOSED if rings else 0)
            for point in trail:
                if point.marks:
                    vertices[count] = point
                    count += 1
    return vertices[:count].copy()


def _between(vertices: Records, component_of_edge: Array) -> Array:
    joined = np.flatnonzero(vertices["marks"][1:] & FIRST == 0)
    start, finish = vertices[joined], vertices[joined + 1]
    segments = np.empty(len(joined), SEGMENT)
    segments["x0"], segments["y0"], segments["x1"], segments["y1"] = start["x"], start["y"], finish["x"], finish["y"]
    segments["component"] = component_of_edge[finish["edge"]]
    segments["marks"] = (start["marks"] & FREE_END != 0) * FREE_START + (finish["marks"] & FREE_END != 0) * FREE_FINISH
    return segments


def ends_of(segments: Records) -> Array:
    """Return SEGMENTs as (n, 2, 2): each one's two points."""
    return np.column_stack([segments[name] for name in ("x0", "y0", "x1", "y1")]).reshape(-1, 2, 2)


def segments_of(graph: Graph, vertices: Records) -> Array:
    """Return the SEGMENT array of the paths."""
    return _between(vertices[vertices["marks"] & BEND != 0], graph.component)


def short_segments(graph: Graph, vertices: Records, longest: float) -> Array:
    """Return the SEGMENTs that are left when the long lines are taken away, with the components that they then form."""
    bends = np.flatnonzero(vertices["marks"] & BEND)
    long = (np.hypot(np.diff(vertices["x"][bends]), np.diff(vertices["y"][bends])) > longest) & (
        vertices["marks"][bends[1:]] & FIRST == 0
    )
    kept = np.ones(len(graph.component), bool)
    kept[vertices["edge"][1:][np.repeat(long, np.diff(bends))]] = False
    segments = _between(vertices, number_components(graph.origin, kept))
    return segments[segments["component"] != NONE]
