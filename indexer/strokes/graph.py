"""Centre lines as a plane graph: edges are chains of pixels, nodes are junctions and line ends."""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Ints
from indexer.compiled import count_bits, inlined, kernel, leaf, lowest_bit
from indexer.strokes.cleanup import ink_pixels
from indexer.strokes.thinning import links_of, opposite, step

#: Radians. A stroke goes on through a junction if it turns by less than this.
STRAIGHT_ON = 0.7
#: Pixels, in addition to two pens, over which an edge's direction at a junction is measured.
HEADING_SPAN = 5
#: The junctions of very fine cross-hatching merge into one node. No stroke goes on through a node with more half-edges
#: than this, as pairing them takes cubic time.
MOST_PAIRED = 64
NONE = -1


class Graph(NamedTuple):
    """Edge e is walked forwards as half-edge 2e and backwards as 2e + 1."""

    points: Array  #: (n, 2) pixel centres of all edges, one after the other
    starts: Ints  #: edge e has points[starts[e]:starts[e + 1]]
    origin: Ints  #: by half-edge, the node that it leaves
    degree: Ints  #: by node, the half-edges that leave it
    beside: Ints  #: by half-edge, the next one clockwise that leaves the same node
    across: Ints  #: by half-edge, the one that continues it backwards through its node, or NONE
    component: Ints  #: by edge, the number of its connected piece


@inlined
def find_root(parent: Array, item: int) -> int:
    """Return the item that stands for this one's set in a union-find forest."""
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@inlined
def edge_size(graph: Graph, half: int) -> int:
    """Return the number of points on a half-edge."""
    return int(graph.starts[half // 2 + 1] - graph.starts[half // 2])


@inlined
def point_on(graph: Graph, half: int, k: int) -> tuple[float, float]:
    """Return the k-th point of a half-edge."""
    index = graph.starts[half // 2 + 1] - 1 - k if half % 2 else graph.starts[half // 2] + k
    return graph.points[index, 0], graph.points[index, 1]


@kernel
def _trace_chains(skeleton: Array) -> tuple[Array, Array]:
    """Return the flat positions along every chain between nodes, and where each chain starts."""
    flat, width, pixels = skeleton.reshape(-1), skeleton.shape[1], ink_pixels(skeleton)
    walked = np.zeros(len(flat), np.uint8)
    chain, starts = np.empty(4 * len(pixels), np.int32), np.zeros(2 * len(pixels) + 1, np.int32)
    size = count = 0
    for rings in (False, True):
        for first in pixels:
            links = links_of(flat, width, first)
            while (rings or count_bits(links) != 2) and links & ~walked[first]:
                at, onward = first, links
                chain[size] = first
                size += 1
                while True:
                    direction = lowest_bit(onward & ~walked[at])
                    walked[at] |= 1 << direction
                    at += step(width, direction)
                    walked[at] |= opposite(direction)
                    chain[size] = at
                    size += 1
                    onward = links_of(flat, width, at)
                    if at == first or count_bits(onward) != 2:
                        break
                count += 1
                starts[count] = size
    return chain[:size], starts[: count + 1]


@kernel
def _merge_junctions(origin: Array, starts: Array, pen: float) -> Array:
    """Thinning splits a crossing into two forks. Give those one node, in `origin`; return the edges to keep."""
    degree, parent = np.zeros(len(origin), np.int32), np.arange(len(origin))
    for node in origin:
        degree[node] += 1
    keep = np.ones(len(starts) - 1, np.bool_)
    for edge in range(len(keep)):
        first, last = origin[2 * edge], origin[2 * edge + 1]
        if starts[edge + 1] - starts[edge] <= pen + 2.5 and degree[first] > 2 and degree[last] > 2:
            parent[find_root(parent, first)] = find_root(parent, last)
            keep[edge] = False
    for half in range(len(origin)):
        origin[half] = find_root(parent, origin[half])
    return keep


@inlined
def _heading(graph: Graph, half: int, near: int, far: int) -> float:
    last = edge_size(graph, half) - 1
    if graph.origin[half] == graph.origin[half ^ 1]:
        last = max(1, last // 3)
    x0, y0 = point_on(graph, half, min(near, last // 3))
    x1, y1 = point_on(graph, half, min(far, last))
    return math.atan2(y1 - y0, x1 - x0)


@leaf
def _pair_up(graph: Graph, leaving: Array, headings: Array) -> None:
    """Pair the half-edges that leave one node, the straightest continuation first."""
    while True:
        least, first, second = STRAIGHT_ON if len(leaving) > 2 else math.inf, NONE, NONE
        for one in leaving:
            for other in leaving:
                if one < other and graph.across[one] == NONE and graph.across[other] == NONE:
                    turn = abs(abs(headings[one] - headings[other]) - math.pi)
                    if turn < least:
                        least, first, second = turn, one, other
        if first == NONE:
            return
        graph.across[first], graph.across[second] = second, first


@kernel
def _connect(graph: Graph, by_node: Array, pen: float) -> None:
    """Fill in `beside` and `across`. `by_node` lists the half-edges in order of their origin."""
    headings, bearings = np.empty(len(by_node)), np.empty(len(by_node))
    for half in range(len(by_node)):
        headings[half] = _heading(graph, half, int(pen), int(2 * pen) + HEADING_SPAN)
        bearings[half] = _heading(graph, half, 0, int(pen) + 3)
    first = 0
    for degree in graph.degree:
        leaving = by_node[first : first + degree]
        first += degree
        if degree > 2:
            leaving = leaving[np.argsort(bearings[leaving], kind="mergesort")]
        for k in range(degree):
            graph.beside[leaving[k]] = leaving[(k + 1) % degree]
        if degree <= MOST_PAIRED:
            _pair_up(graph, leaving, headings)


@kernel
def number_components(origin: Array, kept: Array) -> Array:
    """Return by edge the number of its connected piece among the kept edges, or NONE."""
    parent = np.arange(origin.max() + 1 if len(origin) else 0)
    for edge in range(len(kept)):
        if kept[edge]:
            parent[find_root(parent, origin[2 * edge])] = find_root(parent, origin[2 * edge + 1])
    components, numbers, count = np.full(len(kept), NONE), np.full(len(parent), NONE), 0
    for edge in range(len(kept)):
        if kept[edge]:
            root = find_root(parent, origin[2 * edge])
            if numbers[root] == NONE:
                numbers[root] = count
                count += 1
            components[edge] = numbers[root]
    return components


def build_graph(skeleton: Array, pen: float, margin: int) -> Graph:
    """Trace a mask of centre lines that has `margin` pixels of paper added on every side."""
    chain, starts = _trace_chains(skeleton)
    ends = np.column_stack([chain[starts[:-1]], chain[starts[1:] - 1]]).ravel()
    origin = np.unique(ends, return_inverse=True)[1]
    keep, sizes = _merge_junctions(origin, starts, pen), np.diff(starts)
    origin, chain = origin[np.repeat(keep, 2)], chain[np.repeat(keep, sizes)]
    points = np.empty((len(chain), 2), np.float32)
    points[:, 1], points[:, 0] = np.divmod(chain, skeleton.shape[1])
    points += 0.5 - margin
    starts = np.concatenate([[0], np.cumsum(sizes[keep])])
    beside, across = np.full((2, len(origin)), NONE)
    components = number_components(origin, np.ones(len(origin) // 2, bool))
    graph = Graph(points, starts, origin, np.bincount(origin), beside, across, components)
    _connect(graph, np.argsort(origin, kind="stable"), pen)
    return graph
