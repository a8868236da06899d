"""Write hits and other rows to standard output."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from retrieval.results.exports.spreadsheet import HIT_COLUMNS, hit_rows, write_csv
from symspot.terminal import visible

if TYPE_CHECKING:
    from retrieval.results.hit_table import Hit

_TABLE_COLUMNS = ("example", "drawing", "page", "x0", "y0", "x1", "y1", "score", "angle", "scale", "text", "")
#: A table shows this many of a hit's words.
MOST_WORDS = 3


class Format(StrEnum):
    """The values of `--format`."""

    table = "table"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"


def _write_table(columns: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> None:
    """Print aligned columns, less those that are empty."""
    shown = [number for number in range(len(columns)) if any(row[number] for row in rows)]
    lines = [[visible(row[number]) for number in shown] for row in (columns, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    template = "  ".join(f"{{:{'<>'[numeric[number]]}{width}}}" for number, width in zip(shown, widths, strict=True))
    for line in lines if rows else ():
        print(template.format(*line).rstrip())


def _write_json(rows: Iterable[Mapping[str, Any]], form: Format) -> None:
    if form is Format.json:
        print("[" + ",\n ".join(map(json.dumps, rows)) + "]")
    else:
        sys.stdout.writelines(json.dumps(row) + "\n" for row in rows)


def _table_row(hit: Hit) -> tuple[str, ...]:
    decimals = 0 if max(hit.box[2] - hit.box[0], hit.box[3] - hit.box[1]) >= 2 else 3  # a plan may be drawn in metres
    numbers = (
        str(hit.page),
        *(f"{value:.{decimals}f}" for value in hit.box),
        f"{hit.score:.2f}",
        f"{round(hit.angle) % 360}",
        f"{hit.scale:.2f}" if hit.scale >= 0.1 else f"{hit.scale:.2g}",
    )
    text = " ".join(hit.text[:MOST_WORDS] + ["…"] * (len(hit.text) > MOST_WORDS))
    notes = ", ".join(["near miss"] * (not hit.accepted) + ["mirrored"] * hit.mirrored)
    return hit.query, hit.drawing, *numbers, text, notes


def write_hits(hits: Iterable[Hit], form: Format) -> None:
    """Print hits in one of the formats."""
    if form is Format.table:
        _write_table(_TABLE_COLUMNS, [*map(_table_row, hits)], [2 <= at < 10 for at in range(len(_TABLE_COLUMNS))])
    elif form is Format.csv:
        write_csv(sys.stdout, HIT_COLUMNS, hit_rows(hits), "\n")
    else:
        _write_json(map(vars, hits), form)


def _cell(value: Any) -> str:
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def write_rows(rows: Sequence[Mapping[str, Any]], columns: Sequence[str], form: Format) -> None:
    """Print some columns of rows of plain values in one of the formats."""
    cells = [[row[column] for column in columns] for row in rows]
    if form is Format.table:
        numeric = [any(isinstance(row[column], int | float) for row in rows) for column in columns]
        _write_table(columns, [[*map(_cell, row)] for row in cells], numeric)
    elif form is Format.csv:
        write_csv(sys.stdout, columns, cells, "\n")
    else:
        _write_json((dict(zip(columns, row, strict=True)) for row in cells), form)
