"""Which figures recur: a quick likeness that picks what is worth a search, and the picture to search with."""

import heapq
import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from indexer.arrays import Array
from indexer.strokes.sheet import Sheet, ink_of
from retrieval.catalogue.figures import SMALLEST_PIECE, Figure
from retrieval.catalogue.shapes.polygons import as_pairs, box_of
from retrieval.catalogue.shapes.textures import find_faces

#: A figure is worth a search if there are this many like it. The search also finds those that something touches.
FEWEST_LIKES = 2
#: The middles of the rings in which a figure's strokes are summed, in root mean square radii; and their harmonics.
RINGS, HARMONICS = np.array([0.0, 0.5, 1.0, 1.5, 2.0]), 7
#: Figures are alike within this distance of their descriptors.
ALIKE = 0.1
#: An example's leads are as long as all but this share of its likes have them, and at most this share of its size.
SHORT_LEADS, LONGEST_LEAD = 0.15, 0.6
#: A figure's wire runs straight for this many of its sizes, and has this share of the figure on either side.
TRUE_WIRE, HEAD_ON = 1.2, 0.3
#: Pens. The shortest and the longest lead that is drawn.
LEAD_PENS = (3.0, 12.0)
#: A picture with this many holes under this many pens across is a scrap of cross-hatching.
MESH_HOLES, MESH = 16, 5.0
#: One open piece of ink is a bare stroke if it is a bar no broader than this share of its size, or if, like an arc
#: or a corner, it keeps as near to the outline of its hull.
BARE_STROKE = 0.12
#: A bar fills this share of its hull; a coil does not.
FULL_BAR = 0.75


def describe_figure(figure: Figure) -> Array:
    """Return the strength of each angular harmonic in each ring. No pose changes it."""
    points = figure.points - figure.points.mean()
    points /= max(points.std(), 1e-9)
    radii = np.abs(points)
    in_ring = np.maximum(0, 1 - np.abs(radii.clip(max=RINGS[-1]) - RINGS[:, None]) / RINGS[1])
    waves = (points / np.maximum(radii, RINGS[1]))[:, None] ** np.arange(HARMONICS)
    return np.asarray(np.abs(in_ring @ waves).ravel() / len(points))


def commonest(figures: Sequence[Figure], explained: Array) -> Iterator[tuple[int, Array]]:
    """Yield a typical figure and its likes, the largest such group first, leaving out those that are `explained`.

    The caller marks more as explained between two steps, at the least the figure that it was given.
    """
    if not figures:
        return
    descriptors = np.array([describe_figure(figure) for figure in figures])
    tree = KDTree(descriptors)
    sizes = tree.query_ball_point(descriptors, ALIKE, return_length=True)
    queue = [(-size, index) for index, size in enumerate(sizes.tolist()) if size >= FEWEST_LIKES]
    heapq.heapify(queue)
    while queue:
        size, index = heapq.heappop(queue)
        if explained[index]:
            continue
        likes = np.array(tree.query_ball_point(descriptors[index], ALIKE))
        likes = likes[~explained[likes]]
        if len(likes) == -size:
            yield _typical(figures, descriptors, likes), likes
        if len(likes) >= FEWEST_LIKES:
            heapq.heappush(queue, (-len(likes), index))


def _unclearness(figure: Figure) -> float:
    """Return how much a wall, lettering and a slant each spoil a figure as an example."""
    slant = abs(math.sin(math.radians(2 * cv2.minAreaRect(as_pairs(figure.hull))[2])))
    return figure.walled + (len(figure.letters) > 0) / 2 + slant / 4


def _typical(figures: Sequence[Figure], descriptors: Array, likes: Array) -> int:
    """Choose the figure nearest the middle of a group, among those with its usual wires and a clear outline."""
    leads = np.array([len(figures[index].leads) for index in likes])
    unclear = np.array([_unclearness(figures[index]) for index in likes])
    apart = np.linalg.norm(descriptors[likes] - np.median(descriptors[likes], axis=0), axis=1)
    return int(likes[np.argmin(apart + ALIKE * (2 * (leads != np.bincount(leads).argmax()) + unclear))])


