"""A PDF to check a count by: a summary, then each page that has hits, with a colour for each symbol."""

import colorsys
import io
import math
import unicodedata
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from PIL import Image
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from retrieval.results.exports.tables import count_by_page
from retrieval.results.hit_table import HitTable
from retrieval.results.pages import Pages, Place
from retrieval.results.rendering import render, write_text

Colour = tuple[float, float, float]

#: Points.
MARGIN, LINE, FONT, KEY_WIDTH = 40, 15, 10, 190
#: Points to a pixel, as at 300 dpi, and the bounds on a sheet's longer side: A4, and what viewers take.
POINTS, SIDES = 72 / 300, (A4[1], 12_000)
#: A sheet's picture is halved until it has no more pixels than this.
MOST_PIXELS = 40_000_000
#: Pixels of the height of text that the standard font lacks, and that is drawn as a picture.
_PICTURE_FONT = 48


def colour(number: int) -> Colour:
    """Return the colour of a symbol, as on the page: hues a golden angle apart."""
    return colorsys.hls_to_rgb((145 + 137.5 * number) % 360 / 360, 0.38, 0.85)


def _font_for(text: str, usual: str) -> str | None:
    """Return a font that viewers have and that can write a text."""
    if all(char.encode("cp1252", "ignore") or char.encode("symbol", "ignore") for char in text):
        return usual  # which takes Greek from Symbol
    if all(unicodedata.east_asian_width(char) != "W" for char in text):
        return None
    name = "HYSMyeongJo-Medium" if any("HANGUL" in unicodedata.name(char, "") for char in text) else "STSong-Light"
    pdfmetrics.registerFont(UnicodeCIDFont(name))
    return name


