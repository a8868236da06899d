"""Commands that count a legend and learn from decisions."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.errors import UsageError
from symspot.commands.arguments import (
    BoxOption,
    Cluster,
    Colour,
    Decisions,
    Examples,
    Export,
    FormatOption,
    IndexOrNode,
    Lettering,
    PageOption,
    Picture,
    Text,
    Under,
    numbers,
    start_searching,
)
from symspot.formats import Format, write_rows
from symspot.terminal import counted, say

if TYPE_CHECKING:
    from retrieval.service.client import Client
    from retrieval.takeoff.counting import Takeoff
    from retrieval.takeoff.legend import Area, Legend
    from retrieval.uploads import Region

commands = typer.Typer()

PLACE = "DRAWING[:PAGE]:X0,Y0,X1,Y1"
LegendPage = Annotated[int | None, typer.Option("--page", metavar="N", help="The page with the legend, from 1.")]
LegendBox = Annotated[
    str | None, typer.Option("--box", metavar="X0,Y0,X1,Y1", help="The box round a drawn legend, in the file's units.")
]


def _box(option: str, text: str | None) -> Any:
    if (box := numbers(option, text)) is not None and len(box) != 4:
        raise UsageError(f"{option} takes a box x0,y0,x1,y1, not {text!r}")
    return box


def _area(option: str, text: str) -> Area:
    from retrieval.takeoff.legend import Area

    place, _, box = text.rpartition(":")
    paged = re.fullmatch(r"(.*):([0-9]+)", place)
    return Area(_box(option, box), (paged[1] if paged else place) or None, int(paged[2]) if paged else None)


def _regions(option: str, texts: list[str] | None) -> list[Region]:
    from retrieval.uploads import Region

    regions = []
    for text in texts or ():
        if (area := _area(option, text)).drawing is None:
            raise UsageError(f"{option} takes {PLACE}, not {text!r}")
        regions.append(Region(area.drawing, 1 if area.page is None else area.page, area.box))
    return regions


def _split(client: Client, drawing: str, page: int | None, box: Any) -> Legend:
    """Split a legend on a file or, if there is none of that name, on a drawing of the index."""
    from retrieval.uploads import Region

    if box is None or os.path.exists(drawing):
        return client.split_legend(drawing, page=page, box=box)
    return client.split_legend(Region(drawing, 1 if page is None else page, box))


def _table(takeoff: Takeoff, totals: bool, by_text: bool) -> tuple[list[dict[str, Any]], list[str]]:
    columns = ["drawing", "page"] * (not totals) + ["symbol"] + ["text"] * by_text + ["count"]
    if not totals:
        return takeoff.rows(by_text), columns
    if not by_text:
        return [{"symbol": symbol, "count": count} for symbol, count in takeoff.totals().items()], columns
    groups = [(symbol, *group) for symbol, texts in takeoff.by_text().items() for group in texts.items()]
    return [dict(zip(columns, group, strict=True)) for group in groups], columns


@commands.command()
def count(
    index: IndexOrNode,
    legend: Annotated[
        str, typer.Argument(metavar="LEGEND", help="A folder of examples, a .takeoff file, or a drawing with --box.")
    ],
    page: LegendPage = None,
    box: LegendBox = None,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(
            "--leave-out",
            metavar="[DRAWING[:PAGE]:]BOX",
            help="Count nothing in this box X0,Y0,X1,Y1, on every page unless one is named; may be repeated.",
        ),
    ] = None,
    under: Under = None,
    text: Text = None,
    strict: Annotated[bool, typer.Option("--strict", help="Leave the doubtful places out of the count.")] = False,
    lettering: Lettering = None,
    colour: Colour = None,
    totals: Annotated[bool, typer.Option("--totals", help="A row for each symbol, and not for each page.")] = False,
    by_text: Annotated[bool, typer.Option("--by-text", help="Split the counts by each symbol's nearest word.")] = False,
    decisions: Decisions = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE.takeoff", help="Save the take-off with its review, to count it again.")
    ] = None,
    export: Export = None,
    picture: Picture = None,
    form: FormatOption = Format.table,
    cluster: Cluster = None,
) -> None:
    """Count every symbol of a legend on every page. Each place is counted once, as the symbol that fits it best.

    \b
    Examples:
      symspot count drawings.idx legend/ --totals
      symspot count drawings.idx legend/ --leave-out 2900,2100,3500,2480 --export takeoff.pdf
      symspot count drawings.idx plan.pdf --page 1 --box 40,60,300,420 --save plan.takeoff
      symspot count drawings.idx plan.takeoff --export takeoff.xlsx
    """
    from retrieval.results.decisions import read_decisions
    from retrieval.results.exports.files import check_export_path
    from retrieval.results.picture import check_picture_path
    from retrieval.service.client import Client
    from retrieval.takeoff.document import check_takeoff_path

    areas, corners = [_area("--leave-out", place) for place in leave_out or ()], _box("--box", box)
    for path in export or ():  # before the count, so that a mistake costs no time
        check_export_path(path)
    if picture:
        check_picture_path(picture)
    if decisions:
        read_decisions(decisions)
    if save:
        check_takeoff_path(save)
        if save.exists() and not (os.path.exists(legend) and save.samefile(legend)):
            raise UsageError(f"{save} exists; give it as the legend to go on with it, or delete it to start afresh")
    start_searching()
    with Client(index, cluster=cluster) as client:
        given = legend if page is None and corners is None else _split(client, legend, page, corners)
        takeoff = client.count(
            given,
            leave_out=areas,
            under=under,
            text=text,
            near_misses=bool(decisions),
            strict=strict,
            lettering=lettering,
            colour=colour,
        )
        takeoff = takeoff.review(decisions) if decisions else takeoff
        if save:
            takeoff.save(save)
        for path in export or ():
            takeoff.export(path)
        if picture:
            takeoff.accepted().save_picture(picture)
    rows, columns = _table(takeoff, totals, by_text)
    write_rows(rows, columns, form)
    sys.stdout.flush()
    for warning in takeoff.warnings:
        say(f"Warning: {warning}")
    if by_text and rows and not any(row["text"] for row in rows):
        say("Warning: no counted symbol has a word beside it; `symspot index --ocr` reads the words of scans")
    found, pages = takeoff.totals(), {(row["drawing"], row["page"]) for row in takeoff.rows()}
    listed = "" if totals else ": " + ", ".join(f"{number:,} {symbol}" for symbol, number in found.items())
    say(f"Counted {sum(found.values()):,} on {counted(len(pages), 'page')}{listed}")
    if takeoff.doubtful:
        say(f"Doubtful, counted or not: {counted(takeoff.doubtful, 'place')}; the page of `symspot serve` shows them")
    for path in [*(export or ()), *filter(None, [picture, save])]:
        say(f"Saved {path}")


@commands.command()
def legend(
    index: IndexOrNode,
    drawing: Annotated[str, typer.Argument(metavar="DRAWING", help="A file, or a drawing's path within the archive.")],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder for the examples.")],
    page: LegendPage = None,
    box: LegendBox = None,
    form: FormatOption = Format.table,
) -> None:
    """Split a drawn legend into a folder of examples for `count`. Rename, delete or add files to correct it.

    \b
    Example:
      symspot legend drawings.idx plan.pdf legend/ --box 40,60,300,420
    """
    from retrieval.service.client import Client

    corners = _box("--box", box)
    start_searching()
    with Client(index) as client:
        found = _split(client, drawing, page, corners)
    found.save(folder)
    columns = ("symbol", "x0", "y0", "x1", "y1")
    write_rows([dict(zip(columns, (one.name, *(one.box or ())), strict=True)) for one in found.entries], columns, form)
    sys.stdout.flush()
    for warning in found.warnings:
        say(f"Warning: {warning}")
    kept_out = "".join(f"; counts will leave out the legend on {area.drawing}" for area in found.leave_out)
    say(f"Saved {counted(len(found.entries), 'example')} in {folder}{kept_out}")


@commands.command()
def learn(
    index: IndexOrNode,
    examples: Examples,
    save: Annotated[Path, typer.Option("--save", metavar="NAME.symbol", help="The saved symbol to write.")],
    accept: Annotated[
        list[str] | None, typer.Option("--accept", metavar=PLACE, help="This is the symbol; may be repeated.")
    ] = None,
    reject: Annotated[
        list[str] | None, typer.Option("--reject", metavar=PLACE, help="This hit is not; may be repeated.")
    ] = None,
    decisions: Decisions = None,
    page: PageOption = None,
    box: BoxOption = None,
) -> None:
    """Save one symbol: its examples, and what a few decisions on their hits teach. The file stands for any example.

    \b
    Examples:
      symspot learn drawings.idx valve.png --decisions review.json --save valve.symbol
      symspot learn drawings.idx valve.symbol --reject plan.pdf:2:410,220,440,245 --save valve.symbol
      symspot learn drawings.idx valve.png old-valve.png --save valve.symbol
    """
    from retrieval.service.client import Client
    from retrieval.takeoff.teaching import check_symbol_path

    check_symbol_path(save)
    if save.exists() and not any(os.path.exists(example) and save.samefile(example) for example in examples):
        raise UsageError(f"{save} exists; give it as an example to go on teaching it, or delete it to start afresh")
    right, wrong, corners = _regions("--accept", accept), _regions("--reject", reject), _box("--box", box)
    start_searching()
    with Client(index) as client:
        symbol = client.learn(examples, accept=right, reject=wrong, decisions=decisions or (), page=page, box=corners)
    symbol.save(save)
    for warning in symbol.warnings:
        say(f"Warning: {warning}")
    say(f"Saved {save}: {counted(symbol.examples, 'example')}, {symbol.accepted} accepted, {symbol.rejected} rejected")
