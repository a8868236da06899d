"""The main shapes of made-up symbols. Each is about 2 long, and is drawn at random within its kind."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from indexer.arrays import Array
from symspot.demo.symbols import Design, arc, line, polygon

#: Takes the half height and the number of repeats, which twins may differ in.
Outline = Callable[[Generator, float, int], Design]


def scaled(strokes: Design, factor: complex, shift: complex = 0, squeeze: float = 1.0) -> Design:
    """Squeeze strokes in y, then turn and resize them by a complex factor, then move them."""
    return [s._replace(points=(s.points.real + 1j * squeeze * s.points.imag) * factor + shift) for s in strokes]


def rounded(points: Array, times: int = 2) -> Array:
    """Cut the corners of a polyline (Chaikin's method). A closed one stays closed."""
    closed = points[0] == points[-1]
    for _ in range(times):
        cut = np.column_stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]]).ravel() / 4
        points = np.append(cut, cut[0]) if closed else np.concatenate([points[:1], cut[1:-1], points[-1:]])
    return points


def box(h: float = 1.0, radius: float = 0.0) -> Design:
    """Return a rectangle from -1 to 1 and from -h to h, with corners of some radius."""
    if not radius:
        return [polygon(-1 - 1j * h, 1 - 1j * h, 1 + 1j * h, -1 + 1j * h)]
    x, y = 1 - radius, h - radius
    centres = complex(x, y), complex(-x, y), complex(-x, -y), complex(x, -y)
    return [
        polygon(*np.concatenate([arc(at, radius, 90 * k, 90 * k + 90).points[::3] for k, at in enumerate(centres)]))
    ]


def _regular(rng: Generator, h: float, n: int) -> Design:
    sides = int(rng.choice([3, 3, 4, 5, 6, 6, 8]))
    return [polygon(*np.exp(2j * np.pi * (np.arange(sides) + rng.integers(2) / 2) / sides))]


def _tag(rng: Generator, h: float, n: int) -> Design:
    h *= rng.uniform(0.3, 0.7)
    tail = [[], [-1 - h], [-1 + h]][rng.integers(3)]
    return [polygon(-1 - 1j * h, 1 - h - 1j * h, 1, 1 - h + 1j * h, -1 + 1j * h, *tail)]


def _gate(rng: Generator, h: float, n: int) -> Design:
    h = max(h, 0.6)
    if rng.random() < 0.5:
        return [polygon(-1 + 1j * h, -1 - 1j * h, *arc(1 - h, h, -90, 90).points)]
    side, back = (
        rounded(np.array([-1 - 1j * h, 0.4 - 1j * h, 1]), 3),
        rounded(np.array([-1 + 1j * h, -0.4, -1 - 1j * h])),
    )
    return [polygon(*side, *side[::-1].conj(), *back)]


def _blob(rng: Generator, h: float, n: int) -> Design:
    angles = np.linspace(0, 2 * np.pi, 60)
    radii = 1 + sum(rng.normal(0, 0.22 / k) * np.cos(k * angles) for k in (2, 3, 4))
    return scaled([polygon(*(radii * np.exp(1j * angles))[:-1])], 1, squeeze=max(h, 0.6))


