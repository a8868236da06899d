"""Whole pages of made-up symbols among wires, lines and lettering."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from symspot.demo.canvas import Box, Canvas, box_of, posed
from symspot.demo.symbols import Design, line

_ALPHABET = list("ABCDEFGHKLMNPRSTUVWXYZ0123456789")


class Style(NamedTuple):
    """How a page is drawn."""

    sizes: tuple[float, float] = (40, 70)  #: of a symbol's outline, pixels
    pen: float = 2.5
    any_angle: bool = True  #: or only quarter turns
    stretch: float = 0.0  #: the most, as the logarithm of the ratio of the axes
    crossings: float = 0.25  #: share of symbols with a long line right through
    overprints: float = 0.0  #: share of symbols with their label across them


class Instance(NamedTuple):
    """The truth about one symbol on a page."""

    name: str
    box: Box
    angle: float
    size: float
    mirrored: bool


def _word(rng: np.random.Generator) -> str:
    return "".join(rng.choice(_ALPHABET, rng.integers(2, 7)))


def draw_page(
    symbols: Sequence[tuple[str, Design]], style: Style, rng: np.random.Generator
) -> tuple[Array, list[Instance]]:
    """Draw each named symbol once, posed at random in a cell of its own, and a block of text below."""
    cell, columns = round(3.4 * style.sizes[1]) + 30, max(1, round(np.sqrt(1.4 * len(symbols))))
    rows, letter = -(-len(symbols) // columns), 7.0 * style.pen
    canvas = Canvas(columns * cell, rows * cell + round(9 * letter), style.pen)
    instances = []
    for index, (name, symbol) in enumerate(symbols):
        centre = complex(index % columns + 0.5, index // columns + 0.5) * cell + complex(*rng.uniform(-5, 5, 2))
        size, mirrored = rng.uniform(*style.sizes), bool(rng.integers(2))
        angle = rng.uniform(0, 360) if style.any_angle else 90.0 * rng.integers(4)
        placed = posed(symbol, centre, size, angle, mirrored, np.exp(rng.uniform(-1, 1) * style.stretch))
        weight = rng.uniform(0.95, 1.3)
        canvas.draw(placed, weight)
        canvas.wire_up(placed, rng.uniform(0.3, 0.6) * style.sizes[1], rng.uniform(0.8, 1.0))
        box = box_of(placed, style.pen * weight)
        if rng.random() < style.crossings:
            through, along = centre + size * 0.3 * complex(*rng.uniform(-1, 1, 2)), np.exp(1j * rng.uniform(0, np.pi))
            canvas.draw([line(through - along * cell * 0.45, through + along * cell * 0.45)], 0.8)
        across = rng.random() < style.overprints
        label = (
            centre + size * complex(*rng.uniform(-0.6, 0.6, 2))
            if across
            else complex(box[0], box[1] - rng.uniform(0.2, 0.8) * letter)
        )
        canvas.write(_word(rng), label, letter)
        instances.append(Instance(name, box, angle, size, mirrored))
    for row in range(4):
        text = " ".join(_word(rng) for _ in range(round(columns * cell / letter / 5)))
        canvas.write(text if row % 2 else text.lower(), complex(letter, rows * cell + 1.8 * letter * (row + 1)), letter)
    return canvas.picture(), instances
