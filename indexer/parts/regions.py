"""Closed parts, framed by their moments: faces of the stroke graph, rings, and small islands of ink.

The faces hold the closed convex groups of Nayef (2012, chapter 5), and the concave ones as well.
A ring is a closed path, so a convex group that a line cuts into two faces is still found whole.
"""

import math

import numpy as np

from indexer.arrays import Array, Records
from indexer.compiled import kernel, leaf
from indexer.parts.frames import FACE, ISLAND, RING, add_frame
from indexer.strokes.graph import NONE, Graph, edge_size, point_on
from indexer.strokes.lettering import TALLEST_LETTER, extent_of

#: A shape whose axes differ by this factor points along the longer; a rounder one at its farthest point.
ELONGATED = 1.4
#: An example that is within this factor of ELONGATED may come out either way on a page, and offers both.
ELONGATION_DOUBT = 1.25
#: In an example, any point this far out, as a share of the farthest, may be the farthest on a page.
NEARLY_FARTHEST = 0.87
DIRECTIONS = 24
#: A face with less area than this times its perimeter squared is a sliver or a maze between wires.
LEAST_COMPACTNESS = 0.012


@leaf
def _moments(outline: Array, enclosed: bool) -> tuple[float, float, float, float, float, float]:
    """Return mass, centre and second central moments: of a polygon's signed area, or else of the points."""
    mass = sx = sy = xx = xy = yy = 0.0
    for k in range(len(outline)):
        x, y = outline[k, 0] - outline[0, 0], outline[k, 1] - outline[0, 1]
        if enclosed:
            u, v = outline[k - 1, 0] - outline[0, 0], outline[k - 1, 1] - outline[0, 1]
            area = (u * y - x * v) / 2
            mass, sx, sy = mass + area, sx + area * (x + u) / 3, sy + area * (y + v) / 3
            xx, yy = xx + area * (x * x + x * u + u * u) / 6, yy + area * (y * y + y * v + v * v) / 6
            xy += area * (2 * x * y + x * v + u * y + 2 * u * v) / 12
        else:
            mass, sx, sy, xx, xy, yy = mass + 1, sx + x, sy + y, xx + x * x, xy + x * y, yy + y * y
    if mass == 0:
        return 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    x, y = sx / mass, sy / mass
    return mass, x + outline[0, 0], y + outline[0, 1], xx / mass - x * x, xy / mass - x * y, yy / mass - y * y


@leaf
def _add_region(
    outline: Array, component: int, kind: int, reach: Array, for_example: bool, frames: Array, count: int
) -> int:
    """Append a shape's frame, or for an example every frame that a page might give it."""
    mass, x, y, xx, xy, yy = _moments(outline, kind != ISLAND)
    if kind != ISLAND and (mass if kind == FACE else abs(mass)) < LEAST_COMPACTNESS * len(outline) ** 2:
        return count  # also the outside of a component, whose area is negative
    half_sum, half_gap = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    elongation = math.sqrt((half_sum + half_gap) / max(half_sum - half_gap, 1e-6))
    radius = math.sqrt(max(0.0, xx + yy)) * (1.2 if kind == ISLAND else 1.6)  # about that of the outline
    doubt = ELONGATION_DOUBT if for_example else 1.0
    if elongation >= ELONGATED / doubt:
        angle = math.atan2(2 * xy, xx - yy) / 2
        count = add_frame(frames, count, (x, y), (radius * math.cos(angle), radius * math.sin(angle)), component, kind)
    if elongation >= ELONGATED * doubt:
        return count
    reach[:] = 0.0
    farthest = 0.0
    for k in range(len(outline)):
        dx, dy = outline[k, 0] - x, outline[k, 1] - y
        distance = math.hypot(dx, dy)
        sector = round(math.atan2(dy, dx) / (2 * math.pi) * DIRECTIONS) % DIRECTIONS if for_example else 0
        farthest = max(farthest, distance)
        if distance > reach[sector, 0]:
            reach[sector, 0], reach[sector, 1], reach[sector, 2] = distance, dx / distance, dy / distance
    for sector in range(DIRECTIONS):
        if reach[sector, 0] >= NEARLY_FARTHEST * farthest:
            count = add_frame(
                frames, count, (x, y), (radius * reach[sector, 1], radius * reach[sector, 2]), component, kind
            )
    return count


@leaf
def _walk_round(graph: Graph, first: int, successor: Array, done: Array, outline: Array) -> int:
    """Collect the points of a circuit of half-edges; return their number, or 0 if it does not close."""
    size, half = 0, first
    while half != NONE and not done[half]:
        done[half] = True
        for k in range(edge_size(graph, half) - 1):
            outline[size, 0], outline[size, 1] = point_on(graph, half, k)
            size += 1
        half = successor[half]
    return size if half == first else 0


@kernel
def find_regions(graph: Graph, components: Records, pen: float, for_example: bool, frames: Array, count: int) -> int:
    """Append to `frames` and return the new count. On a page, a letter is one island and nothing more."""
    outline, reach = np.empty((2 * len(graph.points), 2)), np.empty((DIRECTIONS, 3))
    halves = len(graph.origin)
    round_face, straight_on = np.empty(halves, np.int64), np.empty(halves, np.int64)
    for half in range(halves):
        round_face[graph.beside[half] ^ 1] = half
        straight_on[half] = graph.across[half ^ 1]
    for kind in (FACE, RING):
        done = np.zeros(halves, np.bool_)
        for half in range(halves):
            component = graph.component[half // 2]
            if for_example or not components[component].letters:
                size = _walk_round(graph, half, round_face if kind == FACE else straight_on, done, outline)
                # A ring is walked both ways round. Keep the clockwise one.
                if size and (kind == FACE or _moments(outline[:size], True)[0] > 0):
                    count = _add_region(outline[:size], component, kind, reach, for_example, frames, count)
    first_edge, next_edge = np.full(len(components), NONE), np.empty(halves // 2, np.int64)
    for edge, component in enumerate(graph.component):
        next_edge[edge], first_edge[component] = first_edge[component], edge
    for component in range(len(components)):
        if for_example or extent_of(components[component]) <= 3 * TALLEST_LETTER * pen:
            size, edge = 0, first_edge[component]
            while edge != NONE:
                for k in range(edge_size(graph, 2 * edge)):
                    outline[size, 0], outline[size, 1] = point_on(graph, 2 * edge, k)
                    size += 1
                edge = next_edge[edge]
            count = _add_region(outline[:size], component, ISLAND, reach, for_example, frames, count)
    return count
