"""The command line. Results go to standard output, all else to standard error."""

import json
import os
import sys
import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from indexer.errors import SymspotError, UsageError
from symspot import api
from symspot.formats import Format, write_hits
from symspot.terminal import announce_compiling, counted, progress_bar, say, visible

if TYPE_CHECKING:
    from indexer.reading.archive import Skipped
    from retrieval.hits import Hits

FAILED, WRONG_USAGE, SOME_SKIPPED = 1, 2, 3

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Index = Annotated[str, typer.Argument(metavar="INDEX", help="The index's folder.")]
Examples = Annotated[
    list[str], typer.Argument(metavar="EXAMPLE...", help="Pictures of one symbol each, or a drawing with --box.")
]
PageOption = Annotated[
    int | None, typer.Option("--page", metavar="N", help="The page of EXAMPLE that shows the symbol, from 1.")
]
BoxOption = Annotated[
    str | None,
    typer.Option("--box", metavar="X0,Y0,X1,Y1", help="Where on it, from the top left: pixels, or points in a PDF."),
]
NearMisses = Annotated[bool, typer.Option("--near-misses", help="Also list doubtful hits.")]
Top = Annotated[int | None, typer.Option("--top", metavar="N", help="Only the best N of each example.")]
MinScore = Annotated[
    float | None, typer.Option("--min-score", metavar="SCORE", help="List hits from this score up, accepted or not.")
]
Scale = Annotated[
    str | None, typer.Option("--scale", metavar="S|MIN,MAX", help="Only these sizes, relative to the example.")
]
Angles = Annotated[
    str | None, typer.Option("--angles", metavar="A,B,...", help="Only these angles, in degrees anticlockwise.")
]
Under = Annotated[
    str | None, typer.Option("--under", metavar="PATH", help="Only this folder or drawing of the archive.")
]
Picture = Annotated[
    Path | None, typer.Option("--picture", metavar="FILE", help="Draw the hits as a contact sheet, PNG or JPEG.")
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the hits.")]


def _numbers(option: str, text: str | None) -> Any:
    try:
        return None if text is None else tuple(float(word) for word in text.replace(",", " ").split())
    except ValueError:
        raise UsageError(f"{option} takes numbers separated by commas, not {text!r}") from None


def _narrowing(
    near_misses: bool,
    top: int | None,
    min_score: float | None,
    scale: str | None,
    angles: str | None,
    under: str | None,
) -> dict[str, Any]:
    scales = _numbers("--scale", scale)
    scales = scales[0] if scales and len(scales) == 1 else scales
    return {
        "near_misses": near_misses,
        "top": top,
        "min_score": min_score,
        "scale": scales,
        "angles": _numbers("--angles", angles),
        "under": under,
    }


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
        write_contact_sheet(picture, [(hits.query, len(hits), hits.tiles()) for hits in results])
        say(f"Picture: {picture}")


def _start_search(picture: Path | None) -> None:
    from retrieval.picture import check_picture_path

    if picture:
        check_picture_path(picture)
    announce_compiling()


def _finish(skipped: Sequence["Skipped"]) -> None:
    for row in skipped:
        say(f"Skipped {row.drawing}: {row.reason}")
    if skipped:
        raise typer.Exit(SOME_SKIPPED)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"symspot {version('symspot')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    """Find every instance of a symbol in an archive of technical drawings, from one example.

    \b
    Examples:
      symspot demo
      symspot index drawings/ drawings.idx
      symspot search drawings.idx valve.png --picture hits.png

    Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but some drawings were skipped.
    """
    if context.invoked_subcommand is None:
        print(context.get_help())


@app.command()
def index(
    archive: Annotated[
        str, typer.Argument(metavar="ARCHIVE", help="A folder of PNG, JPEG, TIFF and PDF drawings, or one drawing.")
    ],
    index: Index,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Processes to use; by default one a core.")] = None,
) -> None:
    """Index an archive, or rebuild its index.

    \b
    Examples:
      symspot index drawings/ drawings.idx
      symspot index drawings/ drawings.idx --workers 4
    """
    started = time.monotonic()
    announce_compiling()
    with progress_bar("Indexing") as progress:
        report = api.build(archive, index, workers=workers, progress=progress)
    others = f"; left out {counted(report.other_files, 'file')} of other kinds" if report.other_files else ""
    indexed = f"{counted(report.pages, 'page')} of {counted(report.drawings, 'drawing')}"
    say(f"Indexed {indexed} in {time.monotonic() - started:.1f} s{others}.")
    _finish(report.skipped)


@app.command()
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
        "box": _numbers("--box", box),
        **_narrowing(near_misses, top, min_score, scale, angles, under),
    }
    _start_search(picture)
    with api.connect(index) as client:
        _show([client.search(example, **options) for example in examples], form, picture, near_misses)


@app.command()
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

    options = Options(**_narrowing(near_misses, top, min_score, scale, angles, under))
    _start_search(picture)
    prepared = [load_example(example, page, _numbers("--box", box)) for example in examples]
    with progress_bar("Searching") as progress:
        results, skipped = spot_examples(api.local_path(drawings), prepared, options, exhaustive, progress)
    _show(results, form, picture, near_misses)
    _finish(skipped)


@app.command()
def info(
    index: Index, form: Annotated[Literal["table", "json"], typer.Option("--format", help="How to print it.")] = "table"
) -> None:
    """Say what an index holds.

    \b
    Example:
      symspot info drawings.idx --format json
    """
    from indexer.store.manifest import read_manifest, summarize

    facts = summarize(read_manifest(api.local_path(index)))
    if form == "json":
        print(json.dumps(facts))
        return
    skipped = [("skipped", f"{row['drawing']}: {row['reason']}") for row in facts.pop("skipped")]
    for name, value in [*facts.items(), *skipped]:
        print(f"{name:16} {f'{value:,}' if isinstance(value, int) else visible(value)}")


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put it all.")] = Path("symspot-demo"),
) -> None:
    """Draw a small archive, index it and search it.

    \b
    Example:
      symspot demo
    """
    from indexer.synthetic.demo import draw_archive

    marker = folder / "symspot-demo"
    if folder.exists() and not marker.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in use; name a new or empty folder for the demo")
    folder.mkdir(parents=True, exist_ok=True)
    marker.touch()
    drawn = draw_archive(folder / "archive", folder / "examples")
    say(
        f"Drew {folder / 'archive'} with " + ", ".join(f"{count} of {path.name}" for path, count in drawn.items()) + "."
    )
    index(str(folder / "archive"), str(folder / "index"))
    search(str(folder / "index"), [str(path) for path in drawn], picture=folder / "hits.png")


def main() -> None:
    """Run the command line, and turn each expected failure into one line and an exit status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and our matrices are tiny
    try:
        status = app(prog_name="symspot", standalone_mode=False)
    except typer.TyperException as error:
        say(f"symspot: {error.format_message()} See `symspot --help`.")
        status = WRONG_USAGE
    except (SymspotError, OSError) as error:
        say(f"symspot: {error}")
        status = WRONG_USAGE if isinstance(error, UsageError) else FAILED
    sys.exit(status)
