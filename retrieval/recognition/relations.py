"""The attributed graph of a symbol's primitives, and its matching (Santosh et al. 2013, sections 2.1 and 3).

All primitives of one kind are one vertex, so two graphs correspond without a search. An edge holds how the boxes
of its two vertices lie to each other, and for each vertex a histogram of where a line finds it as it sweeps round
a point between them. Here a vertex also has an edge to itself, or a symbol of one kind would have no edges.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from indexer.arrays import Array
from retrieval.recognition.primitives import Primitives

#: Steps of the sweeping line, 3 degrees each as in the paper, and the steps by which a histogram is blurred.
STEPS, BLUR = 120, 5.0
#: Boxes touch, or have a side in common, within this share of the symbol's size.
TOUCHING = 0.04
#: A different topology counts as this share of a histogram that differs wholly.
TOPOLOGY_WEIGHT = 0.5

APART, MEETING, OVERLAPPING, WITHIN, AROUND, EQUAL = TOPOLOGIES = range(6)
#: Pairs of thick parts, circles, corners and ends.
EDGES = tuple(itertools.combinations_with_replacement(range(4), 2))
GRAPH = np.dtype([("topology", "f4", (len(EDGES), len(TOPOLOGIES))), ("sweeps", "f4", (len(EDGES), 2, STEPS))])

_ANGLES = 2 * np.pi * np.arange(STEPS) / STEPS
_BLURRING = np.exp((np.cos(_ANGLES[:, None] - _ANGLES) - 1) / (BLUR * _ANGLES[1]) ** 2)
_BLURRING /= _BLURRING.sum(axis=1, keepdims=True)


def _box(points: Array) -> Array:
    """Return (2, 2): the least x and y, and the greatest."""
    return np.array([[points.real.min(), points.imag.min()], [points.real.max(), points.imag.max()]])


def relate(one: Array, other: Array, slack: float) -> tuple[int, complex]:
    """Return the topology of the boxes round two sets of points, and the middle of their overlap or of their gap."""
    a, b = _box(one), _box(other)
    low, high = np.maximum(a[0], b[0]), np.minimum(a[1], b[1])
    within, around = (bool((abs(box - [low, high]) <= slack).all()) for box in (a, b))
    depth = (high - low).min()
    if depth < -slack:
        topology = APART
    elif within or around:
        topology = EQUAL if within and around else WITHIN if within else AROUND
    else:
        topology = OVERLAPPING if depth > slack else MEETING
    return topology, complex(*(low + high) / 2)


def _sweep(points: Array, centre: complex, slack: float) -> Array:
    """Return the share of the points at each step. Those at the centre lie in every direction."""
    offsets = (points - centre)[abs(points - centre) > slack]
    counts = np.bincount(np.rint(np.angle(offsets) / _ANGLES[1]).astype(int) % STEPS, minlength=STEPS)
    return np.asarray((counts @ _BLURRING + (len(points) - len(offsets)) / STEPS) / len(points))


def graph_of(primitives: Primitives, thick: Sequence[Array], angle: float = 0.0) -> Array:
    """Return the GRAPH of a symbol with some of its thick parts, turned back by an angle in radians."""
    vertices = [
        points * np.exp(-1j * angle)
        for points in (np.concatenate([[], *thick]), primitives.circles, primitives.corners, primitives.ends)
    ]
    graph, everything = np.zeros((), GRAPH), np.concatenate(vertices)
    slack = TOUCHING * np.ptp(_box(everything), axis=0).max() if len(everything) else 0.0
    for edge, (first, second) in enumerate(EDGES):
        if len(one := vertices[first]) and len(other := vertices[second]):
            topology, centre = relate(one, other, slack)
            graph["topology"][edge, topology] = 1
            graph["sweeps"][edge] = _sweep(one, centre, slack), _sweep(other, centre, slack)
    return graph


def as_vectors(graphs: Array) -> Array:
    """Return GRAPHs as rows of length 1, or 0 for an empty one. The product of two is their likeness.

    The roots of the histograms are taken, so that this is Bhattacharyya's coefficient over all edges.
    """
    parts = TOPOLOGY_WEIGHT * graphs["topology"], graphs["sweeps"]
    vectors = np.sqrt(np.hstack([part.reshape(len(graphs), -1) for part in parts]))
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))


def posed_vectors(primitives: Primitives, thick: Sequence[Array]) -> Array:
    """Return the vectors of a symbol as drawn and set upright, each at every quarter turn and both ways round."""
    graphs = np.array([graph_of(primitives, thick, angle) for angle in (0.0, primitives.slant)])
    poses = np.tile(graphs, (8, 1))
    for pose, (quarter, way) in zip(poses, itertools.product(range(4), (1, -1)), strict=True):
        pose["sweeps"] = graphs["sweeps"][..., (way * np.arange(STEPS) + quarter * STEPS // 4) % STEPS]
    return as_vectors(poses.ravel())
