"""Polygons as complex arrays, x + iy with y down. The last vertex joins the first and is not repeated."""

import cv2
import numpy as np

from indexer.arrays import Array


def as_pairs(points: Array) -> Array:
    """Return complex points as OpenCV takes them: (n, 2) float32."""
    return np.ascontiguousarray(points, np.complex64).view(np.float32).reshape(-1, 2)


def as_complex(pairs: Array) -> Array:
    """Return the points of an OpenCV contour."""
    return np.asarray(pairs.reshape(-1, 2) @ np.array([1, 1j]))


def box_of(points: Array) -> tuple[float, float, float, float]:
    """Return x0, y0, x1, y1."""
    return float(points.real.min()), float(points.imag.min()), float(points.real.max()), float(points.imag.max())


def extent(points: Array) -> float:
    """Return the longer side of the box."""
    left, top, right, bottom = box_of(points)
    return max(right - left, bottom - top)


def closed(polygon: Array) -> Array:
    """Return the vertices with the first again at the end."""
    return np.concatenate([polygon, polygon[:1]])


def signed_area(polygon: Array) -> float:
    """Return the area, positive if the vertices go clockwise on the page."""
    ring = closed(polygon) - polygon[0]
    return float(np.vdot(ring[:-1], ring[1:]).imag / 2)


def clockwise(polygon: Array) -> Array:
    """Return the polygon, reversed if need be."""
    return polygon if signed_area(polygon) >= 0 else polygon[::-1]


def resample(polygon: Array, count: int) -> Array:
    """Return points at equal steps round the outline."""
    ring = closed(polygon)
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(ring)))])
    return np.asarray(np.interp(np.arange(count) * (along[-1] / count), along, ring))


def simplify(points: Array, share: float, is_closed: bool = True) -> Array:
    """Drop the vertices that stray from a straight line by less than a share of the extent."""
    if len(points) <= 4 or (size := extent(points)) == 0:
        return points
    kept = cv2.approxPolyDP(as_pairs((points - points[0]) / size), share, is_closed)
    return as_complex(kept) * size + points[0] if len(kept) >= 2 + is_closed else points
