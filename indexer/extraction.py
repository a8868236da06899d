"""A drawing to what the index keeps of it."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from indexer.arrays import Array, Records
from indexer.errors import DrawingError
from indexer.parts.find import Parts, find_parts
from indexer.reading.drawings import open_drawing
from indexer.reading.page import Drawing, Frame, Page, Words
from indexer.strokes.bands import by_bands
from indexer.strokes.ink import dark_on_light, find_ink
from indexer.strokes.sheet import Sheet, make_sheet
from indexer.strokes.tone import find_tone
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
    segments: Records
    parts: Parts
    words: Words


def extract_page(drawing: str, number: int, page: Page) -> Extract:
    """Find a page's ink, strokes and parts."""
    source, words, pixels = Source(drawing, number, *page.frame), page.words, [dark_on_light(page.grey)]
    tone = find_tone(pixels[0], page.colour)
    del page  # Each step is given the only reference to its input, so that a huge page is freed along the way.
    strokes = vectorize(by_bands(find_ink, pixels.pop()))
    sheet = make_sheet(strokes, tone)
    return Extract(source, sheet, strokes.segments, find_parts(strokes, sheet), words)


class Extracted(NamedTuple):
    """The pages of a drawing that could be read."""

    pages: list[Extract]
    bad_pages: str  #: the others and their causes, or ""
    missing: str  #: what those that were read lack, or ""


def _read_page(pages: Drawing, index: int, ocr: bool, missing: dict[str, list[int]]) -> Page:
    page = pages.page(index)
    for thing in dict.fromkeys(page.missing):
        missing[thing].append(index + 1)
    if not ocr:
        return page
    from indexer.reading.ocr import add_read_words

    return page._replace(words=add_read_words(dark_on_light(page.grey), page.words))


def _by_page(remarks: dict[str, list[int]], numbered: bool) -> str:
    """Return "page 2: this; pages 3, 7: that"."""
    return "; ".join(
        f"page{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}: " * numbered + remark
        for remark, numbers in remarks.items()
    )


def extract_readable(
    name: str, source: Path | bytes, ocr: bool, annotations: bool, start_page: Callable[[int], None] = lambda _: None
) -> Extracted:
    """Analyse every page of a drawing that can be read. Raise DrawingError if none can.

    Where there are several, `start_page` is told the number of each, and may refuse it with a DrawingError.
    """
    held, extracts = [open_drawing(source, annotations)], []
    count = len(held[0])
    del source  # A huge file is freed with its last page, before that is analysed.
    causes: dict[str, list[int]] = defaultdict(list)
    missing: dict[str, list[int]] = defaultdict(list)
    for number in range(1, count + 1):
        try:
            if count > 1:
                start_page(number)
            page = [_read_page(held.pop() if number == count else held[0], number - 1, ocr, missing)]
            extracts.append(extract_page(name, number, page.pop()))
        except DrawingError as error:
            causes[str(error)].append(number)
    if not extracts:
        raise DrawingError(_by_page(causes, count > 1) or "it has no pages")
    return Extracted(extracts, _by_page(causes, True), _by_page(missing, count > 1))


def extract_drawing(name: str, source: Path | bytes, ocr: bool = False) -> list[Extract]:
    """Analyse every page of a drawing, or raise DrawingError."""
    pages, bad_pages, _ = extract_readable(name, source, ocr, annotations=False)
    if bad_pages:
        raise DrawingError(bad_pages)
    return pages
