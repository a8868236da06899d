"""One made-up sheet as PNG, PDF, SVG and DXF. One pixel of the PNG is 1/300 inch, or a tenth of the DXF's unit."""

import io
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

import ezdxf.filemanagement
import numpy as np
import pikepdf

from benchmarks.saved_forms import saved
from indexer.reading.page import Frame
from symspot.demo.canvas import Canvas, posed
from symspot.demo.symbols import Design, make_symbol

#: Pixels: the pen, the height of capitals, a symbol's outline and the square that each symbol has to itself.
PEN, LETTER, SYMBOL, CELL = 2.5, 18, 70, 280
#: How the PNG's pixels relate to each format's units.
FRAMES = {
    "png": Frame("px", 1, 1),
    "pdf": Frame("pt", 300 / 72, 300 / 72),
    "svg": Frame("px", 300 / 96, 300 / 96),
    "dxf": Frame("mm", 10, 10, y_up=True),
}
_FONT_SIZE = LETTER / 0.72


class Sketch(NamedTuple):
    """What is on a sheet, in pixels."""

    width: int
    height: int
    symbols: list[Design]
    labels: list[tuple[str, complex]]  #: with the bottom left corner


def grid_of_symbols(columns: int, rows: int, seed: int = 0) -> Sketch:
    """Return valves, tagged S1 or S2, at the even places of a grid, and triangles, tagged T7, at the odd ones."""
    rng, symbols, labels = np.random.default_rng(seed), [], []
    for place in range(columns * rows):
        centre = complex(place % columns + 0.5, place // columns + 0.5) * CELL
        symbols.append(posed(make_symbol("triangle" if place % 2 else "valve"), centre, SYMBOL, rng.uniform(-20, 20)))
        labels.append(("T7" if place % 2 else "S1" if place % 3 else "S2", centre - 15 - 55j))
    return Sketch(columns * CELL, rows * CELL, symbols, labels)


def _strokes(sketch: Sketch) -> list[list[tuple[float, float]]]:
    figures = (figure for symbol in sketch.symbols for figure in symbol)
    return [[(round(z.real, 2), round(z.imag, 2)) for z in figure.points.tolist()] for figure in figures]


def as_png(sketch: Sketch) -> bytes:
    canvas = Canvas(sketch.width, sketch.height, PEN)
    for symbol in sketch.symbols:
        canvas.draw(symbol)
    for text, at in sketch.labels:
        canvas.write(text, at, LETTER)
    return saved(canvas.picture())


def as_svg(sketch: Sketch) -> bytes:
    lines = ['<polyline points="{}"/>'.format(" ".join(f"{x},{y}" for x, y in line)) for line in _strokes(sketch)]
    texts = [f'<text x="{at.real}" y="{at.imag}">{escape(text)}</text>' for text, at in sketch.labels]
    return "\n".join(
        [
            '<?xml version="1.0" encoding="UTF-8"?>',
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {sketch.width} {sketch.height}"',
            f' width="{sketch.width / 300}in" height="{sketch.height / 300}in">',
            f'<g fill="none" stroke="black" stroke-width="{PEN}" stroke-linecap="round" stroke-linejoin="round">',
            *lines,
            f'</g><g font-family="sans-serif" font-size="{_FONT_SIZE}">',
            *texts,
            "</g></svg>",
        ]
    ).encode()


def pdf_with(commands: str, width: float, height: float, **entries: Any) -> pikepdf.Pdf:
    """Return a PDF of one page, whose font is /F."""
    document = pikepdf.new()
    page = document.add_blank_page().obj
    font = pikepdf.Dictionary(Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
    font.Encoding = pikepdf.Name.WinAnsiEncoding
    page.MediaBox, page.Resources = [0, 0, width, height], {"/Font": {"/F": font}}
    page.Contents = document.make_stream(commands.encode("cp1252"))
    for name, value in entries.items():
        page[f"/{name}"] = value
    return document


def pdf_bytes(document: pikepdf.Pdf, **options: Any) -> bytes:
    file = io.BytesIO()
    document.save(file, **options)
    return file.getvalue()


def as_pdf(sketch: Sketch, points_per_pixel: float = 72 / 300, **entries: Any) -> bytes:
    width, height = sketch.width * points_per_pixel, sketch.height * points_per_pixel
    commands = [f"{points_per_pixel} 0 0 {-points_per_pixel} 0 {height} cm {PEN} w 1 J 1 j"]
    for line in _strokes(sketch):
        commands += [*(f"{x} {y} {'l' if number else 'm'}" for number, (x, y) in enumerate(line)), "S"]
    commands += [f"BT /F {_FONT_SIZE} Tf 1 0 0 -1 {at.real} {at.imag} Tm ({text}) Tj ET" for text, at in sketch.labels]
    return pdf_bytes(pdf_with("\n".join(commands), width, height, **entries))


def dxf_with(sketch: Sketch, version: str = "R2010", units_per_pixel: float = 0.1) -> Any:
    """Return an ezdxf document."""
    document = ezdxf.filemanagement.new(version, units=4)
    model = document.modelspace()
    for line in _strokes(sketch):
        model.add_polyline2d([(x * units_per_pixel, -y * units_per_pixel) for x, y in line])
    for text, at in sketch.labels:
        corner = at.real * units_per_pixel, -at.imag * units_per_pixel
        model.add_text(text, height=LETTER * units_per_pixel).set_placement(corner)
    return document


def dxf_bytes(document: Any, binary: bool = False) -> bytes:
    file = io.BytesIO() if binary else io.StringIO()
    document.write(file, "bin" if binary else "asc")
    content = file.getvalue()
    return content if isinstance(content, bytes) else bytes(document.encode(content))


def as_dxf(sketch: Sketch) -> bytes:
    return dxf_bytes(dxf_with(sketch))


WRITERS = {"png": as_png, "pdf": as_pdf, "svg": as_svg, "dxf": as_dxf}
