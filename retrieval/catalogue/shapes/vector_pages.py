"""A vector file as pages of closed shapes, open paths and textures."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from indexer.reading.drawings import format_of
from retrieval.catalogue.shapes.outlines import Outline, sort_outlines
from retrieval.catalogue.shapes.polygons import as_pairs, box_of
from retrieval.catalogue.shapes.textures import FEWEST_TILES, Texture, find_faces, find_textures

#: Pixels along the longer side of a page when it is drawn to find its textures: this many for the square root of
#: its points, as the detail of a drawing grows with that, within these bounds.
CANVAS_PER_POINT, CANVAS_SIDES = 24, (1024, 6144)


class VectorPage(NamedTuple):
    """Points are in the file's units with y down, so a DXF's have their y negated."""

    drawing: str
    page: int
    y_up: bool
    shapes: list[Outline]
    paths: list[Outline]
    textures: list[Texture]


def _textures(outlines: list[Outline]) -> list[Texture]:
    """Draw the outlines as hairlines, since hatching and bricks are mostly lines that cross and no closed shapes."""
    if len(outlines) < FEWEST_TILES:
        return []
    points = np.concatenate([outline.points for outline in outlines])
    left, top, right, bottom = box_of(points)
    if (side := max(right - left, bottom - top)) == 0:
        return []
    zoom = float(np.clip(CANVAS_PER_POINT * len(points) ** 0.5, *CANVAS_SIDES)) / side
    corner = complex(left, top) - (2 + 2j) / zoom
    ink = np.zeros((int((bottom - top) * zoom) + 5, int((right - left) * zoom) + 5), np.uint8)
    ends = np.cumsum([len(outline.points) for outline in outlines])
    lines = np.split(as_pairs((points - corner) * zoom).round().astype(np.int32), ends[:-1])
    for closed in (False, True):
        chosen = [line for line, outline in zip(lines, outlines, strict=True) if outline.closed == closed]
        cv2.polylines(ink, chosen, closed, 255, lineType=cv2.LINE_4)
    return [texture.placed(corner, 1 / zoom) for texture in find_textures(find_faces(ink))]


def _outlines_by_page(content: bytes) -> Iterator[list[Outline]]:
    """Each format's libraries are imported when it first turns up."""
    match format_of(content):
        case "svg":
            from indexer.reading.svg import SvgFile
            from retrieval.catalogue.shapes.svg_outlines import svg_outlines

            yield list(svg_outlines(SvgFile(content)))
        case "pdf":
            from indexer.reading.pdf import PdfFile
            from retrieval.catalogue.shapes.pdf_outlines import pdf_outlines

            pdf = PdfFile(content)
            yield from (pdf_outlines(pdf, index) for index in range(len(pdf)))
        case "dxf":
            from indexer.reading.dxf import DxfFile

            dxf = DxfFile(content)
            for index in range(len(dxf)):
                yield [
                    Outline(points @ np.array([1, -1j]), figure.fill is not None, figure.entity)
                    for figure in dxf.figures(index)
                    if figure.kind != "text"
                    for points in figure.outlines
                ]


def read_vector_pages(name: str, content: bytes) -> list[VectorPage]:
    """Return the pages of an SVG, DXF or PDF file, and none for an image. Raise DrawingError if it is unreadable."""
    pages = []
    for number, outlines in enumerate(_outlines_by_page(content), 1):
        shapes, paths = sort_outlines(outlines)
        pages.append(VectorPage(name, number, format_of(content) == "dxf", shapes, paths, _textures(shapes + paths)))
    return pages
