"""Polygons as SVG, the pixels of a PNG file, and textures as the user gets them."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.reading.page import Box
from retrieval.catalogue.shapes.polygons import box_of, extent

#: Coordinates are written to about this share of an outline's size.
PRECISION = 1e-3
#: The margin of a picture, and its pen, as shares of its size.
MARGIN, PEN = 0.05, 0.01

Polygon = list[tuple[float, float]]


def rounded(points: Array) -> Polygon:
    """Return x and y of each point, with no more decimals than matter."""
    points = points.round(math.ceil(-math.log10(PRECISION * (extent(points) or 1))))
    return list(zip(points.real.tolist(), points.imag.tolist(), strict=True))


def path_data(points: Array, closed: bool = True) -> str:
    """Return the `d` of an SVG path."""
    return "M" + " ".join([f"{x:.12g},{y:.12g}" for x, y in rounded(points)]) + "Z" * closed


def svg_of(polygon: Array) -> str:
    """Return an SVG file of one polygon, at its own size."""
    size, (left, top, right, bottom) = extent(polygon), box_of(polygon)
    width, height = right - left + 2 * MARGIN * size, bottom - top + 2 * MARGIN * size
    path = path_data(polygon - complex(left, top) + MARGIN * size * (1 + 1j))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.6g} {height:.6g}">'
        f'<path d="{path}" fill="none" stroke="black" stroke-width="{PEN * size:.3g}"/></svg>\n'
    )


@dataclass(frozen=True)
class TiledRegion:
    """A region of a page that is tiled with one shape. All is in the file's own units."""

    drawing: str
    page: int
    tiles: int
    box: Box
    tile: Polygon  #: the mean tile, in the place of one of them
    extent: Polygon

    @classmethod
    def of(cls, drawing: str, page: int, tiles: int, tile: Array, outline: Array) -> Self:
        """Make one of two complex polygons."""
        return cls(drawing, page, tiles, box_of(outline), rounded(tile), rounded(outline))


def grey_of(picture: bytes) -> Array:
    """Return the pixels of a PNG file that the catalogue has made."""
    return np.asarray(cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_GRAYSCALE))
