"""Decide what in an example is the symbol, and what is a lead, a wire, lettering, or a stray line."""

import itertools
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.strokes.lettering import TALLEST_LETTER, is_winding, is_word
from indexer.strokes.paths import FREE_FINISH, FREE_START, JUNCTION, ends_of
from indexer.strokes.vectorize import Strokes, vectorize
from retrieval.query.model import BODY, LEAD, PAPER, STRAY, TEXT, WIRE

#: A piece of ink at the border is a neighbour's scrap if it has less than this share of the largest piece.
SCRAP_SHARE = 0.3
#: With less than this share of its area it is one even in a picture that has no margin.
CRUMB_SHARE = 0.03
#: One with a single wire is kept if it has this share besides the wire, like the far plate of a flange.
WIRED_SHARE = 0.08
#: A letter is at most this share of the symbol's size.
LETTER_SHARE = 0.45
#: Leads make up at most this share of a symbol's strokes. Past it, as in a cross, they are the symbol.
MOST_LEAD = 0.7
#: Pens. Ink that meets the border over no more than this is a stroke that the border cut.
WIDEST_CUT = 2.5


class Roles(NamedTuple):
    """An example taken apart."""

    picture: Array  #: the role of every pixel
    leads: Array  #: (n, 2, 2) root and tip of each lead and wire
    wires: Array  #: which of them are wires
    bare: Array  #: mask of the body and its leads alone, whole also where a stray line crossed them
    cut_through: bool  #: one side of the border cuts strokes that would have met beyond it


class _Lines(NamedTuple):
    """An example's segments as plain arrays."""

    ends: Array  #: (n, 2, 2)
    lengths: Array
    component: Array
    free: Array  #: (n, 2): nothing is attached at this end
    at_border: Array  #: (n, 2)
    margin: int  #: pixels of padding round the picture

    @property
    def cut(self) -> Array:
        return self.free & self.at_border


def _lines_of(strokes: Strokes, margin: int) -> _Lines:
    segments = strokes.segments
    ends = ends_of(segments).astype(float)
    free = np.column_stack([segments["marks"] & FREE_START, segments["marks"] & FREE_FINISH]) != 0
    gaps = np.minimum(ends, np.array(strokes.ink.shape[::-1]) - ends).min(axis=2) - margin
    at_border = gaps <= (strokes.pen / 2 if margin else strokes.pen + 1)
    return _Lines(ends, np.hypot(*(ends[:, 1] - ends[:, 0]).T), segments["component"], free, at_border, margin)


def _paint(shape: tuple[int, ...], lines: Array, width: float) -> Array:
    canvas = np.zeros(shape, np.uint8)
    cv2.polylines(canvas, list(((lines - 0.5) * 16).astype(np.int32)), False, 1, max(1, round(width)), shift=4)
    return canvas.view(bool)


def _is_tight(lines: _Lines) -> bool:
    """Say whether the symbol itself reaches the border, so that reaching it does not make a stroke foreign."""
    inner = ~lines.cut.any(axis=1)
    if not inner.any():
        return True
    largest = np.bincount(lines.component, lines.lengths * inner).argmax()
    body = inner & (lines.component == largest)
    return bool(
        lines.at_border[body].any() or lines.lengths[body].sum() < lines.lengths[~inner].sum() * (1 - MOST_LEAD)
    )


