"""SVG files, rendered by resvg."""

import copy
import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import cv2
import numpy as np
import resvg_py
from lxml import etree

from indexer.arrays import Array
from indexer.errors import DrawingError
from indexer.reading.page import Box, Frame, Page, Window
from indexer.reading.rendering import PLOT_DPI, choose_zoom, render
from indexer.reading.svg_tree import CSS_DPI, NAMESPACE, Element, Shown, length, parse, style_of, view_box, walk
from indexer.reading.svg_words import read_words

#: Pixels. A thinner stroke would fade away, and is drawn this wide.
THINNEST_STROKE = 1.25
#: An SVG that states no size is measured by drawing it this many times smaller.
_TRIAL_REDUCTION = 50


@contextmanager
def explained() -> Iterator[None]:
    """Report what bad values raise as damage."""
    try:
        yield
    except (ValueError, TypeError, IndexError, ArithmeticError) as error:
        raise DrawingError(f"the SVG is damaged ({error})") from None


def _draw(markup: str, **options: Any) -> Array:
    png = resvg_py.svg_to_bytes(svg_string=markup, dpi=CSS_DPI, **options)
    return cv2.cvtColor(
        np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)), cv2.COLOR_BGRA2RGBA
    )


@functools.cache
def _spare_font() -> dict[str, Any]:
    """Return the options that lend resvg ReportLab's font, on a machine where it would silently draw no text."""
    if _draw(f'<svg xmlns="{NAMESPACE}" width="20" height="20"><text y="16">H</text></svg>').any():
        return {}
    return {"font_files": [str(files("reportlab") / "fonts" / "Vera.ttf")], "serif_family": "Bitstream Vera Sans"}


def _size(root: Element) -> tuple[float, float]:
    """Return the width and height in CSS pixels. What is not stated follows from the viewBox, or from the content."""
    width, height = length(root.get("width")), length(root.get("height"))
    if width > 0 and height > 0:
        return width, height
    if box := view_box(root):
        scale = width / box[2] if width > 0 else height / box[3] if height > 0 else 1.0
        return box[2] * scale, box[3] * scale
    rows, columns, _ = _draw(etree.tostring(root, encoding="unicode"), zoom=1 / _TRIAL_REDUCTION).shape
    return (columns + 1.0) * _TRIAL_REDUCTION, (rows + 1.0) * _TRIAL_REDUCTION


def _pen_of(shape: Shown) -> tuple[float, float]:
    """Return the width of a shape's stroke on the page, and the page's pixels to one of its own."""
    scale = math.sqrt(abs(shape.matrix.determinant))
    fixed = shape.style.get("vector-effect") == "non-scaling-stroke"
    return length(shape.style.get("stroke-width"), 1.0) * (1.0 if fixed else scale), scale


class SvgFile:
    """The one page of an SVG file."""

    def __init__(self, content: bytes) -> None:
        self.root, self._linked = parse(content)
        with explained():
            self.width, self.height = _size(self.root)
        if not math.isfinite(self.width * self.height):
            raise DrawingError("the SVG is damaged: its size is not finite")
        self.root.attrib.update({"x": "0", "y": "0", "width": repr(self.width), "height": repr(self.height)})

    def __len__(self) -> int:
        return 1

    def page(self, index: int, box: Box | None = None) -> Page:
        """Return the page as a viewer shows it, but with no stroke too thin to see."""
        with explained():
            root = copy.deepcopy(self.root)
            shown = list(walk(root))
            texts = [item for item in shown if item.tag == "text"]
            stroked = [item for item in shown if item.tag != "text" and item.style.get("stroke", "none") != "none"]
            words, pens = read_words(root, texts), [_pen_of(shape) for shape in stroked]
            zoom = choose_zoom(PLOT_DPI / CSS_DPI, self.width, self.height, words, [pen for pen, _ in pens if pen > 0])
            widths: dict[Element, float] = {}
            for shape, (pen, scale) in zip(stroked, pens, strict=True):
                if pen > 0 and scale > 0 and (pen * zoom < THINNEST_STROKE or "vector-effect" in shape.style):
                    widths[shape.element] = max(widths.get(shape.element, 0), max(pen, THINNEST_STROKE / zoom) / scale)
            for element, width in widths.items():
                element.set("style", f"stroke-width:{width:.6g} !important;{element.get('style', '')}")
            size = math.ceil(self.width * zoom), math.ceil(self.height * zoom)
            frame = Frame("px", size[0] / self.width, size[1] / self.height)
            page = render(_Painter(root, frame, bool(texts)), size, frame, words, box)
        if self._linked and box is None and np.ptp(page.grey) == 0:
            raise DrawingError(f"all that it shows is in another file, {self._linked[0][:80]!r}; embed that in it")
        return page._replace(missing=tuple(f"the linked file {name[:200]!r}" for name in self._linked))


class _Painter:
    """Draws windows of an SVG, by putting it inside another."""

    def __init__(self, root: Element, frame: Frame, has_text: bool) -> None:
        style = style_of(root, {})
        root.set("overflow", "visible")  # a clip would cost a second copy of the pixels
        self._markup, self._frame, self._has_text = etree.tostring(root, encoding="unicode"), frame, has_text
        self._paper = etree.tostring(
            etree.Element(
                "rect",
                width=root.get("width"),
                height=root.get("height"),
                style=f"fill:none;stroke:none;fill:{style.get('background-color', style.get('background', 'none'))}",
            ),
            encoding="unicode",
        )

    def __call__(self, window: Window) -> Array:
        left, top, right, bottom = window
        x0, y0, x1, y1 = self._frame.to_units(np.array(window)).tolist()
        return _draw(
            f'<svg xmlns="{NAMESPACE}" width="{right - left}" height="{bottom - top}" preserveAspectRatio="none" '
            f'viewBox="{x0} {y0} {x1 - x0} {y1 - y0}">{self._paper}{self._markup}</svg>',
            **(_spare_font() if self._has_text else {"skip_system_fonts": True}),
        )
