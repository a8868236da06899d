"""A count as an Excel workbook: by symbol, by sheet and by zone, then every hit and the notes."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from xlsxwriter import Workbook

from indexer.errors import UsageError
from retrieval.results.exports.notes import Notes
from retrieval.results.exports.spreadsheet import HIT_COLUMNS, hit_rows
from retrieval.results.exports.tables import count_by_page
from retrieval.results.hit_table import HitTable
from retrieval.results.zones import Zone, zone_names

#: Excel's limit, less the heading.
MOST_ROWS = 1_048_575
#: Pixels.
WIDEST_COLUMN = 900


def _add_table(book: Workbook, title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    sheet, number = book.add_worksheet(title), 0
    sheet.write_row(0, 0, columns, book.add_format({"bold": True}))
    for number, row in enumerate(rows, 1):
        if number > MOST_ROWS:
            raise UsageError(f"Excel takes {MOST_ROWS:,} rows, and there are more; export CSV or Parquet")
        for column, cell in enumerate(row):  # `write` would make formulas and links of some text
            (sheet.write_string if isinstance(cell, str) else sheet.write)(number, column, cell)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, number, len(columns) - 1)
    sheet.autofit(WIDEST_COLUMN)


def workbook(results: Sequence[HitTable], zones: Sequence[Zone], notes: Notes) -> bytes:
    """Return the .xlsx file."""
    names = [zone_names(hits, zones) for hits in results]
    by_zone = Counter((zone, number) for number, some in enumerate(names) for zone in some)
    by_hand = Counter((decision.query, decision.accepted) for decision in notes.decisions)
    tables: dict[str, tuple[Sequence[str], Iterable[Sequence[Any]]]] = {
        "By symbol": (
            ("symbol", "count", "accepted or added by hand", "rejected by hand"),
            [(hits.query, len(hits), by_hand[hits.query, True], by_hand[hits.query, False]) for hits in results],
        ),
        "By sheet": (
            ("drawing", "page", "symbol", "count"),
            [(*place, results[number].query, count) for (place, number), count in count_by_page(results)],
        ),
        "By zone": (
            ("zone", "symbol", "count"),
            [(zone or "(no zone)", results[number].query, count) for (zone, number), count in sorted(by_zone.items())],
        ),
        "Hits": (
            (*HIT_COLUMNS, "zone"),
            (
                (*row, zone)
                for hits, some in zip(results, names, strict=True)
                for row, zone in zip(hit_rows(hits), some, strict=True)
            ),
        ),
        "By hand": (
            ("symbol", "drawing", "page", "x0", "y0", "x1", "y1", "accepted"),
            [(one.query, one.drawing, one.page, *one.box, one.accepted) for one in notes.decisions],
        ),
        "Notes": (("note",), [(line,) for line in notes.summary()]),
    }
    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        for title, table in tables.items():
            _add_table(book, title, *table)
    return file.getvalue()