def _on_grid(rng: Generator, count: int, h: float) -> Array:
    cells = rng.choice(25, count, replace=False)
    return np.asarray((cells % 5 - 2) / 2 + 0.5j * max(h, 0.5) * (cells // 5 - 2))


def _random_polygon(rng: Generator, h: float, n: int) -> Design:
    points = _on_grid(rng, int(rng.integers(4, 8)), h)
    return [polygon(*points[np.argsort(np.angle(points - points.mean()))])]


def _scribble(rng: Generator, h: float, n: int) -> Design:
    points = _on_grid(rng, int(rng.integers(3, 7)), h)
    return [line(*(rounded(points) if rng.random() < 0.4 else points))]


def _fixture(rng: Generator, h: float, n: int) -> Design:
    """A piece of furniture: an outline, and boxes and ovals within it or along its sides."""
    strokes = CLOSED[str(rng.choice(["box", "box", "round box", "oval", "blob"]))](rng, h, n)
    for _ in range(rng.integers(1, 4)):
        part = box(1, float(rng.choice([0, 0, 0.4, 1])))
        if rng.random() < 0.5:
            size = rng.uniform(0.35, 0.88)
            at = rng.choice([0, 1]) * (1 - size) * rng.uniform(-0.9, 0.9)
            strokes += scaled(part, size, at, h * rng.uniform(0.7, 0.9) / size)
        else:
            size, y = rng.uniform(0.25, 0.8) / n, rng.uniform(0.6, 1.3) * h
            for side in (1, -1)[: rng.integers(1, 3)]:
                for x in (np.arange(n) + 0.5) * 2 / n - 1:
                    strokes += scaled(part, size, complex(x, side * y), 0.7)
    return strokes


def _wedges(rng: Generator, h: float, n: int) -> Design:
    wedge = [polygon(0, 1 + 0.75j * h, 1 - 0.75j * h)]
    turns = [(1, -1), (1, -1), (1, -1), (1, -1), (1, 1j), (1, -1, 1j), (1, -1, 1j, -1j)][rng.integers(7)]
    gap = rng.choice([0, 0, 0, 0, 0.1])
    return [stroke for turn in turns for stroke in scaled(wedge, turn, gap * turn)]


def _plates(rng: Generator, h: float, n: int) -> Design:
    gap, other = rng.uniform(0.2, 0.55), rng.choice([1, 1, 1, 0.5])
    second = (
        rounded(np.array([2 * gap - 1j, 0, 2 * gap + 1j])) if rng.random() < 0.15 else gap + np.array([-1j, 1j]) * other
    )
    return [line(-gap - 1j, -gap + 1j), line(*second)]


def _zigzag(rng: Generator, h: float, n: int) -> Design:
    peaks = np.linspace(-1, 1, 4 * n + 5)[1::2] + 0.5j * h * (-1) ** np.arange(2 * n + 2)
    return [line(-1, *peaks, 1)]


def _coil(rng: Generator, h: float, n: int) -> Design:
    return [arc((2 * k + 1) / (n + 1) - 1, 1 / (n + 1), 180, 360) for k in range(n + 1)]


def _bars(rng: Generator, h: float, n: int) -> Design:
    lengths = np.linspace(1, rng.uniform(0.1, 0.5), n + 1) if rng.random() < 0.7 else 1 - np.arange(n + 1) % 2 / 2
    return [line(x - 1j * y, x + 1j * y) for x, y in zip(np.linspace(-h, h, n + 1) * 0.8, lengths, strict=True)]


def _comb(rng: Generator, h: float, n: int) -> Design:
    tooth = complex(h, rng.choice([0, 0.5]) * h)
    return [line(-1j, 1j), *(line(1j * y, 1j * y + tooth) for y in np.linspace(-1, 1, n + 1))]


def _door(rng: Generator, h: float, n: int) -> Design:
    hinge = -1 + 1j
    leaf = scaled(box(0.05), 1j, -0.95) if rng.random() < 0.5 else [line(hinge, -1 - 1j)]
    return [arc(hinge, 2, -90, 0), *leaf]


def _outlet(rng: Generator, h: float, n: int) -> Design:
    radius = rng.uniform(0.5, 0.8)
    rows = np.linspace(-0.4, 0.4, min(n, 3)) * radius * (n > 1)
    starts = np.sqrt(radius**2 - rows**2) * rng.choice([-1, -1, 1])
    return [arc(0, radius), *(line(complex(x, y), complex(2 - radius, y)) for x, y in zip(starts, rows, strict=True))]


def _star(rng: Generator, h: float, n: int) -> Design:
    radius, inner, turn = rng.uniform(0.4, 0.8), rng.integers(2), rng.integers(2) / 2
    rays = np.exp(1j * np.pi * (np.arange(2 * n) + turn) / n)
    return [arc(0, radius), *(line(ray * radius * inner, ray) for ray in rays)]


#: Shapes with room for lettering inside.
CLOSED: dict[str, Outline] = {
    "circle": lambda rng, h, n: [arc(0, 1)],
    "square": lambda rng, h, n: box(),
    "box": lambda rng, h, n: box(h),
    "slim box": lambda rng, h, n: box(h / 2),
    "round box": lambda rng, h, n: box(h, h * rng.uniform(0.2, 0.5)),
    "stadium": lambda rng, h, n: box(0.6 * h, 0.6 * h),
    "oval": lambda rng, h, n: scaled([arc(0, 1)], 1, squeeze=min(h, 0.75)),
    "regular": _regular,
    "tag": _tag,
    "gate": _gate,
    "blob": _blob,
}
OTHERS: dict[str, Outline] = {
    "triangle": lambda rng, h, n: [polygon(-1 - 1.3j * h, 1, -1 + 1.3j * h)],
    "diode": lambda rng, h, n: [polygon(-1 - 1.3j * h, 1, -1 + 1.3j * h), line(1 - 1.3j * h, 1 + 1.3j * h)],
    "diamond": lambda rng, h, n: [polygon(-1, -1j * h, 1, 1j * h)],
    "funnel": lambda rng, h, n: [polygon(-1 - 1j * h, 1 - 0.5j * h, 1 + 0.5j * h, -1 + 1j * h)],
    "dome": lambda rng, h, n: [polygon(*arc(-0.5, 1, -90, 90).points)],
    "arrow": lambda rng, h, n: [line(-1, 1), line(1 - 1.3 * h - 1j * h, 1, 1 - 1.3 * h + 1j * h)],
    "zed": lambda rng, h, n: [line(-1 + 0.7j * h, -1 - 0.7j * h, 1 + 0.7j * h, 1 - 0.7j * h)],
    "polygon": _random_polygon,
    "scribble": _scribble,
    "fixture": _fixture,
    "wedges": _wedges,
    "plates": _plates,
    "zigzag": _zigzag,
    "coil": _coil,
    "bars": _bars,
    "comb": _comb,
    "door": _door,
    "outlet": _outlet,
    "star": _star,
    "rings": lambda rng, h, n: [arc(0, radius) for radius in np.linspace(1, rng.uniform(0.3, 0.7), min(n + 1, 3))],
}
OUTLINES = CLOSED | OTHERS
#: Each name as often as its kind should be drawn.
KINDS = [
    *OUTLINES,
    *3 * ["circle", "wedges", "fixture", "plates"],
    "box",
    "triangle",
    "polygon",
    "scribble",
    "diode",
    "door",
    "slim box",
]
