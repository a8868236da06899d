"""Five descriptors of a mask that ignore its position, size, angle and mirroring (Santosh et al. 2013, section 4)."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import eval_jacobi

from indexer.arrays import Array
from indexer.compiled import kernel, leaf

#: Pixels. A shape is centred on its centroid in a square of this side, its farthest point on the inscribed circle.
SIDE = 64
#: The highest order of Zernike moments.
ZERNIKE_ORDER = 10
#: Radial and angular frequencies of the generic Fourier descriptor, as in the paper.
RADIAL, ANGULAR = 6, 15
#: Projections in half a turn for the R-signature, and the harmonics that are kept of it.
SIGNATURE_ANGLES, SIGNATURE_HARMONICS = 60, 16
#: Projections in half a turn for DTW-Radon, their bins, and the bins by which warping may shift one.
WARP_ANGLES, WARP_BINS, WARP_BAND = 12, 24, 2
#: Edge points that get a shape context, and its rings (outer radii in mean distances) and sectors.
CONTEXT_POINTS, CONTEXT_RINGS, CONTEXT_SECTORS = 40, (0.25, 0.5, 1.0, 1.5), 8

_PLANE = ((np.arange(SIDE) + 0.5) * 2 / SIDE - 1) * np.array([[1], [1j]])
_POINTS = (_PLANE[0] + _PLANE[1][:, None]).ravel()


class Descriptor(NamedTuple):
    """How to describe a mask, and the ways to measure (n, ...) against (m, ...) descriptions, the usual one first."""

    describe: Callable[[Array], Array]
    metrics: tuple[Callable[[Array, Array], Array], ...]


def _centred(mask: Array) -> Array:
    """Return the share of ink in each pixel of the standard square."""
    rows, columns = np.nonzero(mask)
    points = columns + 1j * rows
    centre = points.mean()
    half = int(np.abs(points - centre).max()) + 2
    shift = np.array([[1, 0, half - 0.5 - centre.real], [0, 1, half - 0.5 - centre.imag]])
    square = cv2.warpAffine((mask != 0).astype(np.float32), shift, (2 * half, 2 * half))
    return cv2.resize(square, (SIDE, SIDE), interpolation=cv2.INTER_AREA if 2 * half > SIDE else cv2.INTER_LINEAR)


@functools.cache
def _zernike_basis() -> Array:
    radii, turns = np.abs(_POINTS), np.exp(-1j * np.angle(_POINTS))
    return np.array(
        [
            (order + 1) ** 0.5
            * (radii * turns) ** m
            * eval_jacobi((order - m) // 2, 0, m, 2 * radii**2 - 1)
            * (radii <= 1)
            for order in range(ZERNIKE_ORDER + 1)
            for m in range(order % 2, order + 1, 2)
        ],
        np.complex64,
    )


def zernike(mask: Array) -> Array:
    """Return the magnitudes of the Zernike moments, over the mass (Kim and Kim 2000)."""
    moments = np.abs(_zernike_basis() @ _centred(mask).ravel())
    return np.asarray(moments[1:] / moments[0])


def generic_fourier(mask: Array) -> Array:
    """Return the low frequencies of the shape in polar coordinates, the first being its mass (Zhang and Lu 2002)."""
    middle, flags = (SIDE - 1) / 2, cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    polar = cv2.warpPolar(_centred(mask), (SIDE // 2, 2 * SIDE), (middle, middle), SIDE / 2, flags)
    spectrum = np.abs(np.fft.rfft2(polar))[:, :RADIAL]
    # Mirroring swaps the angular frequencies for their negatives.
    features = (spectrum[:ANGULAR] + spectrum[-np.arange(ANGULAR)]).ravel() / (2 * spectrum[0, 0])
    features[0] = polar.mean()
    return np.asarray(features)


def _radon(mask: Array, angles: int) -> Array:
    """Return (angles, SIDE): the shape's projections through half a turn, each summing to 1."""
    square, middle = _centred(mask), ((SIDE - 1) / 2,) * 2
    turns = (cv2.getRotationMatrix2D(middle, 180 * k / angles, 1) for k in range(angles))
    projections = np.array([cv2.warpAffine(square, turn, (SIDE, SIDE)).sum(axis=0) for turn in turns])
    return np.asarray(projections / projections.sum(axis=1, keepdims=True))


def r_signature(mask: Array) -> Array:
    """Return the spectrum of the energy of the shape's projections by angle (Tabbone et al. 2006)."""
    spectrum = np.abs(np.fft.rfft(np.square(_radon(mask, SIGNATURE_ANGLES)).sum(axis=1)))
    return np.asarray(spectrum[1 : SIGNATURE_HARMONICS + 1] / spectrum[0])


