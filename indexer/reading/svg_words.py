"""The text of an SVG. The renderer does not tell where it puts letters, so they are laid out here in a plain font."""

import functools
import re
from collections.abc import Iterable

import numpy as np
from PIL import ImageFont
from svgelements import Path

from indexer.reading.page import Words
from indexer.reading.svg_tree import Element, Shown, Style, elements_by_id, length, style_of, tag_of, target_of
from indexer.reading.words import boxes_through, join_letters

#: The height of capitals as a share of the font's size.
CAP_HEIGHT = 0.72
#: The share of a line's length that lies before its anchor, and that of a capital's height below it.
_ANCHORS = {"middle": 0.5, "end": 1.0}
_BASELINES = {"middle": 0.5, "central": 0.5, "hanging": 1.0, "text-before-edge": 1.0}
_MEASURING_SIZE = 100
#: Points that stand for each piece of a path that text is set on.
_PATH_POINTS = 33


@functools.cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(_MEASURING_SIZE)


@functools.cache
def _advance(letter: str) -> float:
    return _font().getlength(letter) / _MEASURING_SIZE


def _no_places() -> dict[str, list[float]]:
    return {"x": [], "y": [], "dx": [], "dy": []}


class _Layout:
    """The letters of one `text` element, in its own coordinates."""

    def __init__(self, text: Shown, by_id: dict[str, Element]) -> None:
        self._by_id = by_id
        self.letters: list[str] = []
        self.boxes: list[list[float]] = []
        self._x = self._y = self._anchor = 0.0
        self._line_start = 0
        self._length = length(text.element.get("textLength"))
        self._places = _no_places()  # of the letters to come
        self._add_element(text.element, text.style)
        self._end_line()
        self._part()

    def _part(self) -> None:
        self.letters.append(" ")
        self.boxes.append([self._x, self._y] * 2)

    def _end_line(self) -> None:
        """Give the letters since the last absolute position their stated length, and move them to their anchor."""
        if line := self.boxes[self._line_start :]:
            start, natural = line[0][0], line[-1][2] - line[0][0]
            stretch = self._length / natural if self._length and natural > 0 and not self._line_start else 1.0
            for box in line:
                box[::2] = (start + (x - start - self._anchor * natural) * stretch for x in box[::2])
        self._line_start = len(self.boxes)

    def _add_element(self, element: Element, style: Style) -> None:
        size = float(style.get("font-size", 16))
        for name, places in self._places.items():
            given = [length(item, font_size=size) for item in element.get(name, "").replace(",", " ").split()]
            places[: len(given)] = given
        self._add_letters(element.text, style, size)
        for child in element:
            inner = style_of(child, style)
            shown = inner.get("display") != "none" and inner.get("visibility", "visible") == "visible"
            if shown and tag_of(child) in ("tspan", "a"):
                self._add_element(child, inner)
            elif shown and tag_of(child) == "textPath" and (path := target_of(child, self._by_id)) is not None:
                self._add_on_path(child, inner, abs(Path(path.get("d", ""), transform=path.get("transform", ""))))
            self._add_letters(child.tail, style, size)

    def _add_on_path(self, element: Element, style: Style, path: Path) -> None:
        """Set the letters on a straight line, and bend that. A viewer shows none past the path's ends."""
        pieces = [piece.npoint(np.linspace(0, 1, _PATH_POINTS)) for piece in path if piece.start is not None]
        points = np.concatenate([np.zeros((0, 2)), *pieces]) @ [1, 1j]
        if not len(points):
            return
        along = np.abs(np.diff(points, prepend=points[0])).cumsum()
        self._end_line()
        self._part()
        self._line_start = first = len(self.boxes)
        self._x, self._y, self._places = length(element.get("startOffset"), whole=along[-1]), 0.0, _no_places()
        self._add_element(element, style)
        self._end_line()
        for at, (x0, y0, x1, y1) in enumerate(self.boxes[first:], first):
            start, end = np.interp([x0, x1], along, points)
            corners = np.add.outer([start, end], 1j * np.exp(1j * np.angle(end - start)) * np.array([y0, y1]))
            self.boxes[at] = [corners.real.min(), corners.imag.min(), corners.real.max(), corners.imag.max()]
            self.letters[at] = self.letters[at] if 0 <= (x0 + x1) / 2 <= along[-1] else " "
        self._x, self._y = points[-1].real, points[-1].imag

    def _add_letters(self, text: str | None, style: Style, size: float) -> None:
        height = CAP_HEIGHT * size
        for letter in re.sub(r"\s+", " ", text or ""):
            if letter == " " and self.letters[-1:] in ([], [" "]):
                continue
            place = {name: places.pop(0) for name, places in self._places.items() if places}
            y = place.get("y", self._y) + place.get("dy", 0)
            if "x" in place or "y" in place:
                self._end_line()
                if self.letters and abs(y - self._y) > height:
                    self._part()
                    self._line_start += 1
            x = place.get("x", self._x) + place.get("dx", 0)
            self._x, self._y = x + _advance(letter) * size, y
            self._anchor = _ANCHORS.get(style.get("text-anchor", ""), 0.0)
            foot = y + height * _BASELINES.get(style.get("dominant-baseline", ""), 0.0)
            self.letters.append(letter)
            self.boxes.append([x, foot - height, self._x, foot])


def read_words(root: Element, texts: Iterable[Shown]) -> Words:
    """Return the words of `text` elements, with boxes in CSS pixels."""
    letters, boxes, by_id = [], [np.empty((0, 4))], elements_by_id(root)
    for text in texts:
        layout, to_page = _Layout(text, by_id), text.matrix
        matrix = np.array([[to_page.a, to_page.c, to_page.e], [to_page.b, to_page.d, to_page.f]], float)
        letters += layout.letters
        boxes.append(boxes_through(np.array(layout.boxes), matrix))
    return join_letters(letters, np.concatenate(boxes))
