"""What surrounds, touches and crosses symbols on real drawings."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from indexer.arrays import Array
from symspot.demo.symbols import arc
from training.drawing.families import random_mark
from training.drawing.lettering import Font, lines_of, random_word
from training.drawing.outlines import KINDS, OUTLINES, box, scaled
from training.drawing.scene import TOP, UNDERLAY, Mark, dashes, text_mark


class Site(NamedTuple):
    """A place to put clutter, and the page's habits. Lengths are in pixels."""

    centre: complex
    turn: complex  #: of length 1
    points: Array  #: of the symbol, from the centre and before the turn
    size: float
    reach: float  #: clutter stays about this near
    pen: float
    font: Font
    letter: float
    greys: bool  #: the page has tones besides black

    def placed(self, *points: complex) -> Array:
        """Return local points on the page."""
        return self.centre + self.turn * np.array(points, complex)

    def extent(self, way: complex) -> float:
        """Return how far the symbol reaches in a direction."""
        return float((self.points / way).real.max())

    def tone(self, rng: Generator, pale: float) -> float:
        """Return a darkness, which is a grey with this chance if the page has greys."""
        return rng.uniform(0.15, 0.65) if self.greys and rng.random() < pale else 1.0


def _way(rng: Generator) -> complex:
    return complex(1j ** int(rng.integers(4)))


def _word_at(rng: Generator, site: Site, word: str, at: complex, turn: complex) -> Mark:
    return text_mark(word, site.font, at, turn * site.letter, site.pen * rng.uniform(0.8, 1.2), site.tone(rng, 0.15))


def label(rng: Generator, site: Site) -> list[Mark]:
    """A tag beside the symbol, now and then touching it."""
    word, way, turn = random_word(rng, int(rng.integers(1, 7))), _way(rng), complex(rng.choice([1, 1, -1j]))
    half = np.array([lines_of(word, site.font)[1] + 1j, lines_of(word, site.font)[1] - 1j]) * turn * site.letter / 2
    gap = site.pen + site.letter * rng.uniform(-0.25, 0.9)
    away = site.extent(way) + np.abs((half / (way * site.turn)).real).max() + gap
    return [_word_at(rng, site, word, site.placed(way * complex(away, rng.normal(0, 0.35) * site.size))[0], turn)]


def pin_numbers(rng: Generator, site: Site, wires: list[Mark]) -> list[Mark]:
    """A number beside each wire, near the symbol."""
    marks = []
    for wire in wires:
        root, end = wire.lines[0]
        way = (end - root) / abs(end - root)
        at = root + way * site.letter * complex(rng.uniform(0.7, 1.8), rng.choice([-1, 1]) * rng.uniform(0.65, 1.0))
        marks.append(_word_at(rng, site, str(rng.integers(1, 16)), at, 1 if abs(way.real) > 0.7 else -1j))
    return marks


def overprint(rng: Generator, site: Site) -> list[Mark]:
    """A word across a large symbol."""
    at = site.placed(rng.choice(site.points) * rng.uniform(0.6, 1.2))[0]
    return (
        [_word_at(rng, site, random_word(rng, int(rng.integers(2, 6))), at, 1)] if site.size > 3 * site.letter else []
    )


def wall(rng: Generator, site: Site) -> list[Mark]:
    """A solid, hollow or shaded wall along one side, or along two."""
    marks, way, thick = [], _way(rng), max(2.5 * site.pen, site.size * rng.uniform(0.08, 0.4))
    fill, darkness = rng.choice([0, 0, 1, 1, 0.3 * site.greys]), site.tone(rng, 0.35)
    for side in (way, way * 1j)[: 1 + (rng.random() < 0.25)]:
        near = site.extent(side) + rng.choice([0, 0, rng.uniform(0, 0.25)]) * site.size
        first, last = -1j * site.reach * rng.uniform(0.6, 1), 1j * site.reach * rng.uniform(0.6, 1)
        outline = [site.placed(*side * (near + np.array([first, last, last + thick, first + thick, first])))]
        marks.append(Mark(outline, site.pen * rng.uniform(0.8, 2.2), darkness))
        marks += [Mark(outline, 0, fill * darkness, True)] if fill else []
    return marks


def crossing(rng: Generator, site: Site) -> list[Mark]:
    """A long line, a pair of them or an arc, right through."""
    way = _way(rng) if rng.random() < 0.5 else np.exp(2j * np.pi * rng.random())
    run, bend = np.linspace(-1, 1, 12) * site.reach, rng.choice([0, 0, 0, rng.normal(0, 0.4)]) / site.reach
    course = run + 1j * (bend * run**2 + site.size * rng.uniform(-0.6, 0.6))
    lines = [site.placed(*way * (course + 0.22j * site.size * k)) for k in range(1 + (rng.random() < 0.15))]
    if rng.random() < 0.2:
        lines = dashes(lines[0], max(4 * site.pen, site.size * rng.uniform(0.15, 0.8)))
    return [Mark(lines, site.pen * rng.choice([0.5, 0.5, 0.7, 0.7, 1, 1, 1.8]), site.tone(rng, 0.5))]


