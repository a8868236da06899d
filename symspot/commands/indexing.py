"""Commands that build and look after an index."""

import json
import time
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from symspot import api
from symspot.commands.arguments import (
    Index,
    finish,
)
from symspot.terminal import announce_compiling, counted, progress_bar, say, visible

if TYPE_CHECKING:
    pass

commands = typer.Typer()


@commands.command()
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
    finish(report.skipped)


@commands.command()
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
