"""Figures: the groups of strokes on a page that may be whole symbols.

What joins a symbol to the rest of a drawing is a wall or a wire. So a figure is what stays together when the walls
are taken away, or the wires too. Both guesses are kept, and recurrence decides between them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from indexer.arrays import Array
from indexer.strokes.lettering import FEWEST_LETTERS, is_winding
from indexer.strokes.paths import BEND, FIRST, FREE_END
from indexer.strokes.vectorize import Strokes
from retrieval.catalogue.shapes.polygons import as_complex, as_pairs, resample

#: Pens. The longer side of a figure; and of the least piece that counts towards one.
SMALLEST_FIGURE, LARGEST_FIGURE, SMALLEST_PIECE = 4.0, 200.0, 2.5
#: Pens. A narrower figure is a line.
NARROWEST_FIGURE = 2.0
#: Pens. A wire is a straight run of the first length that is off the page's axes by at most WIRE_SLOPE, or one of
#: the second at any slope.
SHORTEST_WIRE, SHORTEST_SLANTED_WIRE, WIRE_SLOPE = 3.0, 14.0, 0.05
#: Pens. Up to this length a run is no wire if both its ends are free, like a capacitor's plate, or if it goes on as
#: a curve: into a slanted run, turning by less than GENTLE_TURN radians.
LONGEST_BAR, GENTLE_TURN = 45.0, 0.6
#: A face with a dot on its outline is a loop of wires if it fills this share of its box.
RECTANGULAR = 0.85
#: A face with more than this share of its outline on walls is a room.
WALLED = 0.55
#: Pens. A solid area this long is a wall or the like.
SHORTEST_WALL = 24
#: A face is a symbol's if it fills this share of its convex hull. Those between wires go round corners.
CONVEX = 0.92
#: Pens. A round solid up to this size is a junction of wires.
LARGEST_DOT = 7.0
#: Pieces belong together across a gap of this share of the larger one's size, and of at most this many pens.
GAP_SHARE, WIDEST_GAP = 0.48, 8.0
#: What stands alone and is no higher than this many of the page's letters is lettering too.
LETTER_HEIGHTS = 1.3
#: A loop of a letter's size is a character, such as 0 or 8, if it is narrower than this share of its length.
OVAL = 0.8
#: A piece runs along a face or a solid area if this share of it does.
ALONG = 0.75
#: Pens between the points that stand for a stroke.
POINT_SPACING = 0.7

_ENCLOSING, _SOLID, _DOT, _WALL = 1, 2, 4, 8


class Figure(NamedTuple):
    """A group of strokes, in the pixels of its page."""

    points: Array  #: complex, evenly along the centre lines of all but its wires
    hull: Array  #: complex
    size: float  #: longer side
    leads: Array  #: (n, 2) complex: where each wire leaves it, and where that wire's straight run ends
    letters: Array  #: complex points of the lettering within its hull
    walled: bool  #: a wall is one of its sides

    def moved(self, by: complex) -> "Figure":
        """Return the figure in another place."""
        return self._replace(
            points=self.points + by, hull=self.hull + by, leads=self.leads + by, letters=self.letters + by
        )


class _Pieces(NamedTuple):
    """A page's strokes, cut at every bend and junction."""

    ends: Array  #: (n, 2) complex
    nodes: Array  #: (n, 2) numbers that are equal where pieces meet
    runs: Array  #: (n, 2) complex ends of the straight run that each is part of
    wire: Array  #: the run looks like a wire
    free: Array  #: one of its ends is
    component: Array
    points: Array  #: complex, along all pieces
    owner: Array  #: by point, its piece