def leader(rng: Generator, site: Site) -> list[Mark]:
    """A straight or curved line from afar that ends on the symbol."""
    way = np.exp(2j * np.pi * rng.random()) if rng.random() < 0.6 else _way(rng)
    tip = site.points[np.argmax((site.points / way).real - np.abs((site.points / way).imag))]
    run, bend = np.linspace(0, site.reach, 8), rng.choice([0, 0, rng.normal(0, 0.6)]) / site.reach
    darkness, head = site.tone(rng, 0.3), 0.8 * site.letter * way
    course = [site.placed(*tip + way * (run + 1j * bend * run**2))]
    marks = [Mark(dashes(course[0], site.letter) if rng.random() < 0.2 else course, 0.8 * site.pen, darkness)]
    if rng.random() < 0.3:
        marks.append(Mark([site.placed(tip, tip + head * (1 + 0.25j), tip + head * (1 - 0.25j))], 0, darkness, True))
    return marks


def hatching(rng: Generator, site: Site) -> list[Mark]:
    """Hatching or a grid under the symbol, or under a part of it."""
    step = max(3.2 * site.pen, site.size * np.exp(rng.uniform(-2.3, 0)))
    darkness = site.tone(rng, 0.9 if step < 0.4 * site.size else 0.6)
    step = step if darkness < 1 else max(step, 0.3 * site.size)
    way, side = rng.choice([1, 1, np.exp(0.25j * np.pi)]), 0.9 * site.reach
    lines = []
    for turn in (way, way * 1j)[: rng.integers(1, 3)]:
        start = site.extent(turn * 1j) % step if rng.random() < 0.5 else rng.uniform(0, step)
        rows = start + step * np.arange(-int(side / step), int(side / step) * (rng.random() < 0.8) + 1)
        lines += [site.placed(turn * complex(-side, y), turn * complex(side, y)) for y in rows]
    boldest = 0.8 if darkness < 1 else 1.0 if step > 0.5 * site.size else 0.55
    return [Mark(lines, site.pen * rng.uniform(0.35, boldest), darkness, layer=UNDERLAY)]


def tiling(rng: Generator, site: Site) -> list[Mark]:
    """A grid of hairlines, so close that it looks grey. It keeps to the page, however the symbol is turned."""
    step, side = max(3.0, site.pen * rng.uniform(1.8, 4.5)), 0.9 * site.reach
    rows = np.arange(-side, side * rng.choice([1, 1, 1, rng.uniform(-0.2, 0.3)]), step)
    turn = np.exp(2j * np.pi * rng.random()) if rng.random() < 0.3 else 1
    lines = [np.array([complex(-side, y), complex(side, y)]) for y in rows]
    lines += [np.array([complex(x, -side), complex(x, rows[-1])]) for x in np.arange(-side, side, step)]
    darkness = rng.uniform(0.3, 0.75) * min(1, step / 4)
    return [Mark([site.centre + turn * line for line in lines], 0.45 * site.pen, darkness, layer=UNDERLAY)] * site.greys


def ceiling(rng: Generator, site: Site) -> list[Mark]:
    """A fine grid that the sides of the symbol lie on."""
    (left, right), (top, bottom) = ((-site.extent(-way), site.extent(way)) for way in (1, 1j))
    step, steps, side = max(bottom - top, 4 * site.pen), np.arange(3), 0.9 * site.reach
    columns, rows = (
        np.append(left - step * steps, right + step * steps),
        np.append(top - step * steps, bottom + step * steps),
    )
    lines = [site.placed(complex(x, -side), complex(x, side)) for x in columns if abs(x) < side]
    lines += [site.placed(complex(-side, y), complex(side, y)) for y in rows if abs(y) < side]
    middle = (left + right) / 2
    lines += [site.placed(complex(middle, y), complex(middle, np.sign(y) * side)) for y in (top, bottom)] * int(
        rng.integers(2)
    )
    return [Mark(lines, site.pen * rng.uniform(0.35, 0.7), site.tone(rng, 0.6), layer=UNDERLAY)]


