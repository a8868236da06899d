"""A symbol's visual vocabulary: thick parts, circles, corners and line ends (Santosh et al. 2013, section 2.1)."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.strokes.paths import FREE_END, ends_of
from indexer.strokes.solids import solid_radius
from indexer.strokes.vectorize import Strokes

#: Pens. A smaller ring is a blot, and a shorter stroke makes no corner.
LEAST_RADIUS, LEAST_ARM = 1.5, 2.5
#: A circle has a centre line this near, in pixels plus a share of its radius, along this share of its length.
CIRCLE_PIXELS, CIRCLE_SHARE, CIRCLE_COVER = 1.0, 0.025, 0.85
#: Degrees. Strokes that meet at less are one that bends a little.
LEAST_CORNER = 50
#: Pens. Strokes this near meet, as thinning cuts corners off.
CORNER_REACH = 2.3

_ROUND = np.exp(2j * np.pi * np.arange(120) / 120)


class Primitives(NamedTuple):
    """Points are complex numbers, in pixels."""

    thick: list[Array]  #: the pixels of each solid area
    circles: Array  #: points along all of them
    corners: Array
    ends: Array
    slant: float  #: radians by which most strokes are off the axes


def mask_of(points: Array) -> Array:
    """Return a mask with the pixels of one thick part."""
    columns, rows = (np.rint(axis - axis.min()).astype(int) for axis in (points.real, points.imag))
    mask = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    mask[rows, columns] = 255
    return mask


def _under(mask: Array, points: Array) -> Array:
    rows, columns = points.imag.clip(0, mask.shape[0] - 1), points.real.clip(0, mask.shape[1] - 1)
    return np.asarray(mask[rows.astype(int), columns.astype(int)] != 0)


def _thick_parts(strokes: Strokes) -> list[Array]:
    """Grow the cores of solid areas back out to their rims."""
    rim = min(solid_radius(strokes.pen), round(strokes.pen) + 1)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * rim + 1,) * 2)
    count, labels = cv2.connectedComponents(cv2.bitwise_and(cv2.dilate(strokes.cores, disc), strokes.ink))
    rows, columns = np.nonzero(labels)
    return [(columns + 0.5 + 1j * (rows + 0.5))[labels[rows, columns] == label] for label in range(1, count)]


def _fit_circle(points: Array) -> tuple[complex, float]:
    """Return the centre and radius that fit best, by linear least squares."""
    near = points - points.mean()
    x, y, rest = np.linalg.lstsq(np.column_stack([2 * near.real, 2 * near.imag, np.ones(len(near))]), abs(near) ** 2)[0]
    return points.mean() + complex(x, y), max(0.0, rest + x * x + y * y) ** 0.5


def _circles(strokes: Strokes) -> tuple[Array, Array]:
    """Return centres and radii. Each edge of the graph proposes a circle, and the other centre lines vote on it."""
    points = strokes.graph.points @ [1, 1j]
    unclaimed, found = np.ones(len(points), bool), []
    for edge in np.argsort(-np.diff(strokes.graph.starts)):
        own = slice(strokes.graph.starts[edge], strokes.graph.starts[edge + 1])
        if unclaimed[own].sum() < 2 * LEAST_RADIUS * strokes.pen:
            continue
        near = points[own]
        for leeway in (2, 1, 1):
            centre, radius = _fit_circle(near)
            if not LEAST_RADIUS * strokes.pen <= radius <= max(strokes.ink.shape) / 2:
                break
            on_it = unclaimed & (abs(abs(points - centre) - radius) <= leeway * (CIRCLE_PIXELS + CIRCLE_SHARE * radius))
            if len(near := points[on_it]) < np.pi * radius:
                break
        else:
            sectors = min(len(_ROUND), int(3 * radius))
            seen = np.unique(np.floor(np.angle(near - centre) / (2 * np.pi) * sectors) % sectors)
            if len(seen) >= CIRCLE_COVER * sectors:
                unclaimed &= ~on_it
                found.append((centre, radius))
    centres, radii = np.array(found, complex).reshape(-1, 2).T
    return centres, radii.real


def _corners(ends: Array, pen: float) -> Array:
    """Return the places where one of some (n, 2) straight strokes ends on another, each place once."""
    run = ends[:, 1] - ends[:, 0]
    along = (ends[:, :, None] - ends[:, 0]) / run
    gaps = abs(along - along.real.clip(0, 1)) * abs(run)
    steep = abs(np.sin(np.angle(run[:, None] / run))) >= np.sin(np.radians(LEAST_CORNER))
    places = ends[((gaps <= CORNER_REACH * pen) & steep[:, None]).any(axis=2)]
    return np.asarray(places[~np.tril(abs(places[:, None] - places) <= CORNER_REACH * pen, -1).any(axis=1)])


def find_primitives(strokes: Strokes) -> Primitives:
    """Take a symbol apart. The outlines of thick parts and the chords of circles make no corners."""
    centres, radii = _circles(strokes)
    ends = ends_of(strokes.segments) @ [1, 1j]
    course = np.column_stack([ends, ends.mean(axis=1)])
    on_circle = (abs(abs(course[..., None] - centres) - radii) <= strokes.pen + 1).all(axis=1).any(axis=1)
    solid = cv2.dilate(strokes.cores, np.ones((2 * round(strokes.pen) + 3,) * 2, np.uint8))
    on_solid = _under(solid, course).all(axis=1)
    straight = ends[~on_circle & ~on_solid & (abs(ends[:, 1] - ends[:, 0]) >= LEAST_ARM * strokes.pen)]
    run = straight[:, 1] - straight[:, 0]
    within = centres[:, None] + (radii[:, None] - strokes.pen - 1) * _ROUND
    hollow = _under(strokes.cores, within).mean(axis=1) < 0.5
    free = strokes.vertices[strokes.vertices["marks"] & FREE_END != 0]
    return Primitives(
        _thick_parts(strokes),
        (centres[hollow, None] + radii[hollow, None] * _ROUND).ravel(),
        _corners(straight, strokes.pen),
        free["x"] + 1j * free["y"],
        float(np.angle((run**4 / abs(run) ** 2).sum()) / 4),
    )
