"""PDF files. Rendering them gets clips, masks and hidden layers right."""

import ctypes
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
import pypdfium2
from pypdfium2 import raw

from indexer.errors import DrawingError
from indexer.reading.page import Box, Frame, Page, Words, check_pages
from indexer.reading.pdf_structure import Structure, check_whole
from indexer.reading.pdf_words import read_words
from indexer.reading.pdfium import open_document, paint_page, to_viewer
from indexer.reading.rendering import A2_PIXELS, PLOT_DPI, choose_zoom, render
from indexer.reading.words import boxes_through

POINTS_PER_INCH = 72
#: A page is a scan if images of one resolution cover this share of it. Logos and photographs cover less.
SCANNED_SHARE = 0.3
#: Pixels. A smaller image that covers a page is a tint, unless nothing else is drawn.
SMALLEST_SCAN = 250_000
#: Pixels. PDFium rounds an image's place outwards, so the least error would stretch a scan by a pixel and blur it.
IMAGE_INSET = 0.02
#: The usual pen is judged by about this many of a page's paths.
PEN_SAMPLES = 200
#: Mark-ups are the drawing itself if they add this share to the page's edges, in a picture this many pixels long.
DRAWN_IN_MARKUPS, TRIAL_SIDE = 1.0, 1500


class _Image(NamedTuple):
    zoom: float  #: its pixels to one unit of the page, along its finer axis
    area: float  #: square units
    handle: Any


class _Content(NamedTuple):
    """What a page draws."""

    images: list[_Image]
    paths: list[tuple[Any, float]]  #: with the scale of the forms that each lies in


def _matrix_of(drawn: Any) -> Any:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(drawn, matrix)
    return matrix


def _area_scale(matrix: Any) -> float:
    return float(abs(matrix.a * matrix.d - matrix.b * matrix.c))


def _survey(page: pypdfium2.PdfPage) -> _Content:
    content, width, height = _Content([], []), ctypes.c_uint(), ctypes.c_uint()
    holders = [(page.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, 1.0)]
    while holders:
        holder, count, get, scale = holders.pop()
        for drawn in (get(holder, number) for number in range(count(holder))):
            kind = raw.FPDFPageObj_GetType(drawn)
            if kind == raw.FPDF_PAGEOBJ_PATH:
                content.paths.append((drawn, scale))
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                inner = scale * math.sqrt(_area_scale(_matrix_of(drawn)))
                holders.append((drawn, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, inner))
            elif kind == raw.FPDF_PAGEOBJ_IMAGE and (area := _area_scale(matrix := _matrix_of(drawn)) * scale**2) > 0:
                raw.FPDFImageObj_GetImagePixelSize(drawn, width, height)
                across, down = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
                content.images.append(_Image(max(width.value / across, height.value / down) / scale, area, drawn))
    return content


def _pens(content: _Content) -> list[float]:
    """Return the widths of a sample of the strokes."""
    pens, fill, stroked, width = [], ctypes.c_int(), ctypes.c_int(), ctypes.c_float()
    for path, scale in content.paths[:: 1 + len(content.paths) // PEN_SAMPLES]:
        if raw.FPDFPath_GetDrawMode(path, fill, stroked) and stroked and raw.FPDFPageObj_GetStrokeWidth(path, width):
            pens.append(width.value * scale * math.sqrt(_area_scale(_matrix_of(path))))
    return pens


def _scan_zoom(content: _Content, page_area: float) -> float | None:
    """Return the resolution of a scanned page. It may be in strips, or a fine mask over a coarse background."""
    covered = 0.0
    for image in sorted(content.images, key=lambda image: -image.zoom):
        covered += image.area
        if covered >= SCANNED_SHARE * page_area and image.zoom > 0:
            return image.zoom if not content.paths or covered * image.zoom**2 >= SMALLEST_SCAN else None
    return None


def _size_in_pixels(content: _Content, width: float, height: float, unit: float, words: Words) -> tuple[int, int]:
    """Return the size at which to draw a page. Its width and height are in its own units, its words in points."""
    area, plot_zoom = width * height, PLOT_DPI / POINTS_PER_INCH
    if zoom := _scan_zoom(content, area):
        if content.paths:  # what is drawn over a coarse scan must be legible too
            zoom = max(zoom, min(plot_zoom * unit, math.sqrt(A2_PIXELS / area)))
        return max(1, round(width * zoom)), max(1, round(height * zoom))
    zoom = unit * choose_zoom(plot_zoom, width * unit, height * unit, words, [pen * unit for pen in _pens(content)])
    return math.ceil(width * zoom), math.ceil(height * zoom)


def _check_images(content: _Content) -> None:
    """Refuse a page that is blank because its image does not decode."""
    for image in content.images:
        if not (bitmap := raw.FPDFImageObj_GetBitmap(image.handle)):
            raise DrawingError("the PDF is damaged: the page's image does not decode")
        raw.FPDFBitmap_Destroy(bitmap)


def _is_drawn_in_markups(page: pypdfium2.PdfPage) -> bool:
    """Edges are compared and not ink, of which one tint has more than a whole drawing."""
    if not raw.FPDFPage_GetAnnotCount(page):
        return False
    width, height = (math.ceil(TRIAL_SIDE * side / max(page.get_size())) for side in page.get_size())
    plain, marked = (
        cv2.countNonZero(
            cv2.Canny(paint_page(page, (width, height), (0, 0, width, height), annotations=shown), 50, 100)
        )
        for shown in (False, True)
    )
    return marked > (1 + DRAWN_IN_MARKUPS) * plain


class PdfFile:
    """The pages of a PDF file."""

    def __init__(self, content: bytes, annotations: bool = False) -> None:
        check_whole(content)
        self._content, self._annotations = content, annotations
        with open_document(content) as document:
            self._count = len(document)
            if raw.FPDF_GetFormType(document) == raw.FORMTYPE_XFA_FULL:
                raise DrawingError("the PDF is an XFA form, whose pages are not in it; print it to a plain PDF")
        check_pages(self._count)
        self._structure = Structure(content)

    def __len__(self) -> int:
        return self._count

    @contextmanager
    def opened(self, index: int) -> Iterator[pypdfium2.PdfPage]:
        """Open a page for this thread alone."""
        with open_document(self._content) as document:
            yield document[index]

    def user_unit(self, index: int) -> float:
        """Return the points to one unit of a page's own coordinates."""
        return self._structure.page(index).user_unit

    def hidden_layers(self, index: int) -> frozenset[str]:
        """Return the names of the layers that are off."""
        return self._structure.page(index).hidden_layers

    def page(self, index: int, box: Box | None = None) -> Page:
        """Return a page as a viewer shows it: a scan at its own resolution, anything else as a plot."""
        with self.opened(index) as page:
            unit, hidden_layers = self._structure.page(index)
            (width, height), content, words = page.get_size(), _survey(page), read_words(page, hidden_layers)
            words = Words(boxes_through(words.boxes, to_viewer(page) * unit), words.texts)
            size = _size_in_pixels(content, width, height, unit, words)
            frame = Frame("pt", size[0] / (width * unit), size[1] / (height * unit))
            inset = IMAGE_INSET * bool(content.images)
            paint = partial(paint_page, page, size, inset=inset, annotations=self._annotations)
            shown = render(paint, size, frame, words, box)
            if content.images and not content.paths and np.ptp(shown.grey) == 0:
                _check_images(content)
            if box is None and not self._annotations and _is_drawn_in_markups(page):
                return shown._replace(missing=("the mark-ups that are most of the page, which --annotations reads",))
        return shown