def jambs(rng: Generator, site: Site) -> list[Mark]:
    """The ends of a wall on either side, as at a door or a window."""
    way, thick, marks = _way(rng), site.size * rng.uniform(0.06, 0.2), []
    for side in (1j, -1j):
        corners = np.array([0, site.reach / 2, site.reach / 2 + thick / side, thick / side, 0]) * side
        start = site.extent(way) - thick * rng.choice([0, 0.5]) + side * site.extent(way * side)
        marks.append(Mark([site.placed(*way * (start + corners))], site.pen * 1.5, filled=thick < 0.12 * site.size))
    return marks


def tint(rng: Generator, site: Site) -> list[Mark]:
    """A flat grey area."""
    area = scaled(box(), site.reach * rng.uniform(0.5, 1), site.reach * complex(*rng.uniform(-0.5, 0.5, 2)))
    return [Mark([site.placed(*area[0].points)], 0, rng.uniform(0.05, 0.35), True, UNDERLAY)] if site.greys else []


def furniture(rng: Generator, site: Site) -> list[Mark]:
    """A large shape in grey under the symbol, or in black beside it."""
    darkness, size, way = site.tone(rng, 0.8), site.size * rng.uniform(0.4, 1.3), _way(rng)
    away = site.size * rng.uniform(0, 1) if darkness < 1 else site.extent(way) + size * rng.uniform(1.0, 1.4)
    strokes = OUTLINES[str(rng.choice(KINDS))](rng, rng.uniform(0.4, 1), 2)
    strokes += random_mark(rng, strokes)  # so that it is not by chance one of the page's symbols
    lines = [site.placed(*s.points) for s in scaled(strokes, size * way, way * complex(away, rng.normal(0, size / 2)))]
    return [Mark(lines, site.pen * rng.uniform(0.6, 1.1), darkness, layer=UNDERLAY)]


def cloud(rng: Generator, site: Site) -> list[Mark]:
    """The scallops of a revision cloud."""
    radius, way = site.size * rng.uniform(0.15, 0.4), np.exp(2j * np.pi * rng.random())
    aside, count = 1j * site.size * rng.uniform(-0.5, 0.5), int(site.reach / radius / 2)
    lines = [site.placed(*way * arc(2 * radius * k + aside, radius, 180, 360).points) for k in range(-count, count + 1)]
    return [Mark(lines, site.pen * rng.uniform(0.6, 1.2), site.tone(rng, 0.3), layer=TOP)]


def notes(rng: Generator, site: Site) -> list[Mark]:
    """Lines of text, perhaps in a ruled table."""
    pitch, case = site.letter * rng.uniform(1.4, 2.2), str.lower if rng.random() < 0.3 else str.upper
    rows, side = np.arange(-0.5 * site.reach, 0.6 * site.reach, pitch)[:6], 0.7 * site.reach
    words = max(1, min(4, int(side / site.letter / 2.5)))
    texts = [case(" ".join(random_word(rng, int(rng.integers(1, 6))) for _ in range(words))) for _ in rows]
    marks = [_word_at(rng, site, text, site.centre + 1j * y, 1) for text, y in zip(texts, rows, strict=True)]
    if rng.random() < 0.4:
        rules = [site.centre + 1j * y + np.array([-side, side]) for y in np.append(rows, rows[-1] + pitch) - pitch / 2]
        posts = [rules[0][0] + x + np.array([0, 1j * pitch * len(rows)]) for x in (0, rng.uniform(0, side), 2 * side)]
        marks.append(Mark(rules + posts, site.pen))
    return marks


def wiring(rng: Generator, site: Site) -> list[Mark]:
    """Wires that turn, cross and join."""
    step, marks = site.reach / rng.integers(3, 6), []
    for _ in range(rng.integers(2, 7)):
        moves = rng.integers(-3, 4, 4) * 1j ** (np.arange(4) + rng.integers(2))
        course = site.centre + step * (np.cumsum(moves) - moves.sum() / 2) / 2
        marks.append(Mark([course], site.pen * rng.choice([1, 1, 1, 2.5])))
        marks += [Mark([arc(course[1], 2 * site.pen).points], 0, filled=True)] if rng.random() < 0.3 else []
    return marks


#: With the chance that a symbol on a page of usual clutter has it.
NEAR_SYMBOLS: list[tuple[Callable[[Generator, Site], list[Mark]], float]] = [
    (label, 0.6),
    (label, 0.3),
    (overprint, 0.1),
    (wall, 0.2),
    (crossing, 0.17),
    (crossing, 0.05),
    (leader, 0.17),
    (hatching, 0.13),
    (tiling, 0.07),
    (ceiling, 0.05),
    (jambs, 0.05),
    (tint, 0.1),
    (furniture, 0.2),
    (cloud, 0.02),
]
ELSEWHERE = [notes, notes, notes, wiring, wiring, hatching, furniture, wall]
