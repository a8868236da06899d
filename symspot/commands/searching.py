"""Commands that find the instances of examples."""

import sys
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from symspot import api
from symspot.commands.arguments import (
    Angles,
    BoxOption,
    Examples,
    FormatOption,
    Index,
    MinScore,
    NearMisses,
    PageOption,
    Picture,
    Scale,
    Top,
    Under,
    finish,
    narrowing,
    numbers,
)
from symspot.formats import Format, write_hits
from symspot.terminal import announce_compiling, counted, progress_bar, say

if TYPE_CHECKING:
    from retrieval.hits import Hits

commands = typer.Typer()


def _summary(hits: "Hits") -> str:
    accepted = [(hit.drawing, hit.page) for hit in hits if hit.accepted]
    found = f"{counted(len(accepted), 'hit')} on {counted(len(set(accepted)), 'page')}" if accepted else "no hits"
    return f"{hits.query}: {found}" + (
        f", {counted(len(hits) - len(accepted), 'near miss')}" if len(hits) > len(accepted) else ""
    )


def _show(results: Sequence["Hits"], form: Format, picture: Path | None, near_misses: bool) -> None:
    from retrieval.picture import write_contact_sheet

    write_hits(chain.from_iterable(results), form)
    sys.stdout.flush()
    for hits in results:
        for warning in hits.warnings:
            say(f"Warning: {warning}")
        say(_summary(hits) + ("" if hits or near_misses else "; --near-misses lists doubtful ones"))
    if picture:
        write_contact_sheet(picture, results)
        say(f"Picture: {picture}")


def _start_search(picture: Path | None) -> None:
    from retrieval.picture import check_picture_path

    if picture:
        check_picture_path(picture)
    announce_compiling()


@commands.command()
def search(
    index: Index,
    examples: Examples,
    page: PageOption = None,
    box: BoxOption = None,
    near_misses: NearMisses = False,
    top: Top = None,
    min_score: MinScore = None,
    scale: Scale = None,
    angles: Angles = None,
    under: Under = None,
    picture: Picture = None,
    form: FormatOption = Format.table,
) -> None:
    """Find every instance of each example in an index.

    \b
    Examples:
      symspot search drawings.idx valve.png pump.png --picture hits.png
      symspot search drawings.idx plan.pdf --page 2 --box 410,220,440,245
      symspot search drawings.idx valve.png --under site-a --format csv > valves.csv
    """
    options = {
        "page": page,
        "box": numbers("--box", box),
        **narrowing(near_misses, top, min_score, scale, angles, under),
    }
    _start_search(picture)
    with api.connect(index) as client:
        _show([client.search(example, **options) for example in examples], form, picture, near_misses)


@commands.command()
def spot(
    drawings: Annotated[str, typer.Argument(metavar="DRAWINGS", help="A drawing, or a folder of them.")],
    examples: Examples,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Try all poses: slower, for badly damaged sheets.")
    ] = False,
    page: PageOption = None,
    box: BoxOption = None,
    near_misses: NearMisses = False,
    top: Top = None,
    min_score: MinScore = None,
    scale: Scale = None,
    angles: Angles = None,
    under: Under = None,
    picture: Picture = None,
    form: FormatOption = Format.table,
) -> None:
    """Search a drawing or a folder with no index.

    \b
    Examples:
      symspot spot plan.pdf door.png
      symspot spot faded-scan.tif valve.png --exhaustive
    """
    from retrieval.example import load_example
    from retrieval.options import Options
    from retrieval.spotting import spot_examples

    options = Options(**narrowing(near_misses, top, min_score, scale, angles, under))
    _start_search(picture)
    prepared = [load_example(example, page, numbers("--box", box)) for example in examples]
    with progress_bar("Searching") as progress:
        results, skipped = spot_examples(api.local_path(drawings), prepared, options, exhaustive, progress)
    _show(results, form, picture, near_misses)
    finish(skipped)