def _write(pdf: Canvas, x: float, y: float, text: str, room: float, usual: str) -> None:
    """Write one line, squeezed if it is wider than `room`."""
    text = "".join(char if char.isprintable() else " " for char in unicodedata.normalize("NFC", text))
    if font := _font_for(text, usual):
        line = pdf.beginText(x, y)
        line.setFont(font, FONT)
        line.setHorizScale(100 * min(1, room / max(1, pdf.stringWidth(text, font, FONT))))
        line.textOut(text)
        line.setHorizScale(100)
        pdf.drawText(line)
        return
    grey = np.full((_PICTURE_FONT * 3 // 2, _PICTURE_FONT * (len(text) + 1)), 255, np.uint8)
    end = write_text(grey, text, 0, _PICTURE_FONT * 9 // 8, _PICTURE_FONT)
    picture, zoom = Image.fromarray(grey[:, : end + 1]), FONT / _PICTURE_FONT
    pdf.drawImage(ImageReader(picture), x, y - FONT * 3 / 8, min(room, picture.width * zoom), FONT * 3 / 2)


def _write_count(pdf: Canvas, x: float, y: float, room: float, label: str, count: int, symbol: int | None) -> None:
    """Write a number and its label; with a swatch for a symbol, else in bold."""
    font, indent = ("Helvetica-Bold", 4.5 * FONT) if symbol is None else ("Helvetica", 6 * FONT)
    if symbol is not None:
        pdf.setFillColorRGB(*colour(symbol))
        pdf.rect(x + 4.5 * FONT, y - 1, FONT - 1, FONT - 1, stroke=0, fill=1)
    pdf.setFillGray(0)
    pdf.setFont(font, FONT)
    pdf.drawRightString(x + 3.8 * FONT, y, f"{count:,}")
    _write(pdf, x + indent, y, label, room - indent, font)


def _title(place: Place) -> str:
    return f"{place[0]}, page {place[1]}"


def _summarize(pdf: Canvas, results: Sequence[HitTable], counts: dict[Place, dict[int, int]]) -> None:
    rows: list[tuple[str, int, int | None]] = [("All symbols", sum(map(len, results)), None)]
    rows += [(hits.query, len(hits), number) for number, hits in enumerate(results)]
    for place, by_symbol in counts.items():
        rows.append((_title(place), sum(by_symbol.values()), None))
        rows += [(results[number].query, count, number) for number, count in by_symbol.items() if len(results) > 1]
    for number, hits in enumerate(results):
        if any(groups := hits.by_text()) and len(groups) <= len(hits) / 2:  # a name for each hit is no grouping
            rows.append((f"{hits.query} by text", len(hits), None))
            rows += [(text or "(no text)", count, number) for text, count in groups.items()]
    pdf.setFont("Helvetica-Bold", 2 * FONT)
    pdf.drawString(MARGIN, y := A4[1] - MARGIN - LINE, "Count summary")
    y -= LINE
    for label, count, symbol in rows:
        if (y := y - LINE * (1.4 if symbol is None else 1)) < MARGIN:
            pdf.showPage()
            y = A4[1] - MARGIN - LINE
        _write_count(pdf, MARGIN, y, A4[0] - 2 * MARGIN, label, count, symbol)
    pdf.showPage()


def _draw_sheet(pdf: Canvas, pages: Pages, place: Place, names: Sequence[str], boxes: dict[int, list]) -> None:
    sheet = pages.sheet(*place)
    longer = max(sheet.width, sheet.height)
    zoom = float(np.clip(longer * POINTS, *SIDES)) / longer
    width, height = max(sheet.width * zoom, 2 * KEY_WIDTH), sheet.height * zoom
    columns = int((width - LINE) // (KEY_WIDTH + LINE))
    top = height + LINE * (2.5 + math.ceil(len(boxes) / columns))
    pdf.setPageSize((width, top))
    pdf.bookmarkPage(key := f"sheet{pdf.getPageNumber()}")
    pdf.addOutlineEntry(_title(place), key)
    _write(pdf, LINE, top - 1.5 * LINE, _title(place), width - 2 * LINE, "Helvetica-Bold")
    for at, (number, found) in enumerate(boxes.items()):
        x, y = LINE + at % columns * (KEY_WIDTH + LINE), top - LINE * (2.5 + at // columns)
        _write_count(pdf, x, y, KEY_WIDTH, names[number], len(found), number)
    level = max(0, math.ceil(math.log(sheet.width * sheet.height / MOST_PIXELS, 4)))
    paper = render(sheet, 0, 0, max(1, sheet.width >> level), max(1, sheet.height >> level), level) > 160
    pdf.drawInlineImage(Image.fromarray(paper), 0, 0, sheet.width * zoom, height)
    for number, found in boxes.items():
        pdf.setStrokeColorRGB(*colour(number))
        pdf.setFillColorRGB(*colour(number), alpha=0.2)
        for x0, y0, x1, y1 in (pages.to_pixels(*place, found) * zoom).tolist():
            pdf.rect(x0 - 1, height - y1 - 1, x1 - x0 + 2, y1 - y0 + 2, fill=1)
    pdf.showPage()


def marked_pdf(pages: Pages, results: Sequence[HitTable]) -> bytes:
    """Return the PDF. The sheets are drawn from the ink in the index, so it needs no archive."""
    counts = {
        place: {number: count for (_, number), count in rows}
        for place, rows in groupby(count_by_page(results), lambda row: row[0][0])
    }
    boxes: dict[Place, dict[int, list]] = {place: {} for place in counts}
    for number, hits in enumerate(results):
        for place, box in zip(hits.places(), hits.boxes(), strict=True):
            boxes[place].setdefault(number, []).append(box)
    pdf = Canvas(file := io.BytesIO(), A4)
    pdf.setTitle("Count summary")
    pdf.setAuthor("symspot")
    _summarize(pdf, results, counts)
    for place, found in boxes.items():
        _draw_sheet(pdf, pages, place, [hits.query for hits in results], found)
    pdf.save()
    return file.getvalue()
