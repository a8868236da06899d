"""A drawing to what the index keeps of it."""

from pathlib import Path
from typing import NamedTuple

from indexer.arrays import Array
from indexer.errors import DrawingError
from indexer.geometry.sheet import Sheet, make_sheet
from indexer.parts.find import Parts, find_parts
from indexer.reading.drawings import open_drawing
from indexer.reading.page import NO_WORDS, Page, Words
from indexer.strokes.ink import dark_on_light, find_ink
from indexer.strokes.vectorize import vectorize


class Source(NamedTuple):
    """Where a page came from."""

    drawing: str
    page: int  #: from 1
    unit: str
    zoom_x: float  #: pixels to one unit
    zoom_y: float


class Extract(NamedTuple):
    """One page, analysed."""

    source: Source
    sheet: Sheet
    segments: Array
    parts: Parts
    words: Words


def extract_page(drawing: str, number: int, page: Page) -> Extract:
    """Find a page's ink, strokes and parts."""
    strokes = vectorize(find_ink(dark_on_light(page.grey)))
    return Extract(
        Source(drawing, number, *page[1:]), make_sheet(strokes), strokes.segments, find_parts(strokes), NO_WORDS
    )


def extract_drawing(name: str, source: Path | bytes, ocr: bool = False) -> list[Extract]:
    """Analyse every page of a drawing, or raise DrawingError: a drawing is never kept in part."""
    pages, extracts = open_drawing(source), []
    if len(pages) == 0:
        raise DrawingError("it has no pages")
    for index in range(len(pages)):
        try:
            page = pages.page(index)
        except DrawingError as error:
            raise DrawingError(f"page {index + 1}: {error}" if len(pages) > 1 else str(error)) from None
        extracts.append(extract_page(name, index + 1, page))
    return extracts
