"""The mean of polygons by string matching (Sánchez, Lladós and Tombre, "A mean string algorithm", 2002).

A polygon is a cyclic string of edges. An edit sequence maps runs of one string's edges to runs of the other's,
and the mean of two mapped runs is taken point by point, at equal shares of their lengths.
"""

import cmath
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel
from retrieval.catalogue.shapes.polygons import clockwise, closed, resample, simplify

#: At most this many edges merge into one symbol.
LONGEST_MERGE = 3
#: Each mean has the vertices of both its strings, so it is simplified again: by this share of its extent, or by
#: as much more as brings it down to MOST_EDGES.
DETAIL, MOST_EDGES = 0.002, 96
#: The second string is started at this many vertices, those nearest to the first one's sharpest corner.
STARTS = 3
#: An edit sequence maps no two points that are further apart than this share of the way round.
WIDEST_SLIP = 0.15
#: Points round an outline by which it is laid on another.
SAMPLES = 512


class Mean(NamedTuple):
    """A polygon, and the number of shapes that it stands for."""

    polygon: Array  #: clockwise, centred on 0, with a root mean square radius of 1
    weight: int


def _coarse(polygon: Array) -> Array:
    share = DETAIL
    while len(simpler := simplify(polygon, share)) > MOST_EDGES and share < 1:
        share *= 1.5
    return simpler if len(simpler) <= MOST_EDGES else resample(polygon, MOST_EDGES)


def as_mean(polygon: Array, weight: int = 1) -> Mean:
    """Return a polygon in the standard position and size."""
    polygon = clockwise(_coarse(polygon))
    samples = resample(polygon, SAMPLES)
    return Mean((polygon - samples.mean()) / samples.std(), weight)


def laid_on(polygon: Array, other: Array) -> Array:
    """Turn a standard polygon, and mirror it if that is better, to lie as closely as it can on another."""
    target, own = np.fft.fft([resample(other, SAMPLES), resample(polygon, SAMPLES)])
    agreement = np.fft.ifft([target * own.conj(), target * own])
    mirrored, shift = divmod(int(np.abs(agreement).argmax()), SAMPLES)
    return np.asarray((polygon[::-1].conj() if mirrored else polygon) * np.sign(agreement[mirrored, shift]))


@kernel
def _symbols(ring: Array) -> tuple[Array, Array, Array, Array]:
    """Return each vertex's share of the way round; and by [end, edges] a merged run's length, angle and cost."""
    along = np.zeros(len(ring))
    along[1:] = np.cumsum(np.abs(ring[1:] - ring[:-1]))
    along /= along[-1]
    shape = len(ring), LONGEST_MERGE + 1
    lengths, angles, costs = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    for end in range(1, len(ring)):
        for run in range(1, min(end, LONGEST_MERGE) + 1):
            chord = ring[end] - ring[end - run]
            lengths[end, run], angles[end, run] = along[end] - along[end - run], cmath.phase(chord)
            for k in range(end - run, end):
                bend = abs(cmath.phase((ring[k + 1] - ring[k]) * chord.conjugate())) if chord != 0 else math.pi
                costs[end, run] += (along[k + 1] - along[k]) * bend / math.pi
    return along, lengths, angles, costs


@kernel
def _edit(one: Array, other: Array) -> tuple[float, Array]:
    """Return the least cost of editing one closed ring into another, and by cell the two runs that led there."""
    along, lengths, angles, costs = _symbols(one)
    other_along, other_lengths, other_angles, other_costs = _symbols(other)
    table, runs = np.full((len(one), len(other)), np.inf), np.zeros((len(one), len(other), 2), np.int64)
    table[0, 0] = 0.0
    slip = WIDEST_SLIP + max(lengths[:, 1].max(), other_lengths[:, 1].max())  # so that some sequence always exists
    for i in range(len(one)):
        for j in range(len(other)):
            if abs(along[i] - other_along[j]) > slip:
                continue
            for a in range(min(i, LONGEST_MERGE) + 1):
                for b in range(a == 0, min(j, LONGEST_MERGE) + 1):
                    # A run of no edges has no length, which makes this an insertion or a deletion.
                    turn = math.pi - abs(math.pi - abs(angles[i, a] - other_angles[j, b]))
                    cost = table[i - a, j - b] + costs[i, a] + other_costs[j, b]
                    cost += abs(lengths[i, a] - other_lengths[j, b]) / 2
                    cost += min(lengths[i, a], other_lengths[j, b]) * turn * 2 / math.pi
                    if cost < table[i, j]:
                        table[i, j], runs[i, j, 0], runs[i, j, 1] = cost, a, b
    return table[-1, -1], runs


