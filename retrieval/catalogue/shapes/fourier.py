"""Fourier descriptors, computed exactly from a polygon's vertices (Persoon and Fu 1977; Arbter et al. 1990).

Along its length an outline has a piecewise constant direction, so its second derivative is one spike a vertex,
and each coefficient is a finite sum. Nothing is resampled.
"""

from collections.abc import Sequence

import numpy as np

from indexer.arrays import Array

#: Coefficients on each side of zero. Those beyond are under a thousandth of the largest, even for a square.
HARMONICS = 32
#: Polygons are done this many at a time, which keeps the working arrays in the processor's cache.
BATCH = 256


def coefficients(polygons: Sequence[Array]) -> Array:
    """Return (n, 2, HARMONICS): each polygon's coefficients 1, 2, ... and -1, -2, ... No edge may have length 0."""
    sizes = np.array([len(polygon) for polygon in polygons])
    points, firsts = np.concatenate(polygons), np.cumsum(sizes) - sizes
    following = np.arange(1, len(points) + 1)
    following[firsts + sizes - 1] = firsts
    edges = points[following] - points
    lengths = np.abs(edges)
    perimeters, directions = np.add.reduceat(lengths, firsts), edges / lengths
    along = np.cumsum(lengths / np.repeat(perimeters, sizes))  # whole turns from earlier polygons change no phase
    turns, step = directions - directions[following], np.exp(-2j * np.pi * along)
    terms, steps = np.array([turns, turns]), np.array([step, step.conj()])
    sums = np.empty((len(polygons), 2, HARMONICS), complex)
    for harmonic in range(HARMONICS):
        terms *= steps
        sums[:, :, harmonic] = np.add.reduceat(terms, firsts, axis=1).T
    return np.asarray(sums * perimeters[:, None, None] / (2 * np.pi * np.arange(1, HARMONICS + 1)) ** 2)


def describe(polygons: Sequence[Array]) -> Array:
    """Return (n, 2 * HARMONICS) magnitudes over the largest; their Euclidean distance is the dissimilarity.

    They do not change with position, size, angle, mirroring, starting point or direction.
    """
    descriptors: Array = np.empty((len(polygons), 2, HARMONICS))
    for first in range(0, len(polygons), BATCH):
        descriptors[first : first + BATCH] = np.abs(coefficients(polygons[first : first + BATCH]))
    # Walking the other way swaps the two sides. The sign of the area says which way it was.
    backwards = (descriptors[:, 0] ** 2 - descriptors[:, 1] ** 2) @ np.arange(1, HARMONICS + 1) < 0
    descriptors[backwards] = descriptors[backwards, ::-1]
    descriptors = descriptors.reshape(-1, 2 * HARMONICS)
    return np.asarray(descriptors / descriptors.max(axis=1, keepdims=True))
