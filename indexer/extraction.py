"""A drawing to what the index keeps of it."""

from pathlib import Path
from typing import NamedTuple

from indexer.arrays import Array
from indexer.errors import DrawingError
from indexer.parts.find import Parts, find_parts
from indexer.reading.drawings import open_drawing
from indexer.reading.page import Drawing, Frame, Page, Words
from indexer.strokes.bands import by_bands
from indexer.strokes.ink import dark_on_light, find_ink
from indexer.strokes.sheet import Sheet, make_sheet
from indexer.strokes.vectorize import vectorize


class Source(NamedTuple):
    """Where a page came from, then the fields of its Frame."""

    drawing: str
    page: int  #: from 1
    unit: str
    zoom_x: float  #: pixels to one unit
    zoom_y: float
    left: float = 0.0
    top: float = 0.0
    y_up: bool = False

    def to_units(self, boxes: Array) -> Array:
        """Return (n, 4) boxes of the page's pixels in the file's own units."""
        return Frame(*self[2:]).to_units(boxes)

    def to_pixels(self, boxes: Array) -> Array:
        """Return (n, 4) boxes in the file's own units in the page's pixels."""
        return Frame(*self[2:]).to_pixels(boxes)


class Extract(NamedTuple):
    """One page, analysed."""

    source: Source
    sheet: Sheet
    segments: Array
    parts: Parts
    words: Words


def extract_page(drawing: str, number: int, page: Page) -> Extract:
    """Find a page's ink, strokes and parts."""
    source, words, pixels = Source(drawing, number, *page.frame), page.words, [page.grey]
    del page  # Each step is given the only reference to its input, so that a huge page is freed along the way.
    strokes = vectorize(by_bands(find_ink, dark_on_light(pixels.pop())))
    return Extract(source, make_sheet(strokes), strokes.segments, find_parts(strokes), words)


def _read_page(pages: Drawing, index: int, ocr: bool) -> Page:
    try:
        page = pages.page(index)
    except DrawingError as error:
        raise DrawingError(f"page {index + 1}: {error}" if len(pages) > 1 else str(error)) from None
    if not ocr:
        return page
    from indexer.reading.ocr import add_read_words

    return page._replace(words=add_read_words(dark_on_light(page.grey), page.words))


def extract_drawing(name: str, source: Path | bytes, ocr: bool = False) -> list[Extract]:
    """Analyse every page of a drawing, or raise DrawingError: a drawing is never kept in part."""
    pages = open_drawing(source)
    if len(pages) == 0:
        raise DrawingError("it has no pages")
    return [extract_page(name, index + 1, _read_page(pages, index, ocr)) for index in range(len(pages))]
