"""Words as strokes: in a plotter's single-line alphabet, or in the outline fonts that come with Matplotlib."""

import functools
from typing import NamedTuple

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath
from numpy.random import Generator

from indexer.arrays import Array
from training.drawing.outlines import rounded

#: Strokes as digit pairs, x from 0 to 4 and y from 0 to 6. A leading "~" marks one that may be drawn round.
_PLOTTER = {
    "A": "062046 1434", "B": "0006 ~003041423303 ~033344453606", "C": "~4130100105163645", "D": "0006 ~003041453606",
    "E": "40000646 0333", "F": "400006 0333", "G": "~4130100105163645 454323", "H": "0006 4046 0343", "I": "2026",
    "J": "~4045361605", "K": "0006 4004 1346", "L": "000646", "M": "0600244046", "N": "06004640",
    "O": "~103041453616050110", "P": "0006 ~003041423303", "R": "0006 ~003041423303 2346",
    "S": "~413010010213334445361605", "T": "0040 2026", "U": "~000516364540", "V": "002640", "W": "0016223640",
    "X": "0046 4006", "Y": "002340 2326", "Z": "00400646", "0": "~103041453616050110", "1": "112026",
    "2": "~011030414206 0646", "3": "~01103041423323 ~23334445361605", "4": "36300444", "5": "400003 ~0312324345361605",
    "6": "~30100205163645433212 1203", "7": "004016", "8": "~13020110304142331304051636454433",
    "9": "~16364441301001031434 3443", "-": "1333", "/": "0640", ".": "2526", "+": "0343 2125",
}  # fmt: skip
_OUTLINE_FONTS = [
    *(("DejaVu Sans", weight) for weight in ("normal", "normal", "bold")),
    ("DejaVu Sans Mono", "normal"),
    ("STIXGeneral", "normal"),
    ("cmss10", "normal"),
]
_LETTERS, _DIGITS = [*"ABCDEFGHIJKLMNOPRSTUVWXYZ"], [*"0123456789"]
#: Alone in a shape, the others would be taken for a ring, a cross or a bar.
_LONE = [*"ABDEFGHJKMNPRSTVW23456789"]


class Font(NamedTuple):
    """How a page is lettered."""

    face: int  #: one of the outline fonts; -1 for the plotter's alphabet with corners, and -2 for it round
    width: float  #: as a factor
    slant: float

    @property
    def filled(self) -> bool:
        """Its letters are outlines to fill, not lines to draw."""
        return self.face >= 0


def random_font(rng: Generator) -> Font:
    """Return a font, half the time a plotter's."""
    face = int(rng.integers(len(_OUTLINE_FONTS)) if rng.random() < 0.5 else rng.choice([-1, -2, -2]))
    return Font(face, rng.uniform(0.65, 1.15), float(rng.choice([0, 0, 0, 0, 0.25])))


def random_word(rng: Generator, length: int) -> str:
    """Return a tag, a number or a word."""
    if length == 1:
        return _LONE[rng.integers(len(_LONE))]
    letters = rng.integers(length + 1)
    signs = [(_LETTERS if k < letters else _DIGITS)[rng.integers(25 if k < letters else 10)] for k in range(length)]
    if length > 2 and rng.random() < 0.3:
        signs[rng.integers(1, length - 1)] = "---/.+"[rng.integers(6)]
    return "".join(signs)


@functools.cache
def _glyph(sign: str, face: int) -> tuple[list[Array], float]:
    """Return a sign's lines, with capitals from y = 0 to 1, and its advance."""
    if face >= 0:
        family, weight = _OUTLINE_FONTS[face]
        path = TextPath((0, 0), sign, 70, FontProperties(family=family, weight=weight))
        lines = [np.asarray(points) @ [1, -1j] / 50 + 1j for points in path.to_polygons()]
        return lines, max(points.real.max() for points in lines) + 0.08
    lines = []
    for code in _PLOTTER[sign.upper()].split():
        points = np.array([*code.lstrip("~")], float).reshape(-1, 2) @ [1, 1j] / 6
        lines.append(rounded(points) if code[0] == "~" and face == -2 else points)
    return lines, 0.95


def lines_of(text: str, font: Font) -> tuple[list[Array], float]:
    """Return the lines of a text that is 1 tall, about its middle, and its width."""
    lines, x = [], 0.0
    for sign in text:
        glyph, advance = ([], 0.6) if sign == " " else _glyph(sign, font.face)
        lines += [points + x for points in glyph]
        x += advance
    x -= 0.0 if font.filled else 0.28
    centred = [points - x / 2 - 0.5j for points in lines]
    return [font.width * p.real + (1j - font.slant) * p.imag for p in centred], x * font.width
