"""The outlines of a PDF page, from its path objects."""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
from pypdfium2 import PdfMatrix, raw

from indexer.reading.pdf import PdfFile
from indexer.reading.pdf_words import layers_of
from indexer.reading.pdfium import to_viewer
from retrieval.catalogue.shapes.outlines import Outline, Pen


def _paths(objects: list[Any], outer: PdfMatrix, hidden: frozenset[str]) -> Iterator[tuple[Any, PdfMatrix]]:
    """Yield the path objects on the layers that are on, each with its map to the page."""
    own = raw.FS_MATRIX()
    for drawn in objects:
        kind = raw.FPDFPageObj_GetType(drawn)
        if kind not in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM) or (hidden and hidden & layers_of(drawn)):
            continue
        raw.FPDFPageObj_GetMatrix(drawn, own)
        matrix = PdfMatrix.from_raw(own).multiply(outer)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            yield drawn, matrix
        else:
            inner = [raw.FPDFFormObj_GetObject(drawn, index) for index in range(raw.FPDFFormObj_CountObjects(drawn))]
            yield from _paths(inner, matrix, hidden)


def _draw(path: Any) -> Pen:
    pen, controls, x, y = Pen(), [], ctypes.c_float(), ctypes.c_float()
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        kind, point = raw.FPDFPathSegment_GetType(segment), complex(x.value, y.value)
        if kind == raw.FPDF_SEGMENT_BEZIERTO:  # a curve comes as three points
            controls.append(point)
            if len(controls) == 3:
                pen.curve(*controls)
                controls.clear()
        else:
            (pen.move if kind == raw.FPDF_SEGMENT_MOVETO else pen.line)(point)
        if raw.FPDFPathSegment_GetClose(segment):
            pen.close()
    return pen


def pdf_outlines(pdf: PdfFile, index: int) -> list[Outline]:
    """Return what a page paints, in points. A path is named as "path[3]": the third that is painted."""
    outlines, filled, stroked = list[Outline](), ctypes.c_int(), ctypes.c_int()
    with pdf.opened(index) as page:
        to_page = PdfMatrix(*(to_viewer(page) * pdf.user_unit(index)).T.ravel().tolist())
        objects = [raw.FPDFPage_GetObject(page, number) for number in range(raw.FPDFPage_CountObjects(page))]
        for number, (path, matrix) in enumerate(_paths(objects, to_page, pdf.hidden_layers(index)), 1):
            raw.FPDFPath_GetDrawMode(path, filled, stroked)
            for outline in _draw(path).outlines(matrix.get(), bool(filled), f"path[{number}]"):
                # Plotters paint a shape's fill and then its stroke as two paths.
                if not (outlines and np.array_equal(outline.points, outlines[-1].points)):
                    outlines.append(outline)
    return outlines
