"""Families of made-up symbols. Members share an outline and differ by one mark, as real twins do.

Points are complex numbers. An outline spans -1 to 1 in x, and leads leave it along the x axis.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array


class Stroke(NamedTuple):
    """One stroke of the pen, or one filled polygon."""

    points: Array
    filled: bool = False
    lead: bool = False  #: its last point is where a wire may join


Design = list[Stroke]


def line(*points: complex, filled: bool = False) -> Stroke:
    """Return a polyline."""
    return Stroke(np.array(points, complex), filled)


def polygon(*points: complex, filled: bool = False) -> Stroke:
    """Return a closed polyline."""
    return line(*points, points[0], filled=filled)


def arc(centre: complex, radius: float, start: float = 0, end: float = 360, filled: bool = False) -> Stroke:
    """Return a circle, or its part between two angles in degrees."""
    return Stroke(centre + radius * np.exp(1j * np.radians(np.linspace(start, end, 40))), filled)


def _outlines(h: float) -> dict[str, Design]:
    """Return the outlines, `h` being half their height."""
    up, down = -1j * h, 1j * h
    return {
        "box": [polygon(-1 + up, 1 + up, 1 + down, -1 + down)],
        "circle": [arc(0, 1)],
        "triangle": [polygon(-1 + 1.2 * up, 1, -1 + 1.2 * down)],
        "valve": [polygon(-1 + up, 0, -1 + down), polygon(1 + up, 0, 1 + down)],
        "diamond": [polygon(-1, 0.8 * up, 1, 0.8 * down)],
        "dome": [line(1 - h + up, -1 + up, -1 + down, 1 - h + down), arc(1 - h, h, -90, 90)],
        "plates": [line(-1, -0.3), line(1, 0.3), line(-0.3 - 1j, -0.3 + 1j), line(0.3 - 1j, 0.3 + 1j)],
        "zigzag": [line(-1, -0.75 + up / 2, -0.25 + down / 2, 0.25 + up / 2, 0.75 + down / 2, 1)],
        "funnel": [polygon(-1 + up, 1 + up / 2, 1 + down / 2, -1 + down)],
        "arrow": [line(-1, 1), line(-0.3 + 1.2 * up, 1, -0.3 + 1.2 * down)],
    }


OUTLINES = tuple(_outlines(1))


def _marks(outline: Design, size: float) -> dict[str, Callable[[], Design]]:
    """Return the marks that can tell twins apart. Each gives the outline with that mark."""
    points = np.concatenate([stroke.points for stroke in outline])
    top = points[np.argmin(points.imag + 0.01 * points.real)]
    foot = points[np.argmax(points.imag - 0.01 * points.real)]
    slant = (foot - top) / abs(foot - top)

    def head(tip: complex, towards: complex) -> Design:
        barbs = tip - towards * size * (1.5 + 0.6j), tip - towards * size * (1.5 - 0.6j)
        return [*outline, line(top, foot), polygon(tip, *barbs, filled=True)]

    return {
        "plain": lambda: outline,
        "hook": lambda: [*outline, line(top, top - 1.3j * size, top - (1.3j - 1.3) * size)],
        "stem": lambda: [*outline, line(top, top - 2j * size), line(top - (2j + 1) * size, top - (2j - 1) * size)],
        "knob": lambda: [*outline, arc(top - 1j * size, size)],
        "ring": lambda: [*outline, arc(0, 1.2 * size)],
        "dot": lambda: [*outline, arc(0, 1.2 * size, filled=True)],
        "bar": lambda: [*outline, line(top, foot)],
        "cross": lambda: [
            *outline,
            line(-1.4 * size * (1 + 1j), 1.4 * size * (1 + 1j)),
            line(1.4 * size * (1j - 1), 1.4 * size * (1 - 1j)),
        ],
        "head_in": lambda: head((top + foot) / 2, slant),
        "head_out": lambda: head(top, -slant),
        "rays": lambda: [*outline, *(line(top + x - 0.6j * size, top + x + size - 2j * size) for x in (0.2, 0.7))],
        "solid": lambda: [outline[0]._replace(filled=True), *outline[1:]],
    }


MARKS = tuple(_marks(_outlines(1)["box"], 1))


def make_symbol(
    outline: str, mark: str = "plain", height: float = 0.6, mark_size: float = 0.28, leads: int = 2
) -> Design:
    """Return one of OUTLINES with one of MARKS and up to two leads."""
    ports = [Stroke(np.array([side, 1.7 * side], complex), lead=True) for side in (-1, 1)[:leads]]
    return _marks(_outlines(height)[outline], mark_size)[mark]() + ports


def can_carry(outline: str, mark: str) -> bool:
    """Say whether a mark makes a visible difference to an outline."""
    if mark == "solid":
        return outline not in ("plates", "zigzag", "arrow", "dome")
    return not (mark == "bar" and outline in ("box", "triangle", "valve", "dome", "plates", "funnel"))
