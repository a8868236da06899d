"""A PDF to check a count by: a summary, then each page that has hits, with a colour for each symbol."""

import io
import math
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from pikepdf import OutlineItem, Pdf
from PIL import Image
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from retrieval.results.exports.colours import rgb
from retrieval.results.exports.notes import Notes
from retrieval.results.exports.pdf_pages import annotate, copy_layers, on_page, open_originals
from retrieval.results.exports.tables import count_by_page
from retrieval.results.hit_table import HitTable
from retrieval.results.pages import Pages, Place
from retrieval.results.rendering import render, write_text
from retrieval.results.zones import Zone, zone_names

#: Points.
MARGIN, LINE, FONT, KEY_WIDTH = 40, 15, 10, 190
#: Points to a pixel, as at 300 dpi, and the bounds on a sheet's longer side: A4, and what viewers take.
POINTS, SIDES = 72 / 300, (A4[1], 12_000)
#: A sheet's picture is halved until it has no more pixels than this.
MOST_PIXELS = 40_000_000
#: Pixels of the height of text that the standard font lacks, and that is drawn as a picture.
_PICTURE_FONT = 48
#: Characters of a line of the notes.
NOTE_WIDTH = 100
#: Red, green and blue of a zone's outline.
ZONE_COLOUR = (0.37, 0.42, 0.47)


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
        pdf.setFillColorRGB(*rgb(symbol))
        pdf.rect(x + 4.5 * FONT, y - 1, FONT - 1, FONT - 1, stroke=0, fill=1)
    pdf.setFillGray(0)
    pdf.setFont(font, FONT)
    pdf.drawRightString(x + 3.8 * FONT, y, f"{count:,}")
    _write(pdf, x + indent, y, label, room - indent, font)


def _title(place: Place) -> str:
    return f"{place[0]}, page {place[1]}"


def _summarize(
    pdf: Canvas, results: Sequence[HitTable], counts: dict[Place, dict[int, int]], zones: Sequence[Zone], notes: Notes
) -> None:
    rows: list[tuple[str, int | None, int | None]] = [("All symbols", sum(map(len, results)), None)]
    rows += [(hits.query, len(hits), number) for number, hits in enumerate(results)]
    rows += [(line, None, None) for note in notes.summary() for line in textwrap.wrap(note, NOTE_WIDTH)]
    by_zone = [Counter(zone_names(hits, zones)) for hits in results]
    for zone in sorted({zone for some in by_zone for zone in some} - {""}):
        rows.append((f"Zone {zone}", sum(some[zone] for some in by_zone), None))
        rows += [(results[number].query, some[zone], number) for number, some in enumerate(by_zone) if some[zone]]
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
        if count is None:
            _write(pdf, MARGIN, y, label, A4[0] - 2 * MARGIN, "Helvetica")
        else:
            _write_count(pdf, MARGIN, y, A4[0] - 2 * MARGIN, label, count, symbol)
    pdf.showPage()


def _draw_sheet(pdf: Canvas, pages: Pages, place: Place, names: Sequence[str], counts: dict[int, int]) -> float:
    """Draw a page as the index holds it, under its title and a key. Return the height of its picture."""
    sheet = pages.sheet(*place)
    longer = max(sheet.width, sheet.height)
    zoom = float(np.clip(longer * POINTS, *SIDES)) / longer
    width, height = sheet.width * zoom, sheet.height * zoom
    columns = max(1, int((width - LINE) // (KEY_WIDTH + LINE)))
    top = height + LINE * (2.5 + math.ceil(len(counts) / columns))
    pdf.setPageSize((width, top))
    _write(pdf, LINE, top - 1.5 * LINE, _title(place), width - 2 * LINE, "Helvetica-Bold")
    for at, (number, count) in enumerate(counts.items()):
        x, y = LINE + at % columns * (KEY_WIDTH + LINE), top - LINE * (2.5 + at // columns)
        _write_count(pdf, x, y, KEY_WIDTH, names[number], count, number)
    level = max(0, math.ceil(math.log(sheet.width * sheet.height / MOST_PIXELS, 4)))
    paper = render(sheet, 0, 0, max(1, sheet.width >> level), max(1, sheet.height >> level), level) > 160
    pdf.drawInlineImage(Image.fromarray(paper), 0, 0, width, height)
    pdf.showPage()
    return height


def _marks(results: Sequence[HitTable], zones: Sequence[Zone]) -> dict[Place, list[tuple[Any, str, Sequence[float]]]]:
    """Return the points, the name and the colour of each mark on the pages that have hits."""
    marks: dict[Place, list[tuple[Any, str, Sequence[float]]]] = {}
    for number, hits in enumerate(results):
        by_hand = {(one.drawing, one.page, one.box) for one in hits.decisions}
        for hit in hits:
            name = hits.query + " (by hand)" * ((hit.drawing, hit.page, hit.box) in by_hand)
            marks.setdefault((hit.drawing, hit.page), []).append((np.reshape(hit.box, (2, 2)), name, rgb(number)))
    for place, some in marks.items():
        here = (zone for zone in zones if zone.is_on(*place))
        some[:0] = [(zone.points, zone.name + " (left out)" * zone.leave_out, ZONE_COLOUR) for zone in here]
    return marks


def marked_pdf(pages: Pages, results: Sequence[HitTable], zones: Sequence[Zone], notes: Notes) -> bytes:
    """Return the PDF. A sheet is the original PDF page where that is at hand, and else is drawn from the index."""
    counts = {
        place: {number: count for (_, number), count in rows}
        for place, rows in groupby(count_by_page(results), lambda row: row[0][0])
    }
    originals = open_originals(pages, dict.fromkeys(drawing for drawing, _ in counts))
    if missing := [drawing for drawing, original in originals.items() if original is None]:
        redrawn = f"the original is not at hand as it was indexed, and is shown as a picture: {', '.join(missing)}"
        notes = replace(notes, warnings=[*notes.warnings, redrawn])
    canvas, names = Canvas(drawn := io.BytesIO(), A4), [hits.query for hits in results]
    canvas.setTitle("Count summary")
    canvas.setAuthor("symspot")
    _summarize(canvas, results, counts, zones, notes)
    first, marks = canvas.getPageNumber() - 1, _marks(results, zones)
    heights = {
        place: _draw_sheet(canvas, pages, place, names, some)
        for place, some in counts.items()
        if originals.get(place[0]) is None
    }
    canvas.save()
    with Pdf.open(drawn) as pdf:
        with pdf.open_outline() as outline:
            for number, place in enumerate(counts, first):
                if (original := originals.get(place[0])) is not None:
                    pdf.pages.insert(number, original.pages[place[1] - 1])
                page, facts = pdf.pages[number], pages.facts(*place)
                for points, name, colour in marks[place]:
                    shares = np.subtract(points, facts.corner) * facts.zoom / [facts.width, facts.height]
                    annotate(pdf, page, on_page(page, shares, heights.get(place)), name, colour)
                outline.root.append(OutlineItem(_title(place), number))
        copy_layers(pdf, (original for original in originals.values() if original is not None))
        pdf.save(file := io.BytesIO())
    return file.getvalue()
