"""CSV in which no cell is a formula."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from retrieval.results.hit_table import Hit

HIT_COLUMNS = "query drawing page x0 y0 x1 y1 score accepted angle scale mirrored text".split(" ")  # noqa: SIM905

# Where commas are decimal points, a spreadsheet starts a new cell at each semicolon, quoted or not.
_FORMULA_START = re.compile(r"^(?=[\t\r])|(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@])")


def hit_rows(hits: Iterable[Hit]) -> Iterator[tuple[Any, ...]]:
    """Yield the cells of each hit, under HIT_COLUMNS."""
    for hit in hits:
        pose = hit.angle, hit.scale, hit.mirrored
        yield hit.query, hit.drawing, hit.page, *hit.box, hit.score, hit.accepted, *pose, " ".join(hit.text)


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[Any]], line_end: str = "\r\n") -> None:
    """Write a table. Text that a spreadsheet would run gets a leading apostrophe."""
    writer = csv.writer(file, lineterminator=line_end)
    writer.writerow(columns)
    writer.writerows([_FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
