"""Write hits to standard output."""

from __future__ import annotations

import csv
import json
import sys
from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING

from symspot.terminal import visible

if TYPE_CHECKING:
    from retrieval.hits import Hit

_CSV_COLUMNS = (
    "query",
    "drawing",
    "page",
    "x0",
    "y0",
    "x1",
    "y1",
    "score",
    "accepted",
    "angle",
    "scale",
    "mirrored",
    "text",
)
_TABLE_COLUMNS = ("example", "drawing", "page", "x0", "y0", "x1", "y1", "score", "angle", "scale", "")


class Format(StrEnum):
    """The values of `--format`."""

    table = "table"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def _write_csv(hits: Iterable[Hit]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(_CSV_COLUMNS)
    for hit in hits:
        pose = hit.angle, hit.scale, hit.mirrored
        writer.writerow(
            [
                _as_text(hit.query),
                _as_text(hit.drawing),
                hit.page,
                *hit.box,
                hit.score,
                hit.accepted,
                *pose,
                _as_text(" ".join(hit.text)),
            ]
        )


def _table_row(hit: Hit) -> tuple[str, ...]:
    notes = ", ".join(["near miss"] * (not hit.accepted) + ["mirrored"] * hit.mirrored)
    numbers = (
        str(hit.page),
        *(f"{value:.0f}" for value in hit.box),
        f"{hit.score:.2f}",
        f"{round(hit.angle) % 360}",
        f"{hit.scale:.2f}",
    )
    return visible(hit.query), visible(hit.drawing), *numbers, notes


def _write_table(hits: Iterable[Hit]) -> None:
    rows = [_TABLE_COLUMNS, *map(_table_row, hits)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    template = "  ".join(
        f"{{:{'>' if 2 <= column < len(widths) - 1 else '<'}{width}}}" for column, width in enumerate(widths)
    )
    for row in rows if len(rows) > 1 else ():
        print(template.format(*row).rstrip())


def write_hits(hits: Iterable[Hit], form: Format) -> None:
    """Print hits in one of the formats."""
    if form is Format.table:
        _write_table(hits)
    elif form is Format.csv:
        _write_csv(hits)
    elif form is Format.json:
        print("[" + ",\n ".join(json.dumps(vars(hit)) for hit in hits) + "]")
    else:
        sys.stdout.writelines(json.dumps(vars(hit)) + "\n" for hit in hits)