def _wire_like(vertices: Array, pen: float) -> Array:
    """Say which of the runs from one of these vertices to the next look like wires."""
    runs, marks = np.diff(vertices["x"] + 1j * vertices["y"]), vertices["marks"]
    aside, ahead = np.sort(np.abs([runs.real, runs.imag]), axis=0)
    level = aside <= WIRE_SLOPE * ahead + 1
    slanted = ~level & (ahead >= SHORTEST_WIRE * pen)
    smooth = (np.abs(np.angle(runs[1:] * runs[:-1].conj())) < GENTLE_TURN) & ((marks[1:-1] | marks[2:]) & FIRST == 0)
    curved = np.append(smooth & slanted[1:], False) | np.append(False, smooth & slanted[:-1])
    bar = marks[:-1] & marks[1:] & FREE_END != 0
    long = np.abs(runs) >= np.where(level, SHORTEST_WIRE, SHORTEST_SLANTED_WIRE) * pen
    return np.asarray(long & ~((curved | bar) & (np.abs(runs) <= LONGEST_BAR * pen)))


def _cut(strokes: Strokes) -> _Pieces:
    vertices, graph = strokes.vertices, strokes.graph
    places, marks = vertices["x"] + 1j * vertices["y"].astype(float), vertices["marks"]
    finish = np.flatnonzero(marks & FIRST == 0)
    pairs, bends = np.column_stack([finish - 1, finish]), np.flatnonzero(marks & BEND)
    run = np.searchsorted(bends, finish) - 1
    # A vertex at either end of its edge is a node of the graph, which other paths share.
    edges, nodes = vertices["edge"][finish], pairs + len(graph.degree)
    for side, point in enumerate((graph.starts[edges], graph.starts[edges + 1] - 1)):
        at_node = np.abs(places[pairs] - as_complex(graph.points[point])[:, None]) < 0.1
        at_node[:, 0] |= (np.abs(places[finish - 1] - as_complex(graph.points[point])) < 2 * strokes.pen + 3) & (
            vertices["edge"][finish - 1] != edges
        )
        nodes = np.where(at_node, graph.origin[2 * edges + side, None], nodes)
    ends = places[pairs]
    counts = np.maximum(1, np.abs(ends[:, 1] - ends[:, 0]) / (POINT_SPACING * strokes.pen)).round().astype(int)
    owner = np.repeat(np.arange(len(ends)), counts)
    shares = (np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner] + 0.5) / counts[owner]
    points = ends[owner, 0] + shares * (ends[owner, 1] - ends[owner, 0])
    wire, free = _wire_like(vertices[bends], strokes.pen)[run], (marks[pairs] & FREE_END != 0).any(axis=1)
    return _Pieces(
        ends, nodes, places[bends[np.column_stack([run, run + 1])]], wire, free, graph.component[edges], points, owner
    )


def _is_between_symbols(face: Array, flags: Array) -> bool:
    """Say whether a face is a loop of wires or a room."""
    points = resample(as_complex(face), 32)
    walled = flags[points.imag.astype(int), points.real.astype(int)] & _WALL != 0
    dotted = (flags[face[:, 0, 1], face[:, 0, 0]] & _DOT).any()
    boxy = cv2.contourArea(face) >= RECTANGULAR * np.ptp(face[:, 0], axis=0).prod()
    return bool((dotted and boxy) or walled.mean() > WALLED)