@kernel
def _mapped_vertices(runs: Array) -> Array:
    """Return the (n, 2) pairs of vertices at which the runs of an edit sequence begin and end."""
    pairs = np.zeros((runs.shape[0] + runs.shape[1], 2), np.int64)
    i, j, first = runs.shape[0] - 1, runs.shape[1] - 1, len(pairs) - 1
    while runs[i, j, 0] or runs[i, j, 1]:
        pairs[first, 0], pairs[first, 1] = i, j
        i, j, first = i - runs[i, j, 0], j - runs[i, j, 1], first - 1
    return pairs[first:]


def _match(one: Array, other: Array) -> tuple[float, Array, Array, Array]:
    """Return the cyclic edit distance, the two rings as they were started, and their mapped vertices."""
    edges = np.diff(np.concatenate([one[-1:], one, one[:1]]))
    sharpness = np.abs(np.angle(edges[1:] * edges[:-1].conj())) * np.minimum(abs(edges[1:]), abs(edges[:-1]))
    ring = closed(np.roll(one, -int(sharpness.argmax())))
    starts = [closed(np.roll(other, -start)) for start in np.argsort(np.abs(other - ring[0]))[:STARTS]]
    (cost, runs), other_ring = min(((_edit(ring, start), start) for start in starts), key=lambda tried: tried[0][0])
    return cost, ring, other_ring, _mapped_vertices(runs)


def edit_distance(one: Mean, other: Mean) -> float:
    """Return the cyclic edit distance of two polygons as they lie, in shares of a perimeter."""
    return _match(one.polygon, other.polygon)[0]


def _mean_of_two(one: Mean, other: Mean) -> Mean:
    _, ring, other_ring, pairs = _match(one.polygon, other.polygon)
    along, other_along = (np.cumsum(np.abs(np.diff(points, prepend=points[0]))) for points in (ring, other_ring))
    # The common parameter counts mapped runs, and within a run it is the share of its length.
    steps, ends, other_ends = np.arange(len(pairs)), along[pairs[:, 0]], other_along[pairs[:, 1]]
    corners = np.concatenate([steps, np.interp(along, ends, steps), np.interp(other_along, other_ends, steps)])
    corners = np.unique(corners.round(9))[:-1]
    points = np.interp(np.interp(corners, steps, ends), along, ring)
    other_points = np.interp(np.interp(corners, steps, other_ends), other_along, other_ring)
    weight = one.weight + other.weight
    return as_mean((one.weight * points + other.weight * other_points) / weight, weight)


def merge(one: Mean, other: Mean) -> Mean:
    """Return the weighted mean of two means. It lies as the heavier does."""
    light, heavy = (other, one) if other.weight <= one.weight else (one, other)
    return _mean_of_two(heavy, light._replace(polygon=laid_on(light.polygon, heavy.polygon)))


def mean_shape(polygons: Iterable[Array]) -> Mean:
    """Return the mean of one or more polygons, merged two by two. It lies as the first does."""
    means = [as_mean(polygon) for polygon in polygons]
    while len(means) > 1:
        means = [merge(*means[k : k + 2]) if k + 1 < len(means) else means[k] for k in range(0, len(means), 2)]
    return means[0]


def means_of_nodes(leaves: Sequence[tuple[Array, int]], links: Array, wanted: Iterable[int]) -> dict[int, Mean]:
    """Return the means of some nodes of a tree, and of all below them. A leaf is a polygon and its weight."""
    needed, means = set(wanted), dict[int, Mean]()
    for node in reversed(range(len(leaves), len(leaves) + len(links))):
        if node in needed:
            needed.update(links[node - len(leaves), :2].astype(int).tolist())
    for node in sorted(needed):
        if node < len(leaves):
            means[node] = as_mean(*leaves[node])
        else:
            means[node] = merge(*(means[int(child)] for child in links[node - len(leaves), :2]))
    return means