def _with_cuts_drawn_on(ink: Array, pen: float, margin: int) -> Array:
    """Pad the picture and draw the cut strokes on into the padding, so that even a stub survives thinning."""
    padded = cv2.copyMakeBorder(ink, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    wide = np.ones((1, round(WIDEST_CUT * pen) | 1), np.uint8)
    for view in (padded, padded[::-1], padded.T, padded.T[::-1]):
        view[:margin, cv2.morphologyEx(np.ascontiguousarray(view[:1]), cv2.MORPH_OPEN, wide)[0] != 0] = 0
    return padded


def _depth_in(points: Array, tests: Array) -> Array:
    """Return how far inside the convex hull of the points each test point is; negative is outside."""
    hull = cv2.convexHull(points.reshape(-1, 2).astype(np.float32))
    return np.array([cv2.pointPolygonTest(hull, point, True) for point in tests.tolist()])


def _lettering(boxes: Array, lines: _Lines, largest: int, pen: float) -> Array:
    """Say by component whether it is lettering: words, and what stands among them or alone beside a wire."""
    sides = np.column_stack([boxes["x1"] - boxes["x0"], boxes["y1"] - boxes["y0"]])
    centres = np.column_stack([boxes["x0"], boxes["y0"]]) + sides / 2
    wired = np.bincount(lines.component, lines.cut.any(axis=1)) > 0
    small = ~wired & (sides.min(axis=1) <= min(TALLEST_LETTER * pen, LETTER_SHARE * sides[largest].max()))
    small[largest] = False
    within = _depth_in(lines.ends[lines.component == largest], centres) > 0
    # Two like marks beside a symbol, such as the arrows of a lamp, are its own. Digits are more winding.
    winding = wired.any() & is_winding(boxes) & ~within
    text = small & ((boxes["letters"] > 2) | (within & ((boxes["letters"] > 0) | is_word(boxes))) | winding)
    if text.any():
        height = np.median(sides[text].max(axis=1))
        alike = np.abs(sides - height).min(axis=1) <= 0.2 * height
        text |= small & (alike | (_depth_in(lines.ends[text[lines.component]], centres) >= 0))
    return text


def _on_through_lines(lines: _Lines, strokes: Strokes, main: Array) -> Array:
    """Say by segment whether it is on a straight line from border to border that is not the symbol's.

    `main` holds the ends of the main piece's uncut segments.
    """
    pen, on_line = strokes.pen, np.zeros(len(lines.ends), bool)
    crossings = lines.ends[lines.cut].clip(lines.margin, np.array(strokes.ink.shape[::-1]) - lines.margin)
    near_ink = cv2.dilate(strokes.ink, np.ones((3, 3), np.uint8))
    for start, finish in itertools.combinations(crossings, 2):
        x, y = np.linspace(start, finish, 64).astype(int).T
        if not near_ink[y, x].all() or (length := np.hypot(*(finish - start))) < 4 * pen:
            continue
        normal = np.array([start[1] - finish[1], finish[0] - start[0]]) / length
        own = np.abs((lines.ends - start) @ normal).max(axis=1) <= pen + 1
        own |= (np.abs(lines.ends[:, :, None] - [start, finish]).max(axis=3).min(axis=2) <= lines.margin + pen).all(
            axis=1
        )
        aside = (main - start) @ normal
        rest = main[np.abs(aside).max(axis=1) > pen + 1]
        # A line along the symbol's axis is its wire, and one that ends on its outline is its own.
        axial = len(rest) > 0 and abs(aside.max() + aside.min()) < 1.5 * pen and np.abs(finish - start).min() < pen
        if len(rest) and not axial and _depth_in(rest, np.array([start, finish])).max() < -pen:
            on_line |= own
    return on_line


def _stray(lines: _Lines, strokes: Strokes) -> tuple[Array, int]:
    """Say by segment whether it is a line right through the picture or a scrap; also find the main piece."""
    uncut = ~lines.cut.any(axis=1)
    totals = np.bincount(lines.component, lines.lengths * np.where(uncut, 1, 0.01))
    largest = int(totals.argmax())
    contacts = np.bincount(lines.component, lines.at_border.sum(axis=1))
    scraps = (contacts > 0) & (totals < np.where(contacts == 1, WIRED_SHARE, SCRAP_SHARE) * totals[largest])
    return _on_through_lines(lines, strokes, lines.ends[uncut & (lines.component == largest)]) | scraps[
        lines.component
    ], largest


def _is_lead(lines: _Lines, ink: Array, own: Array, index: int, side: int, pen: float) -> bool:
    """Say whether a free end sticks out of the symbol."""
    tip, rest = lines.ends[index, side], own & (np.arange(len(own)) != index)
    if lines.lengths[index] < 1 or not (lines.component[rest] == lines.component[index]).any():
        return False
    outward = (tip - lines.ends[index, 1 - side]) / lines.lengths[index]
    past_tip = (lines.ends[rest] - tip) @ outward
    if past_tip.max() < -2 * pen or (past_tip.max() < -pen and not lines.cut.any()):
        return True
    if past_tip.max() > pen or lines.cut.any() or past_tip[~lines.free[rest]].max(initial=-np.inf) > -2 * pen:
        return False
    # Level with other tips: so are a gate's inputs, but also a capacitor's plates, which are free at both ends.
    others = lines.ends[lines.free & own[:, None]] - tip
    for other in others[
        (others @ outward < -pen) & (np.abs(others @ [-outward[1], outward[0]]) < -0.25 * (others @ outward))
    ]:
        x, y = (tip + np.linspace(0, 1, 16)[:, None] * other).astype(int).T
        if ink[y, x].all():
            return False
    return True


def _find_leads(strokes: Strokes, lines: _Lines, own: Array) -> tuple[Array, Array]:
    """Return root and tip of the leads and wires, and which are wires. The root is the first junction."""
    junctions = strokes.vertices[strokes.vertices["marks"] & JUNCTION != 0]
    junctions, pen = np.column_stack([junctions["x"], junctions["y"]]), strokes.pen
    leads, wires = [], []
    for index, side in np.argwhere(lines.free & own[:, None] & (lines.lengths[:, None] > 0)):
        if lines.cut[index, side] or _is_lead(lines, strokes.ink, own, index, side, pen):
            tip, length = lines.ends[index, side], lines.lengths[index]
            inward = (lines.ends[index, 1 - side] - tip) / length
            along, aside = (junctions - tip) @ inward, np.abs((junctions - tip) @ [-inward[1], inward[0]])
            leads.append((tip + inward * along[(aside <= pen) & (along > 0)].min(initial=length), tip))
            wires.append(lines.cut[index, side])
    return np.array(leads).reshape(-1, 2, 2), np.array(wires, bool)


def _is_cut_through(lines: _Lines, own: Array, pen: float) -> bool:
    """Wires leave square to the border, or else singly. Two slanted strokes at the border are an outline."""
    run = np.abs(lines.ends[:, 1] - lines.ends[:, 0])
    slanted = own & lines.at_border.any(axis=1) & (run.min(axis=1) > 0.25 * run.max(axis=1)) & (lines.lengths > 2 * pen)
    directions = np.arctan2(*(lines.ends[slanted, 1] - lines.ends[slanted, 0]).T)
    return bool(slanted.any() and np.abs(np.sin(directions - directions[0])).max() > 0.4)


def _paint_roles(strokes: Strokes, lines: _Lines) -> Roles:
    ink, pen, wide = strokes.ink != 0, strokes.pen, 2 * strokes.pen + 2
    stray, largest = _stray(lines, strokes)
    text = _lettering(strokes.components, lines, largest, pen)[lines.component] & ~stray
    own = ~stray & ~text
    leads, wires = _find_leads(strokes, lines, own)
    outward = leads[:, 1] - leads[:, 0]
    reach = np.hypot(*outward.T)
    if reach[~wires].sum() > MOST_LEAD * lines.lengths[own].sum():
        leads, wires, outward, reach = leads[wires], wires[wires], outward[wires], reach[wires]
    stems = leads.copy()
    stems[:, 0] += outward * np.minimum(1, (wide + pen) / 2 / reach)[:, None]
    solid = cv2.dilate(strokes.cores, np.ones((round(wide),) * 2, np.uint8)) != 0
    kept = _paint(ink.shape, lines.ends[own], pen + 1) | solid
    attached = _paint(
        ink.shape, lines.ends[own & ~np.isin(lines.ends @ [1, 1j], leads[:, 1] @ [1, 1j]).any(axis=1)], pen + 1
    )
    picture = np.where(ink, BODY, PAPER).astype(np.uint8)
    picture[ink & _paint(ink.shape, lines.ends[text], wide) & ~kept] = TEXT
    picture[ink & _paint(ink.shape, stems[~wires], wide) & ~attached] = LEAD
    picture[ink & _paint(ink.shape, stems[wires], wide) & ~attached] = WIRE
    foreign = ink & _paint(ink.shape, lines.ends[stray], wide)
    picture[foreign] = STRAY
    bare = (picture == BODY) | (picture == LEAD) | (picture == WIRE) | (foreign & kept)
    return Roles(picture, leads, wires, bare, _is_cut_through(lines, own & (lines.component == largest), pen))


def _crumbs(ink: Array) -> Array:
    """Return a mask of the pieces at the border that are too small to have a shape."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    areas = stats[:, cv2.CC_STAT_AREA]
    crumb = np.isin(np.arange(len(areas)), np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]]))
    crumb &= areas < CRUMB_SHARE * areas[1:].max()
    crumb[0] = False
    return np.take(crumb, labels.astype(np.intp))


def assign_roles(ink: Array, pen: float) -> Roles:
    """Give every pixel of an example's mask its role."""
    crumbs = _crumbs(ink)
    roles = _assign(np.where(crumbs, 0, ink), pen)
    roles.picture[crumbs] = STRAY
    return roles


def _assign(ink: Array, pen: float) -> Roles:
    plain = Roles(np.where(ink, BODY, PAPER).astype(np.uint8), np.empty((0, 2, 2)), np.empty(0, bool), ink != 0, False)
    sides = [side.any() for side in (ink[:2], ink[-2:], ink[:, :2], ink[:, -2:])]
    strokes = vectorize(ink, pen)
    lines = _lines_of(strokes, 0)
    if len(lines.ends) == 0:
        return plain
    if not any(sides) or (all(sides) and _is_tight(lines)):
        roles = _paint_roles(strokes, lines._replace(at_border=lines.at_border & False))
    else:
        margin = round(3 * pen) + 2
        strokes = vectorize(_with_cuts_drawn_on(ink, pen, margin), pen)
        picture, leads, wires, bare, cut_through = _paint_roles(strokes, _lines_of(strokes, margin))
        inside = slice(margin, -margin), slice(margin, -margin)
        roles = Roles(picture[inside], leads - margin, wires, bare[inside], cut_through)
    edge = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) != 0
    return roles if (roles.picture[edge] == BODY).any() else plain