def _paint_surroundings(strokes: Strokes, faces: list[Array]) -> Array:
    """Return flags by pixel: near a convex face, a solid area, a dot or a wall."""
    pen, flags = strokes.pen, np.zeros(strokes.ink.shape, np.uint8)
    convex = [
        face
        for face in faces
        if max(cv2.boundingRect(face)[2:]) <= LARGEST_FIGURE * pen
        and cv2.contourArea(face) >= CONVEX * cv2.contourArea(cv2.convexHull(face)) - cv2.arcLength(face, True) / 2
    ]
    solids: dict[int, list[Array]] = {_SOLID: [], _DOT: [], _WALL: []}
    for outline in cv2.findContours(strokes.cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        narrow, long = sorted(cv2.boundingRect(outline)[2:])
        is_dot = long + 2 * pen <= LARGEST_DOT * pen and long <= narrow + 2
        solids[_WALL if long >= SHORTEST_WALL * pen else _DOT if is_dot else _SOLID].append(outline)
    for flag, outlines in (*solids.items(), (_ENCLOSING, convex)):
        for outline in outlines:
            if flag == _ENCLOSING and _is_between_symbols(outline, flags):
                continue
            left, top, width, height = cv2.boundingRect(outline)
            reach = round(pen) + 1
            left, top = max(0, left - reach), max(0, top - reach)
            window = flags[top : top + height + 2 * reach, left : left + width + 2 * reach]
            window[cv2.polylines(np.zeros_like(window), [outline - (left, top)], True, 1, 2 * reach) > 0] |= flag
    return flags


def _labels(count: int, one: Array, other: Array) -> Array:
    links = coo_array((np.ones(len(one), bool), (one, other)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1])


def _split(labels: Array) -> list[Array]:
    """Return the indices that have each label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def _sides(points: Array) -> list[float]:
    return sorted(cv2.minAreaRect(as_pairs(points))[1])


def inside(hull: Array, points: Array, margin: float = 0.0) -> Array:
    """Say which points are within a margin of a convex polygon, whichever way round it goes."""
    edges = np.sign(np.concatenate([hull[1:], hull[:1]]) - hull)
    depths = ((points[:, None] - hull) * edges.conj()).imag
    return np.asarray((depths >= -margin).all(axis=1) | (depths <= margin).all(axis=1))


def _hull(points: Array) -> Array:
    return as_complex(cv2.convexHull(as_pairs(points)))


def _groups(pieces: _Pieces, kept: Array, pen: float, gap: float) -> list[Array]:
    """Return the kept pieces in groups: those that are joined, at most `gap` pixels apart, or one inside the other."""
    chosen = np.flatnonzero(kept)
    joined = _labels(int(pieces.nodes.max()) + 1, *pieces.nodes[chosen].T)[pieces.nodes[chosen, 0]]
    parts = [chosen[members] for members in _split(joined)]
    breadths, sizes = np.reshape([_sides(pieces.ends[part].ravel()) for part in parts], (-1, 2)).T
    fitting = np.flatnonzero((sizes >= SMALLEST_PIECE * pen) & (sizes <= LARGEST_FIGURE * pen))
    if len(fitting) == 0:
        return []
    parts, sizes, part_of = [parts[index] for index in fitting], sizes[fitting], np.full(len(kept), -1)
    for number, part in enumerate(parts):
        part_of[part] = number
    owners = part_of[pieces.owner]
    points, owners = pieces.points[owners >= 0], owners[owners >= 0]
    near = KDTree(as_pairs(points)).query_pairs(gap, output_type="ndarray")
    near = near[owners[near[:, 0]] != owners[near[:, 1]]]
    gaps = np.abs(points[near[:, 0]] - points[near[:, 1]])
    links = [owners[near[gaps <= GAP_SHARE * sizes[owners[near]].max(axis=1)]]]
    centres = np.array([pieces.ends[part].mean() for part in parts])
    if len(bars := np.flatnonzero(breadths[fitting] < NARROWEST_FIGURE * pen)):  # plates, however far apart
        near = bars[KDTree(as_pairs(centres[bars])).query_pairs(3 * gap, output_type="ndarray")]
        links.append(near[np.abs(np.diff(centres[near]))[:, 0] <= GAP_SHARE * sizes[near].min(axis=1)])
    for number in np.flatnonzero(sizes > 2 * WIDEST_GAP * pen).tolist():
        smaller = np.flatnonzero((np.abs(centres - centres[number]) < sizes[number]) & (sizes < sizes[number]))
        held = smaller[inside(_hull(pieces.ends[parts[number]].ravel()), centres[smaller])]
        links.append(np.column_stack([held, np.full(len(held), number)]))
    labels = _labels(len(parts), *np.concatenate(links).T)
    return [np.concatenate([parts[number] for number in members]) for members in _split(labels)]


def _leads(pieces: _Pieces, group: Array, wires: Array, hull: Array, pen: float) -> Array:
    """Return root and far end of the wires that leave a group."""
    wire, side = np.nonzero(np.isin(pieces.nodes[wires], pieces.nodes[group]))
    leads = np.column_stack([pieces.ends[wires[wire], side], pieces.runs[wires[wire], 1 - side]])
    return np.asarray(leads[~inside(hull, leads[:, 1], pen)])


def _find_lettering(components: Array) -> tuple[Array, Array]:
    """Say by component whether it is a character; and whether it is as small as one."""
    narrow, long = np.sort([components["x1"] - components["x0"], components["y1"] - components["y0"]], axis=0)
    in_words = components["letters"] > 2
    height = LETTER_HEIGHTS * float(np.median(long[in_words])) if in_words.sum() >= FEWEST_LETTERS else 0.0
    small = (narrow <= height) & (long <= 2 * height)
    oval = (components["tips"] == 0) & (narrow < OVAL * long) & (long > height / 2)
    return (components["letters"] > 0) | ((is_winding(components) | oval) & small), small


def _has_size(corners: Array, pen: float) -> bool:
    breadth, size = _sides(corners)
    return breadth >= NARROWEST_FIGURE * pen and SMALLEST_FIGURE * pen <= size <= LARGEST_FIGURE * pen


def _choose_groups(pieces: _Pieces, drawn: Array, wire: Array, pen: float) -> Iterator[Array]:
    """Yield the bodies between the wires, and then the islands that are more than a body with loose wires."""
    body_of = np.full(len(drawn), -1)
    for number, body in enumerate(_groups(pieces, drawn & ~wire, pen, WIDEST_GAP * pen)):
        if _has_size(pieces.ends[body].ravel(), pen):
            body_of[body] = number
            yield body
    for island in _groups(pieces, drawn, pen, pen):
        corners, bodies = pieces.ends[island].ravel(), pieces.ends[island[body_of[island] >= 0]].ravel()
        if not _has_size(corners, pen) or (body_of[island].min() == body_of[island].max() >= 0):
            continue
        if not pieces.free[island].any() or (len(bodies) and inside(_hull(bodies), corners, 2 * pen).all()):
            yield island


def find_figures(strokes: Strokes, faces: list[Array]) -> tuple[list[Figure], int]:
    """Return the figures of a page, and the number of characters that were set apart."""
    if len(strokes.segments) == 0:
        return [], 0
    pen, pieces, (characters, small) = strokes.pen, _cut(strokes), _find_lettering(strokes.components)
    under = _paint_surroundings(strokes, faces)[pieces.points.imag.astype(int), pieces.points.real.astype(int)]
    enclosing, solid, dot, wall = (
        np.bincount(pieces.owner, under & flag != 0) > ALONG * np.bincount(pieces.owner)
        for flag in (_ENCLOSING, _SOLID, _DOT, _WALL)
    )
    lettering = characters[pieces.component]
    drawn = ~lettering & ~(wall & ~enclosing)
    wire = drawn & (dot | (pieces.wire & ~enclosing & ~solid))
    wires, letters = np.flatnonzero(wire & ~dot), pieces.points[lettering[pieces.owner]]
    firsts, figures = np.searchsorted(pieces.owner, np.arange(len(drawn) + 1)), []
    for group in _choose_groups(pieces, drawn, wire, pen):
        if small[pieces.component[group]].all():
            continue
        hull, body = _hull(pieces.ends[group].ravel()), group if wire[group].all() else group[~wire[group]]
        points = np.concatenate([pieces.points[firsts[piece] : firsts[piece + 1]] for piece in body])
        size, leads = _sides(hull)[1], _leads(pieces, group, wires, hull, pen)
        close = letters[np.abs(letters - hull.mean()) < size]
        figures.append(Figure(points, hull, size, leads, close[inside(hull, close)], bool(wall[group].any())))
    return figures, int(characters.sum())
