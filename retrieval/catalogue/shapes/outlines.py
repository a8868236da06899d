"""The outlines of a vector page: curves flattened, lines that meet joined, closed shapes told from open paths."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.errors import DrawingError

#: Shares of an outline's own size: how far its polygon may stray from a curve, and how near two points are the same.
FLATNESS, SAME_POINT = 1 / 2000, 1e-6
#: Ends meet if they agree to this share of the size of all open paths together. Files round their coordinates.
SAME_END = 1e-5
#: Units from the origin. Beyond, an area could overflow.
FARTHEST = 1e100


class Outline(NamedTuple):
    """One run of the pen."""

    points: Array  #: complex, in the file's units, y down
    closed: bool
    element: str  #: what in the file draws it


def _flatten(curves: Array) -> Array:
    """Return points along (n, 4) cubic Bézier curves that follow on from each other."""
    bends = np.abs(curves[:, :2] - 2 * curves[:, 1:3] + curves[:, 2:]).max(axis=1)
    size = np.abs(curves - curves[0, 0]).max()
    if not 0 < size < np.inf:
        return curves.ravel()
    steps = (np.sqrt(bends * (0.75 / FLATNESS / size))).astype(int) + 1
    t = (np.arange(steps.sum()) - (steps.cumsum() - steps).repeat(steps)) / steps.repeat(steps)
    (a, b, c, d), s = curves.repeat(steps, axis=0).T, 1 - t
    return np.concatenate([s * s * (s * a + 3 * t * b) + t * t * (3 * s * c + t * d), curves[-1:, 3]])


class Pen:
    """Follows the commands of one path."""

    def __init__(self) -> None:
        self.at = self._start = 0j
        self._controls: list[complex] = []
        self._runs: list[tuple[list[complex], bool]] = []

    def _lift(self, closed: bool) -> None:
        if self._controls:
            self._runs.append((self._controls, closed))
            self._controls = []

    def move(self, to: complex) -> None:
        """Start a new outline."""
        self._lift(closed=False)
        self.at = self._start = to

    def curve(self, first: complex, second: complex, to: complex) -> None:
        """Draw a cubic Bézier curve."""
        self._controls += self.at, first, second, to
        self.at = to

    def line(self, to: complex) -> None:
        """Draw a straight line."""
        third = (to - self.at) / 3
        self.curve(self.at + third, to - third, to)

    def close(self) -> None:
        """Go back to the outline's start."""
        self._lift(closed=True)
        self.at = self._start

    @np.errstate(all="ignore")  # sort_outlines names what overflowed
    def outlines(self, matrix: tuple[float, ...], filled: bool, element: str) -> list[Outline]:
        """Return what was drawn, through the matrix a, b, c, d, e, f of SVG and PDF. A fill closes every outline."""
        self._lift(closed=False)
        across, down, origin = complex(*matrix[:2]), complex(*matrix[2:4]), complex(*matrix[4:])
        runs = ((np.array(controls).reshape(-1, 4), closed) for controls, closed in self._runs)
        return [
            Outline(_flatten(origin + across * curves.real + down * curves.imag), closed or filled, element)
            for curves, closed in runs
        ]


def _polygon(outline: Outline) -> Array | None:
    """Return an outline's distinct vertices, if it is closed and has an area."""
    offsets = outline.points - outline.points[0]
    least = SAME_POINT * np.abs(offsets).max()
    if not (outline.closed or abs(offsets[-1]) <= least):
        return None
    if np.abs((offsets[1:] * offsets[:-1].conj()).imag).sum() <= least * least / SAME_POINT:
        return None
    return np.asarray(outline.points[np.abs(np.concatenate([offsets[1:], [0]]) - offsets) > least])


def _loops(paths: list[Outline]) -> Iterable[list[int]]:
    """Yield the rings of paths that meet two by two, as the ends by which each is entered: 2k, or 2k + 1 backwards."""
    ends = np.array([(path.points[0], path.points[-1]) for path in paths]).ravel()
    ends -= ends[0]
    at_place, partner = defaultdict(list), {}
    for end, place in enumerate((ends / (SAME_END * np.abs(ends).max() or 1)).round().tolist()):
        at_place[place].append(end)
    for one, other in (meeting for meeting in at_place.values() if len(meeting) == 2):
        partner[one], partner[other] = other, one
    for first in range(0, len(ends), 2):
        ring = [first]
        while (end := partner.pop(ring[-1] ^ 1, -1)) not in (-1, first):
            del partner[end]
            ring.append(end)
        if end == first:
            del partner[first]
            yield ring


def sort_outlines(outlines: Iterable[Outline]) -> tuple[list[Outline], list[Outline]]:
    """Return the closed shapes, as polygons, and the open paths. Paths that together close a ring are a shape."""
    shapes, paths, joined = [], [], set[int]()
    for outline in outlines:
        if not np.abs(outline.points).max() < FARTHEST:
            raise DrawingError(f"{outline.element} has coordinates that are no numbers or past {FARTHEST:g}; remove it")
        if (polygon := _polygon(outline)) is not None:
            shapes.append(Outline(polygon, True, outline.element))
        else:
            paths.append(outline)
    for ring in _loops(paths) if paths else ():
        points = np.concatenate([paths[end // 2].points[:: -1 if end % 2 else 1][:-1] for end in ring])
        if len(points) > 2 and (polygon := _polygon(Outline(points, True, ""))) is not None:
            shapes.append(Outline(polygon, True, paths[ring[0] // 2].element))
            joined.update(end // 2 for end in ring)
    return shapes, [path for number, path in enumerate(paths) if number not in joined]
