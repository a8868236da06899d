"""Regions that are tiled with one shape: hatching, tiles, bricks. The tiles are the faces of paper in the ink."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from indexer.arrays import Array
from retrieval.catalogue.shapes.polygons import as_complex, resample, simplify

#: Fewer like faces side by side are the compartments of a symbol or the rows of a small table.
FEWEST_TILES = 8
#: Square pixels. A smaller face has no shape.
SMALLEST_TILE = 30
#: A face is compared with this many of the nearest.
NEIGHBOURS = 8
#: Neighbours' centres are at most this many times as far apart as if they touched.
WIDEST_SPACING = 1.7
#: Like faces differ by at most this factor in length and in width, and by this many radians in direction.
SAME_SIZE, SAME_DIRECTION = 1.25, 0.12
#: A face this many times as long as wide is a strip of hatching, whose length is only that of its region there.
STRIP = 5.0
#: The greatest edit distance of a tile from the mean of its texture.
SAME_TILE = 0.15
#: The mean tile is that of at most this many, and the same ones show whether the faces are really alike.
MEAN_OF = 12
#: Pixels. An outline is rid of its stair steps up to this size.
STAIR_STEP = 1.3
#: A face that fills this share of its box is a rectangle.
RECTANGULAR = 0.95


class Texture(NamedTuple):
    """One tiled region, in the pixels of the ink."""

    tile: Array  #: the mean of its faces, at their size, in the place of one of them
    extent: Array  #: polygon round the region
    tiles: int

    def placed(self, corner: complex, scale: float = 1.0) -> Texture:
        """Return the texture where the ink's first pixel is at `corner`, and a pixel is `scale` long."""
        return Texture(self.tile * scale + corner, self.extent * scale + corner, self.tiles)


class _Faces(NamedTuple):
    """Faces by their moments."""

    contours: list[Array]
    centres: Array  #: complex
    axes: Array  #: complex, of length 1
    lengths: Array  #: of the rectangle with the same moments
    widths: Array


def find_faces(ink: Array) -> list[Array]:
    """Return the OpenCV contours of the pieces of paper that the ink encloses. They run on the ink's edge."""
    contours, nesting = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    return [contours[index] for index in np.flatnonzero(nesting[0, :, 3] >= 0).tolist()] if contours else []


def _measure(contours: list[Array]) -> _Faces:
    names = ("m00", "m10", "m01", "mu20", "mu11", "mu02")
    area, *rest = np.array([[moments[name] for name in names] for moments in map(cv2.moments, contours)]).T
    x, y, xx, xy, yy = rest / area
    skew = (xx - yy) / 2 + 1j * xy
    lengths, widths = np.sqrt(12 * np.maximum((xx + yy) / 2 + [np.abs(skew), -np.abs(skew)], 0.1))
    return _Faces(contours, x + 1j * y, np.exp(0.5j * np.angle(skew)), lengths, widths)


def _join_neighbours(faces: _Faces) -> Array:
    """Label the faces so that like neighbours agree."""
    centres = np.column_stack([faces.centres.real, faces.centres.imag])
    nearest = min(NEIGHBOURS + 1, len(centres))
    one, other = np.repeat(np.arange(len(centres)), nearest), KDTree(centres).query(centres, nearest)[1].ravel()
    lengths, widths = np.sort(faces.lengths[[one, other]], axis=0), np.sort(faces.widths[[one, other]], axis=0)
    offsets = (faces.centres[other] - faces.centres[one]) / faces.axes[one]
    turn = np.abs(np.angle((faces.axes[one] / faces.axes[other]) ** 2)) / 2
    alike = (
        (widths[1] <= SAME_SIZE * widths[0] + 1)
        & ((lengths[1] <= SAME_SIZE * lengths[0] + 1) | (lengths[0] >= STRIP * widths[1]))
        & ((turn <= SAME_DIRECTION) | (lengths[0] <= SAME_SIZE * widths[1]))
        & (np.abs(offsets.real) <= WIDEST_SPACING * lengths[0])
        & (np.abs(offsets.imag) <= WIDEST_SPACING * widths[1] + 2)
    )
    links = coo_array((alike[alike], (one[alike], other[alike])), shape=(len(centres),) * 2)
    return np.asarray(connected_components(links, directed=False)[1])


def _extent(contours: list[Array], gap: float) -> Array:
    """Return the outline of some faces, with the gaps between them closed."""
    left, top, width, height = cv2.boundingRect(np.concatenate(contours))
    shrink = max(1.0, gap / 8)  # the closing then costs the same for tiles of any size
    reach = round(gap / shrink / 2) + 2
    canvas: Array = np.zeros((int(height / shrink) + 4 * reach, int(width / shrink) + 4 * reach), np.uint8)
    cv2.fillPoly(canvas, [((face - (left, top)) / shrink + 2 * reach).round().astype(np.int32) for face in contours], 1)
    canvas = cv2.morphologyEx(canvas, cv2.MORPH_CLOSE, np.ones((2 * reach - 1,) * 2, np.uint8))
    outline = max(cv2.findContours(canvas, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    return (as_complex(cv2.approxPolyDP(outline, STAIR_STEP, True) - 2 * reach)) * shrink + complex(left, top)


def _polygon(contour: Array) -> Array:
    """Return a face without its stair steps. Tracing cuts corners, which would skew a thin rectangle."""
    box, points = cv2.minAreaRect(contour), as_complex(contour)
    if cv2.contourArea(contour) >= RECTANGULAR * box[1][0] * box[1][1]:
        return as_complex(cv2.boxPoints(box))
    return simplify(points, STAIR_STEP / max(box[1]))


def _texture(faces: _Faces, members: Array) -> Texture | None:
    from retrieval.catalogue.shapes.mean_string import as_mean, edit_distance, mean_shape  # numba is slow to import

    usual = members[np.argsort(np.abs(faces.lengths[members] - np.median(faces.lengths[members])), kind="stable")]
    sample = [_polygon(faces.contours[face]) for face in usual[: min(MEAN_OF, len(usual) // 2)]]
    mean = mean_shape(sample)
    if np.median([edit_distance(mean, as_mean(polygon)) for polygon in sample]) > SAME_TILE:
        return None
    first = resample(sample[0], 64)
    extent = _extent([faces.contours[face] for face in members], float(np.median(faces.widths[members])))
    return Texture(mean.polygon * first.std() + first.mean(), extent, len(members))


def find_textures(contours: list[Array]) -> list[Texture]:
    """Return the tiled regions among the faces of a page, those with most tiles first."""
    contours = [contour for contour in contours if cv2.contourArea(contour) >= SMALLEST_TILE]
    if len(contours) < FEWEST_TILES:
        return []
    faces = _measure(contours)
    labels = _join_neighbours(faces)
    regions = [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) >= FEWEST_TILES)]
    textures = (_texture(faces, members) for members in sorted(regions, key=len, reverse=True))
    return [texture for texture in textures if texture is not None]
