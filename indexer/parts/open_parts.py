"""Open parts: two key points (corners, junctions, line ends) that a stroke or a bend holds together."""

import math

import numpy as np

from indexer.arrays import Array, Record, Records
from indexer.compiled import inlined, kernel, leaf
from indexer.parts.frames import CHORD, FORK, PIECE, SPAN, add_frame
from indexer.strokes.graph import Graph, edge_size, point_on
from indexer.strokes.paths import BEND, CLOSED, FIRST, JUNCTION, next_marked

#: Radians. A path that turns by less at a vertex is a curve there, not a corner.
CORNER_TURN = 0.55
#: The two arms of a chord or fork differ in length by at most this factor; a wire dwarfs a symbol's stroke.
ARM_RATIO = 4.0
#: In an example, any key point pairs with this many of the next: a page may show just those two.
EXAMPLE_REACH = 4

_KEY = np.dtype([("x", "f8"), ("y", "f8"), ("corner", "i8")])


@inlined
def _distance(one: Record, other: Record) -> float:
    return math.hypot(one.x - other.x, one.y - other.y)


@inlined
def _turn(before: Record, at: Record, after: Record) -> float:
    ax, ay, bx, by = at.x - before.x, at.y - before.y, after.x - at.x, after.y - at.y
    return abs(math.atan2(ax * by - ay * bx, ax * bx + ay * by))


@leaf
def _key_points(path: Array, pen: float, keys: Array) -> int:
    """List a path's corners and junctions. Those a pen or so apart, as at a rounded corner, become one."""
    count, last, bend_before = 0, len(path) - 1, 0
    for index in range(last if path[0].marks & CLOSED else last + 1):
        vertex = path[index]
        corner = index == 0 or index == last
        if not corner and vertex.marks & BEND:
            corner = _turn(path[bend_before], vertex, path[next_marked(path, index, BEND)]) > CORNER_TURN
            bend_before = index
        if not (corner or vertex.marks & JUNCTION):
            continue
        if count and _distance(keys[count - 1], vertex) <= pen + 1.5:
            key = keys[count - 1]
            key.x, key.y, key.corner = (key.x + vertex.x) / 2, (key.y + vertex.y) / 2, key.corner | corner
        else:
            key = keys[count]
            key.x, key.y, key.corner = vertex.x, vertex.y, corner
            count += 1
    return count


@inlined
def _add_pair(frames: Array, count: int, a: Record, b: Record, component: int, kind: int) -> int:
    return add_frame(
        frames, count, ((a.x + b.x) / 2, (a.y + b.y) / 2), ((b.x - a.x) / 2, (b.y - a.y) / 2), component, kind
    )


@inlined
def _balanced(one: float, other: float) -> bool:
    return max(one, other) <= ARM_RATIO * min(one, other)


@leaf
def _path_parts(keys: Array, closed: bool, component: int, reach: int, frames: Array, count: int) -> int:
    size = len(keys)
    for first in range(size):
        start, corners, elbow = keys[first], 0, first
        for ahead in range(1, size if closed else size - first):
            index = (first + ahead) % size
            key = keys[index]
            corners += key.corner
            cornered = start.corner and key.corner
            if cornered and corners == 1:
                count, elbow = _add_pair(frames, count, start, key, component, SPAN), index
            elif cornered and corners == 2 and _balanced(_distance(start, keys[elbow]), _distance(keys[elbow], key)):
                count = _add_pair(frames, count, start, key, component, CHORD)
            elif ahead <= reach:
                count = _add_pair(frames, count, start, key, component, PIECE)
            if ahead >= reach and (corners >= 2 or not start.corner):
                break
    return count


@leaf
def _forks(graph: Graph, components: Records, for_example: bool, frames: Array, count: int) -> int:
    """Pair the free tips of strokes that leave one junction, such as the barbs of an arrow."""
    for half in range(len(graph.origin)):
        component = graph.component[half // 2]
        if graph.degree[graph.origin[half ^ 1]] > 1 or (components[component].letters and not for_example):
            continue
        other = graph.beside[half]
        while other != half:
            free = other > half and graph.degree[graph.origin[other ^ 1]] == 1
            if free and graph.across[half] != other and _balanced(edge_size(graph, half), edge_size(graph, other)):
                (x0, y0), (x1, y1) = point_on(graph, half ^ 1, 0), point_on(graph, other ^ 1, 0)
                centre, vector = ((x0 + x1) / 2, (y0 + y1) / 2), ((x1 - x0) / 2, (y1 - y0) / 2)
                count = add_frame(frames, count, centre, vector, component, FORK)
            other = graph.beside[other]
    return count


@kernel
def find_open_parts(
    graph: Graph, vertices: Records, components: Records, pen: float, for_example: bool, frames: Array
) -> int:
    """Fill `frames` and return how many there are. On a page, lettering has none."""
    keys = np.empty(len(vertices), _KEY)
    count = first = 0
    for end in range(1, len(vertices) + 1):
        if end == len(vertices) or vertices[end].marks & FIRST:
            path, first = vertices[first:end], end
            component = graph.component[path[0].edge]
            if for_example or not components[component].letters:
                size, closed = _key_points(path, pen, keys), path[0].marks & CLOSED != 0
                reach = EXAMPLE_REACH if for_example else 1
                count = _path_parts(keys[:size], closed, component, reach, frames, count)
    return _forks(graph, components, for_example, frames, count)
