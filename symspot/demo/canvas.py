"""Draw symbols, wires and lettering on a page."""

import cv2
import numpy as np

from indexer.arrays import Array
from symspot.demo.symbols import Design, Stroke, line

#: Pages are drawn this many times too large and then reduced, which gives any pen width and smooth edges.
OVERSAMPLING = 4

Box = tuple[float, float, float, float]


def posed(
    symbol: Design, centre: complex, size: float, angle: float = 0, mirrored: bool = False, stretch: float = 1
) -> Design:
    """Place a symbol whose outline is to be `size` pixels long, turned clockwise by `angle` degrees."""
    turn = size / 2 * np.exp(1j * np.radians(angle))
    across = stretch * (-1j if mirrored else 1j)
    return [
        stroke._replace(points=centre + turn * (stroke.points.real + across * stroke.points.imag)) for stroke in symbol
    ]


def box_of(symbol: Design, pen: float) -> Box:
    """Return the tight box of a symbol's ink."""
    points = np.concatenate([stroke.points for stroke in symbol])
    return (
        points.real.min() - pen / 2,
        points.imag.min() - pen / 2,
        points.real.max() + pen / 2,
        points.imag.max() + pen / 2,
    )


class Canvas:
    """A white page."""

    def __init__(self, width: int, height: int, pen: float) -> None:
        self.pen = pen
        self._fine = np.full((height * OVERSAMPLING, width * OVERSAMPLING), 255, np.uint8)

    def draw(self, strokes: list[Stroke], weight: float = 1.0, grey: int = 0) -> None:
        """Draw strokes with the page's pen times `weight`."""
        for stroke in strokes:
            points = [
                np.rint(np.column_stack([stroke.points.real, stroke.points.imag]) * OVERSAMPLING - 0.5).astype(np.int32)
            ]
            cv2.polylines(self._fine, points, False, grey, max(1, round(self.pen * weight * OVERSAMPLING) - 1))
            if stroke.filled:
                cv2.fillPoly(self._fine, points, grey)

    def wire_up(self, symbol: Design, length: float, weight: float = 1.0) -> None:
        """Continue a posed symbol's leads as wires that turn a corner."""
        for root, tip in (stroke.points for stroke in symbol if stroke.lead):
            onward = (tip - root) / abs(tip - root) * length
            self.draw([line(tip, tip + onward, tip + onward * (1 + 0.8j))], weight)

    def write(self, text: str, at: complex, height: float) -> None:
        """Write a line of text from its bottom left corner, with capitals `height` pixels tall."""
        origin = round(at.real * OVERSAMPLING), round(at.imag * OVERSAMPLING)
        cv2.putText(self._fine, text, origin, (0,), cv2.FontFace("sans"), round(1.35 * height * OVERSAMPLING), 330)

    def picture(self) -> Array:
        """Return the page in grey."""
        return cv2.resize(self._fine, None, fx=1 / OVERSAMPLING, fy=1 / OVERSAMPLING, interpolation=cv2.INTER_AREA)


def example_of(symbol: Design, size: float = 60, pen: float = 3, margin: int = 10) -> Array:
    """Return the picture of one symbol alone."""
    left, top, right, bottom = box_of(posed(symbol, 0, size), pen)
    canvas = Canvas(round(right - left) + 2 * margin, round(bottom - top) + 2 * margin, pen)
    canvas.draw(posed(symbol, complex(margin - left, margin - top), size))
    return canvas.picture()