def _hangs_on_wire(figure: Figure) -> bool:
    runs = np.diff(figure.leads)
    aside = ((figure.hull - figure.leads[:, :1]) * np.sign(runs).conj()).imag
    head_on = np.minimum(aside.max(axis=1), -aside.min(axis=1)) >= HEAD_ON * np.ptp(aside, axis=1)
    return bool((head_on & (np.abs(runs[:, 0]) >= TRUE_WIRE * figure.size)).any())


def is_wired(likes: Sequence[Figure]) -> bool:
    """Say whether figures mostly hang on wires. Lettering has only short strokes, or stands along a line."""
    return 2 * sum(map(_hangs_on_wire, likes)) >= len(likes)


def _lead_share(likes: Sequence[Figure]) -> float:
    shares = [np.abs(np.diff(like.leads)).min() / like.size for like in likes if len(like.leads)]
    return min(LONGEST_LEAD, float(np.quantile(shares, SHORT_LEADS))) if shares else 0.0


def draw_example(sheet: Sheet, figure: Figure, likes: Sequence[Figure]) -> Array:
    """Return a grey picture of a figure's own ink, with the leads that its likes have too."""
    roots, runs = figure.leads[:, 0], figure.leads[:, 1] - figure.leads[:, 0]
    length = np.clip(_lead_share(likes) * figure.size / sheet.pen, *LEAD_PENS) * sheet.pen
    tips = roots + np.sign(runs) * np.minimum(np.abs(runs) - 2 * sheet.pen, length)  # short of a corner or a dot
    margin = round(3 * sheet.pen) + 4
    left, top, right, bottom = np.add(box_of(np.append(figure.hull, tips)), [-margin, -margin, margin, margin]).astype(
        int
    )
    ink = ink_of(sheet, left, top, right, bottom)

    def paint(lines: Array, width: float) -> Array:
        fixed = [(as_pairs(line - complex(left + 0.5, top + 0.5)) * 16).astype(np.int32) for line in lines]
        return cv2.polylines(np.zeros_like(ink), fixed, True, 255, max(1, round(width)), shift=4)

    wide = sheet.pen + 4
    own = paint(figure.hull[None], wide)
    cv2.fillConvexPoly(own, as_pairs(figure.hull - complex(left, top)).astype(np.int32), 255)
    kept: Array = ink & (own | paint(np.column_stack([roots, tips]), wide))
    # Letters, and the crumbs that the cut leaves of the neighbours, are pieces of their own.
    _, labels, stats, _ = cv2.connectedComponentsWithStats(kept)
    shown = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) > (SMALLEST_PIECE + 1) * sheet.pen
    for points, value in ((figure.letters, False), (figure.points, True)):
        shown[labels[points.imag.astype(int) - top, points.real.astype(int) - left]] = value
    return np.where(shown[labels] & (kept > 0), 0, 255).astype(np.uint8)


def is_scrap(picture: Array, pen: float) -> bool:
    """Say whether a picture is one bare stroke, or cut from cross-hatching. Either is found everywhere."""
    ink = ~picture
    if faces := find_faces(ink):
        return sum(cv2.contourArea(face) < (MESH * pen) ** 2 for face in faces) >= MESH_HOLES
    if cv2.connectedComponents(ink)[0] != 2:
        return False
    hull = cv2.convexHull(cv2.findNonZero(ink))
    depths = cv2.distanceTransform(cv2.fillConvexPoly(np.zeros_like(ink), hull, 1), cv2.DIST_L2, cv2.DIST_MASK_3)
    breadth, size = sorted(cv2.minAreaRect(hull)[1])
    bar = breadth <= BARE_STROKE * size and np.count_nonzero(ink) > FULL_BAR * cv2.contourArea(hull)
    return bool(bar or depths[ink > 0].max() <= min(BARE_STROKE * size, breadth / 3))
