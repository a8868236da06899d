"""Made-up symbols, and twins of them that differ by one stroke, ring, box or fill."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from indexer.arrays import Array
from symspot.demo.symbols import Design, arc, line, polygon
from training.drawing.lettering import Font, lines_of, random_word
from training.drawing.outlines import CLOSED, KINDS, OTHERS, OUTLINES, box, scaled

#: Pixels along the picture in which symbols are compared, and along the symbol in it.
_SIDE, _SPAN = 72, 64
#: The share of families that are a bare word.
WORDS = 0.09
#: The pens of a symbol's marks, over that of its outline.
MARKS_PENS = (1, 1, 1, 1, 0.55, 0.3)


class Model(NamedTuple):
    """One class of symbol."""

    pieces: list[Design]  #: the outline, then its marks
    ports: list[tuple[complex, float]]  #: the direction of each wire, and how far it is off the axis
    room: float = 0.0  #: half the height that lettering inside may take; 0 for none
    word: str = ""  #: if the symbol is only that
    dashed: bool = False
    marks_pen: float = 1.0  #: that of the marks, over that of the outline
    built_in: bool = False  #: it stands against a wall, or in one

    @property
    def strokes(self) -> Design:
        """All of its strokes."""
        return [stroke for piece in self.pieces for stroke in piece]


def along(lines: list[Array], step: float) -> Array:
    """Return points at about even steps along polylines."""
    spread = []
    for points in lines:
        run = np.append(0, np.cumsum(np.abs(np.diff(points))))
        spread.append(np.interp(np.linspace(0, run[-1], 2 + int(run[-1] / step)), run, points))
    return np.concatenate(spread)


def points_of(strokes: Design) -> Array:
    """Return points along strokes."""
    return along([stroke.points for stroke in strokes], 0.06)


def farthest(points: Array, direction: complex, aside: float = 0.0) -> complex:
    """Return where a ray from outside, a little off the axis, first meets the points."""
    turned = points / direction - 1j * aside
    return complex((turned[np.argmax(turned.real - 8 * np.abs(turned.imag))].real + 1j * aside) * direction)


def _small_shape(rng: Generator) -> Design:
    shapes = [
        [arc(0, 1)],
        [arc(0, 1)],
        [arc(0, 1, filled=True)],
        box(rng.uniform(0.5, 1)),
        [polygon(-1 - 0.6j, 1, -1 + 0.6j, filled=rng.random() < 0.7)],
        [line(-1j, 1j)],
        [line(-1 - 1j, 1 + 1j), line(1 - 1j, -1 + 1j)],
        [polygon(*arc(-0.5, 1.2, -90, 90).points)],
        [line(-0.6 - 0.8j, 0.6, -0.6 + 0.8j)],
    ]
    return shapes[rng.integers(len(shapes))]


def _arrow(rng: Generator, start: complex, end: complex, size: float) -> Design:
    head, turn = [polygon(-1.3 - 0.6j, 1, -1.3 + 0.6j, filled=True)], np.exp(1j * np.angle(end - start))
    return [line(start, end), *scaled(head, 0.6 * size * turn, start + rng.uniform(0.3, 0.8) * (end - start))]


def random_mark(rng: Generator, strokes: Design) -> Design:
    """Return something that a draughtsman might add to a symbol."""
    points, way, size = points_of(strokes), 1j ** int(rng.integers(4)), rng.uniform(0.16, 0.42)
    edge, kind = farthest(points, way), rng.integers(16)
    if kind < 2:  # in the middle
        return scaled(_small_shape(rng), way * size * 1.2, rng.choice([0, 0, 0.4]) * way)
    if kind == 2:  # one or several lines across
        rows = [[0.0], [0.0], [-0.25, 0.25], [rng.uniform(0.4, 0.8)], [-0.5, 0, 0.5], [-0.6, -0.3, 0, 0.3, 0.6]]
        return [line(farthest(points, way, y), farthest(points, -way, -y)) for y in rows[rng.integers(6)]]
    if kind == 3:  # diagonals
        slants = (way * np.exp(0.25j * np.pi), way * np.exp(-0.25j * np.pi))[: rng.integers(1, 3)]
        return [line(points[np.argmax((points / k).real)], points[np.argmin((points / k).real)]) for k in slants]
    if kind == 4:  # a chord, perhaps with an arrowhead
        start, end = rng.choice(points, 2)
        return _arrow(rng, start, end, size)[: 1 + (rng.random() < 0.6)]
    if kind == 5:  # a hook on the end of a stroke
        end = strokes[rng.integers(len(strokes))].points[-rng.integers(2)]
        return [line(end, end + way * size * 1.3 * rng.choice([1, 0.8 + 0.6j]))]
    if kind == 6:  # a bubble against the outline
        return scaled([arc(0, 1, filled=rng.random() < 0.25)], 0.7 * size, edge + way * 0.7 * size)
    if kind in (7, 8):  # something on a stem
        tip, size = edge + way * rng.uniform(0.5, 1.3), 1.7 * size
        shape = scaled(_small_shape(rng), way * size)
        return [line(edge, tip), *scaled(shape, 1, tip - farthest(points_of(shape), -way))]
    if kind == 9:  # a detached arrow or bar beside it
        at = way * ((points / way).real.max() + rng.uniform(0.25, 0.5))
        arrow = [line(-0.7j, 0.7j), line(0.2 + 0.35j, 0.7j, -0.2 + 0.35j)][: rng.integers(1, 3)]
        return scaled(arrow, way * rng.choice([1, 0.5 + 0.4j]), at)
    if kind == 10:  # the outline again, inside
        return scaled(strokes[:1], rng.uniform(0.45, 0.8), 0)
    if kind == 11:  # a filled half or band
        low, high = [(0, 9), (-0.3, 0.3)][rng.integers(2)]
        turned = points_of(strokes[:1]) / way
        return [polygon(*(turned.real.clip(low, high) + 1j * turned.imag) * way, filled=True)]
    if kind == 12:  # one side again, a little outside
        across = np.linspace(-0.9, 0.9, 9) * np.abs((points / way).imag).max()
        return [line(*np.array([farthest(points, way, y) for y in across]) + way * rng.uniform(0.15, 0.3))]
    if kind > 13:  # a small symbol within it, as the diode in a transistor
        inner = OTHERS[str(rng.choice(["diode", "triangle", "arrow", "bars", "comb", "zigzag", "coil"]))](rng, 0.7, 2)
        inner = [stroke._replace(filled=rng.random() < 0.5 and len(stroke.points) == 4) for stroke in inner]
        return scaled(inner, way * size * 1.1, complex(*rng.uniform(-0.45, 0.45, 2)))
    return scaled(_small_shape(rng), way * 0.7 * size, rng.choice(points) * rng.uniform(0.3, 1))


def _enclosure(rng: Generator, strokes: Design) -> Design:
    points, slack = points_of(strokes), rng.uniform(1.0, 1.35)
    if rng.random() < 0.5:
        return [arc(0, slack * np.abs(points).max())]
    wide, tall = np.abs(points.real).max(), np.abs(points.imag).max()
    return scaled(box(rng.choice([1, tall / wide])), slack * max(wide, tall))


def _toggle_fill(rng: Generator, pieces: list[Design]) -> list[Design]:
    closed = [
        (k, n) for k, piece in enumerate(pieces) for n, s in enumerate(piece) if abs(s.points[0] - s.points[-1]) < 1e-6
    ]
    if not closed:
        return pieces
    k, n = closed[rng.integers(len(closed))]
    whole = rng.random() < 0.5
    changed = [
        s._replace(filled=not s.filled) if m == n or (whole and (k, m) in closed) else s
        for m, s in enumerate(pieces[k])
    ]
    return [*pieces[:k], changed, *pieces[k + 1 :]]


def _word_model(word: str, font: Font) -> Model:
    lines, width = lines_of(word, font)
    return Model([[line(*points * 2 / max(width, 1.0), filled=font.filled) for points in lines]], [], word=word)


def other_word(rng: Generator, word: str) -> str:
    """Return a word with one sign changed or added."""
    at, sign = rng.integers(len(word)), random_word(rng, 1)
    return str(rng.choice([word[:at] + sign + word[at + 1 :]] * 3 + [word + sign, sign + word]))


def _with_bubbles(rng: Generator, model: Model) -> Model:
    """Put a small ring on the ports of one side, or on all."""
    points, radius, side = points_of(model.strokes), rng.uniform(0.1, 0.2), rng.choice([0, 1, -1])
    rings = [arc(farthest(points, way, aside) + way * radius, radius) for way, aside in model.ports if way != side]
    return model._replace(pieces=[*model.pieces, rings]) if rings else model


def _twin(rng: Generator, model: Model, kind: str, seed: int, h: float, n: int) -> Model:
    pieces, change = model.pieces, rng.integers(16)
    if rng.random() < 0.06:
        return _with_bubbles(rng, model)
    if len(pieces) > 1 and len(pieces[-1]) > 1 and rng.random() < 0.4:  # its last mark is the other way round
        middle = points_of(pieces[-1][:1]).mean()
        return model._replace(pieces=[*pieces[:-1], scaled(pieces[-1], -1, 2 * middle)])
    if change < 6:
        return model._replace(pieces=[*pieces, random_mark(rng, pieces[0])])
    if change < 8:
        return model._replace(pieces=_toggle_fill(rng, pieces))
    if change == 8:
        return model._replace(pieces=[*pieces, _enclosure(rng, model.strokes)])
    if change == 9:
        other = str(rng.choice([*CLOSED] if kind in CLOSED else KINDS))
        return model._replace(pieces=[OUTLINES[other](rng, h, n), *pieces[1:]])
    if change == 10:
        return model._replace(pieces=[OUTLINES[kind](np.random.default_rng(seed), h, n + 1), *pieces[1:]])
    if change == 11:
        squeeze = rng.uniform(1.3, 1.9) ** rng.choice([-1, 1])
        stretched = [scaled(piece, 1, squeeze=squeeze) for piece in pieces]
        return model._replace(dashed=True) if rng.random() < 0.3 else model._replace(pieces=stretched, room=0.0)
    k = rng.integers(len(pieces)) if change == 12 else len(pieces) - 1
    piece = pieces[k]
    if change < 14:  # one stroke or one mark less
        rest = [stroke for m, stroke in enumerate(piece) if m != len(piece) - 1] if k == 0 else []
        return model._replace(pieces=[*pieces[:k], rest, *pieces[k + 1 :]]) if k or rest else model
    last = piece[-1]  # its last stroke points the other way
    turned = last._replace(points=2 * last.points.mean() - last.points)
    return model._replace(pieces=[*pieces[:k], [*piece[:-1], turned]])


def _picture(model: Model) -> tuple[Array, Array]:
    """Return a symbol's ink at a standard size, and each pixel's distance from it."""
    points, ink = points_of(model.strokes), np.zeros((_SIDE, _SIDE), np.uint8)
    middle = complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2
    zoom = _SPAN / max(np.ptp(points.real), np.ptp(points.imag), 1e-6)
    for stroke in scaled(model.strokes, zoom, (_SIDE - 1) / 2 * (1 + 1j) - middle * zoom):
        corners = [np.rint(stroke.points.view(float).reshape(-1, 2)).astype(np.int32)]
        cv2.polylines(ink, corners, False, 1)
        if stroke.filled and not model.word:
            cv2.fillPoly(ink, corners, 1)
    return ink.view(bool), cv2.distanceTransform(1 - ink, cv2.DIST_L2, 3)


def _difference(one: tuple[Array, Array], other: tuple[Array, Array]) -> float:
    """Return the Hausdorff distance of two pictures as a share of their size, however one is turned or mirrored."""
    poses = [[np.rot90(each.T if mirrored else each, k) for each in one] for k in range(4) for mirrored in (0, 1)]
    return float(min(max(other[1][ink].max(), gaps[other[0]].max()) for ink, gaps in poses) / _SPAN)


def random_ports(rng: Generator) -> list[tuple[complex, float]]:
    """Return where a symbol has wires."""
    choices: list[list[tuple[complex, float]]] = [
        [],
        [(1, 0), (-1, 0)],
        [(-1, 0)],
        [(1j, 0)],
        [(1, 0), (-1, 0.4), (-1, -0.4)],
        [(-1, 0), (1j, -0.4), (-1j, 0.4)],
    ]
    return choices[rng.choice(np.repeat(range(len(choices)), [3, 6, 2, 1, 1, 1]))]


def _with_room(model: Model) -> Model:
    """Take the lettering out of a symbol that has a fill or a mark in its place. A line right across may stay."""
    for stroke in [stroke for piece in model.pieces[1:] for stroke in piece] if model.room else ():
        points = points_of([stroke])
        is_line = len(stroke.points) == 2 and np.ptp(points.real) > 1.5 and np.ptp(points.imag) < 0.1
        if not is_line and ((np.abs(points.real) < 0.7) & (np.abs(points.imag) < 0.7 * model.room)).any():
            return model._replace(room=0.0)
    return model._replace(room=0.0) if any(stroke.filled for stroke in model.pieces[0]) else model


def _family(rng: Generator, font: Font, detail: float, twins: int) -> list[Model]:
    if rng.random() < WORDS:
        word = random_word(rng, int(rng.integers(1, 5)))
        return [_word_model(text, font) for text in dict.fromkeys([word, *(other_word(rng, word) for _ in range(3))])]
    kind, seed = str(rng.choice(KINDS)), int(rng.integers(1 << 30))
    if rng.random() < 0.15:
        kind = str(rng.choice([*CLOSED]))
    h, n = rng.uniform(0.35, 1.0), int(rng.integers(1, int(2 + 3 * detail)))
    pieces = [OUTLINES[kind](np.random.default_rng(seed), h, n)]
    lettered = kind in CLOSED and detail > 0.2 and rng.random() < 0.6
    for _ in range(rng.binomial(4, (0.06 if lettered else 0.3) * detail + 0.04)):
        pieces.append(random_mark(rng, pieces[0]))
    if not lettered and rng.random() < 0.15 * detail:
        start, end = rng.choice(points_of(pieces[0]), 2) * 0.8
        pieces.append(_arrow(rng, start, end, rng.uniform(0.2, 0.35)))
    if rng.random() < 0.12 and not lettered:
        pieces = _toggle_fill(rng, pieces)
    if rng.random() < 0.14 * detail:
        pieces.append(_enclosure(rng, pieces[0]))
    room = float(np.ptp(points_of(pieces[0]).imag)) / 2 if lettered else 0.0
    base = Model(
        pieces, [] if kind in ("fixture", "door") else random_ports(rng), room, marks_pen=rng.choice(MARKS_PENS)
    )
    base = base._replace(built_in=not base.ports and rng.random() < (0.9 if kind == "door" else 0.3))
    base = _with_bubbles(rng, base) if rng.random() < 0.12 * detail else base
    return [_with_room(model) for model in (base, *(_twin(rng, base, kind, seed, h, n) for _ in range(twins)))]


def random_models(rng: Generator, font: Font, size: float, pen: float, count: int) -> list[Model]:
    """Return symbols in a few families. At this size and pen, in pixels, any two can be told apart."""
    detail, least = float(np.clip((size / pen - 7) / 22, 0, 1)), max(0.04, (1.0 + 0.8 * pen) / size)
    models: list[Model] = []
    pictures: list[tuple[Array, Array]] = []
    while len(models) < count:
        for model in _family(rng, font, detail, int(rng.integers(1, 5))):
            points = points_of(model.strokes)
            if (
                min(np.ptp(points.real), np.ptp(points.imag)) < 0.15
                or len(model.strokes[0].points) == len(model.strokes) + 1 == 2
            ):
                continue
            picture = _picture(model)
            rivals = (seen for other, seen in zip(models, pictures, strict=True) if other.dashed == model.dashed)
            if all(_difference(picture, seen) > least for seen in rivals):
                models.append(model)
                pictures.append(picture)
    return models
