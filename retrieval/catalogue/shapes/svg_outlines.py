"""The outlines of an SVG. Path data is read here, since svgelements makes several objects of every point."""

import re
from collections.abc import Iterator

from svgelements import Arc

from indexer.reading.svg import SvgFile, explained
from indexer.reading.svg_tree import Shown, length, view_box, walk
from retrieval.catalogue.shapes.outlines import Outline, Pen

#: Where the control points of a quarter circle are, in radii from its ends.
KAPPA = 0.5519150244935105

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBERS, _COMMANDS = re.compile(_NUMBER), re.compile(r"([MZLHVCSQTA])([^MZLHVCSQTA]*)", re.IGNORECASE)
# An arc's two flags need nothing after them.
_ARCS = re.compile(r"[\s,]*".join([f"((?>{_NUMBER}))"] * 3 + ["([01])"] * 2 + [f"((?>{_NUMBER}))"] * 2))
_POINTS_TAKEN = {"M": 1, "L": 1, "T": 1, "S": 2, "Q": 2, "C": 3}


def _draw_arcs(pen: Pen, text: str, relative: bool) -> None:
    for rx, ry, angle, large, sweep, x, y in (map(float, arc) for arc in _ARCS.findall(text)):
        to = complex(x, y) + relative * pen.at
        if rx and ry and to != pen.at:
            for curve in Arc(pen.at, abs(rx), abs(ry), angle, large, sweep, to).as_cubic_curves():
                pen.curve(complex(curve.control1), complex(curve.control2), complex(curve.end))
        else:
            pen.line(to)


def _draw_path(pen: Pen, data: str) -> None:
    previous, handle = "", 0j
    for letter, text in _COMMANDS.findall(data):
        command, relative, numbers = letter.upper(), letter.islower(), list(map(float, _NUMBERS.findall(text)))
        if command in _POINTS_TAKEN:
            for points in zip(
                *[map(complex, numbers[::2], numbers[1::2], strict=False)] * _POINTS_TAKEN[command], strict=False
            ):
                if relative:
                    points = tuple(point + pen.at for point in points)
                if command in "ST":  # the first control point mirrors the last, of a curve of the same kind
                    follows = previous in (("C", "S") if command == "S" else ("Q", "T"))
                    points = (2 * pen.at - handle if follows else pen.at, *points)
                if len(points) == 3:
                    pen.curve(*points)
                elif len(points) == 2:
                    pen.curve((pen.at + 2 * points[0]) / 3, (points[1] + 2 * points[0]) / 3, points[1])
                else:
                    (pen.move if command == "M" else pen.line)(points[0])
                previous, handle, command = command, points[len(points) - 2], command.replace("M", "L")
            continue
        if command == "Z":
            pen.close()
        elif command == "A":
            _draw_arcs(pen, text, relative)
        for number in numbers if command in "HV" else ():
            was = pen.at.real if command == "H" else pen.at.imag
            pen.line(pen.at + (number - (not relative) * was) * (1 if command == "H" else 1j))
        previous = command


def _draw_box(pen: Pen, corner: complex, width: float, height: float, rx: float, ry: float) -> None:
    """Draw a rectangle with rounded corners, which at their roundest make an ellipse."""
    if width <= 0 or height <= 0:
        return
    rx, ry = (min(rx, width / 2), min(ry, height / 2)) if rx > 0 and ry > 0 else (0, 0)
    pen.move(corner + rx)
    turns = (
        (width, -rx, ry * 1j),
        (complex(width, height), -ry * 1j, -rx),
        (height * 1j, rx, -ry * 1j),
        (0, ry * 1j, rx),
    )
    for offset, before, after in turns:
        tip = corner + offset
        pen.line(tip + before)
        pen.curve(tip + before * (1 - KAPPA), tip + after * (1 - KAPPA), tip + after)
    pen.close()


def _draw(shown: Shown, width: float, height: float) -> Pen:
    pen, element = Pen(), shown.element

    def value(name: str, default: float = 0.0) -> float:
        whole = (
            height
            if "y" in name or name == "height"
            else abs(complex(width, height)) / 2**0.5
            if name == "r"
            else width
        )
        return length(element.get(name), default, whole)

    if shown.tag == "path":
        _draw_path(pen, element.get("d", ""))
    elif shown.tag in ("polyline", "polygon"):
        _draw_path(pen, "M" + element.get("points", "") + "Z" * (shown.tag == "polygon"))
    elif shown.tag == "line":
        pen.move(complex(value("x1"), value("y1")))
        pen.line(complex(value("x2"), value("y2")))
    elif shown.tag in ("rect", "ellipse", "circle"):
        rx, ry = (value("r"),) * 2 if shown.tag == "circle" else (value("rx", value("ry")), value("ry", value("rx")))
        if shown.tag == "rect":
            _draw_box(pen, complex(value("x"), value("y")), value("width"), value("height"), rx, ry)
        else:
            _draw_box(pen, complex(value("cx") - rx, value("cy") - ry), 2 * rx, 2 * ry, rx, ry)
    return pen


def svg_outlines(svg: SvgFile) -> Iterator[Outline]:
    """Yield what is painted. An element is named by its id, or as "path[3]": the third of its kind in the file."""
    names, counts = {}, dict[str, int]()
    for element in svg.root.iter():
        counts[element.tag] = counts.get(element.tag, 0) + 1
        names[element] = element.get("id") or f"{element.tag.rpartition('}')[2]}[{counts[element.tag]}]"
    width, height = (view_box(svg.root) or [svg.width, svg.height])[-2:]
    with explained():
        for shown in walk(svg.root):
            filled, to_page = shown.style.get("fill") != "none", shown.matrix
            if filled or shown.style.get("stroke", "none") != "none":
                matrix = to_page.a, to_page.b, to_page.c, to_page.d, to_page.e, to_page.f
                yield from _draw(shown, width, height).outlines(matrix, filled, names[shown.element])