def radon_profiles(mask: Array) -> Array:
    """Return (WARP_ANGLES, WARP_BINS) projections, from the most peaked on, so that they turn with the shape."""
    finer = 5
    half = _radon(mask, finer * WARP_ANGLES)
    first = int(np.square(half).sum(axis=1).argmax())
    chosen = np.vstack([half, half[:, ::-1]])[first : first + len(half) : finer]
    return cv2.resize(chosen, (WARP_BINS, WARP_ANGLES), interpolation=cv2.INTER_AREA) * np.float32(SIDE / WARP_BINS)


@leaf
def _warp(one: Array, other: Array, costs: Array) -> float:
    """Return the cost of the best dynamic time warping. Outside the band, `costs` stays infinite."""
    for i in range(WARP_BINS):
        for j in range(max(0, i - WARP_BAND), min(WARP_BINS, i + WARP_BAND + 1)):
            costs[i + 1, j + 1] = abs(one[i] - other[j]) + min(costs[i, j], costs[i, j + 1], costs[i + 1, j])
    return float(costs[WARP_BINS, WARP_BINS])


@kernel
def _warped_distances(some: Array, others: Array) -> Array:
    """Take (n, 2 * WARP_ANGLES, WARP_BINS) projections through a whole turn, and (m, ...) through half a turn."""
    distances, costs = np.full((len(some), len(others)), np.inf), np.full((WARP_BINS + 1, WARP_BINS + 1), np.inf)
    costs[0, 0] = 0
    for row in range(len(some)):
        for column in range(len(others)):
            for start in range(0, 2 * WARP_ANGLES, WARP_ANGLES // 2):
                for way in (1, -1):
                    total = 0.0
                    for k in range(WARP_ANGLES):
                        if total < distances[row, column]:
                            total += _warp(some[row, (start + way * k) % (2 * WARP_ANGLES)], others[column, k], costs)
                    distances[row, column] = min(distances[row, column], total)
    return distances / WARP_ANGLES


def warped_distances(some: Array, others: Array) -> Array:
    """Return the mean warping cost between projections, at the best quarter turn and mirroring (DTW-Radon)."""
    return _warped_distances(np.concatenate([some, some[..., ::-1]], axis=1), np.ascontiguousarray(others))


def shape_contexts(mask: Array) -> Array:
    """Return (points, rings, sectors): where the other edge points lie, seen from each (Belongie et al. 2002).

    Sectors count from the direction to the centroid. The square roots of the shares are kept.
    """
    contours, _ = cv2.findContours((mask != 0).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    edge = np.concatenate(contours)[:, 0] @ [1, 1j]
    along = np.cumsum(np.abs(np.diff(edge, prepend=edge[0])).clip(1, 2**0.5))
    points = edge[np.searchsorted(along, (np.arange(CONTEXT_POINTS) + 0.5) * along[-1] / CONTEXT_POINTS)]
    offsets = (points - points[:, None]) * np.exp(-1j * np.angle(points.mean() - points))[:, None]
    rings = np.searchsorted(np.multiply(CONTEXT_RINGS, np.abs(offsets).mean()), np.abs(offsets))
    sectors = np.floor(np.angle(offsets) / (2 * np.pi) * CONTEXT_SECTORS).astype(int) % CONTEXT_SECTORS
    counts = np.zeros((CONTEXT_POINTS, len(CONTEXT_RINGS) + 1, CONTEXT_SECTORS), np.float32)
    np.add.at(counts, (np.arange(CONTEXT_POINTS)[:, None], rings, sectors), 1 - np.eye(CONTEXT_POINTS))
    return np.sqrt(counts / (CONTEXT_POINTS - 1))


def assignment_distances(some: Array, others: Array) -> Array:
    """Return the mean cost of the best pairing of two shapes' points by their contexts, mirrored or not."""
    distances, flat = np.full((len(some), len(others)), np.inf), others.reshape(len(others), CONTEXT_POINTS, -1)
    for row, contexts in zip(distances, some, strict=True):
        for seen in (contexts, contexts[..., ::-1]):
            costs = 1 - flat @ seen.reshape(CONTEXT_POINTS, -1).T
            np.minimum(row, [cost[linear_sum_assignment(cost)].mean() for cost in costs], out=row)
    return distances.clip(0)


_VECTOR_METRICS = tuple(functools.partial(cdist, metric=name) for name in ("cityblock", "euclidean", "sqeuclidean"))
DESCRIPTORS = {
    "zernike": Descriptor(zernike, _VECTOR_METRICS),
    "r-signature": Descriptor(r_signature, _VECTOR_METRICS),
    "shape-context": Descriptor(shape_contexts, (assignment_distances,)),
    "fourier": Descriptor(generic_fourier, _VECTOR_METRICS),
    "dtw-radon": Descriptor(radon_profiles, (warped_distances,)),
}
