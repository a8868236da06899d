"""Commands that compare isolated symbols with a library."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from indexer.errors import ExampleError
from retrieval.recognition.methods import Descriptor, Method, Ranking, Validity
from symspot import api
from symspot.commands.arguments import BoxOption, finish, numbers
from symspot.formats import Format, write_rows
from symspot.terminal import announce_compiling, counted, progress_bar, say

if TYPE_CHECKING:
    from retrieval.query.example_files import Named
    from retrieval.recognition.library import Library, Naming, Relative

commands = typer.Typer()

Models = Annotated[
    str, typer.Argument(metavar="LIBRARY", help="A folder of models: one symbol a file, which is named after it.")
]
Images = Annotated[
    list[str], typer.Argument(metavar="IMAGE...", help="Pictures of one symbol each, or folders of them.")
]
PageOption = Annotated[
    int | None, typer.Option("--page", metavar="N", help="The page of IMAGE that shows the symbol, from 1.")
]
Picture = Annotated[
    Path | None, typer.Option("--picture", metavar="FILE", help="Draw each image beside its models, PNG or JPEG.")
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]


def _caption(row: Naming | Relative) -> str:
    return f"{row.score:.2f} {row.symbol or 'none fits'}" + "?" * getattr(row, "doubtful", False)


def _compare(
    library: str,
    images: list[str],
    place: tuple[int | None, str | None],
    ask: Callable[[Library, Named], Sequence[Naming | Relative]],
    rows_each: int,
    columns: Sequence[str],
    picture: Path | None,
    form: Format,
) -> None:
    """Ask a library about each image. One that cannot be read is skipped, unless none can."""
    from indexer.reading.archive import Skipped, list_archive
    from retrieval.query.example_files import Named, label_of, read_picture
    from retrieval.recognition.folder import skipped_for
    from retrieval.recognition.picture import Shown, check_naming_picture, thumbnail, write_naming_picture

    page, box = place[0], numbers("--box", place[1])
    paths: list[str | Path] = []
    skipped: list[Skipped] = []
    for image in images:
        if Path(image).is_dir():
            listing = list_archive(image)
            paths += [path for _, path in listing.drawings]
            skipped += listing.skipped
        else:
            paths.append(image)
    if picture:
        check_naming_picture(picture, len(paths) * (1 + rows_each))
    announce_compiling()
    with progress_bar("Preparing models") as progress:
        models = api.open_library(library, progress=progress)
    rows: list[Naming | Relative] = []
    groups: list[list[Shown]] = []
    with progress_bar("Comparing") as progress:
        for done, path in enumerate(paths, 1):
            try:
                shown = read_picture(path, page, box)
                answers = ask(models, Named(label_of(path), shown))
            except ExampleError as error:
                if done == len(paths) and not rows:
                    raise
                skipped.append(skipped_for(label_of(path), error))
                continue
            rows += answers
            if picture:
                found = [(row.picture if row.symbol else None, _caption(row)) for row in answers]
                groups.append([(thumbnail(shown.grey), answers[0].query), *found])
            progress(done, len(paths))
    write_rows([vars(row) for row in rows], columns, form)
    sys.stdout.flush()
    if unnamed := sum(row.symbol is None for row in rows):
        say(f"No model fits {unnamed:,} of {counted(len(rows), 'image')}; `symspot similar` ranks the nearest.")
    if doubtful := [row.query for row in rows if getattr(row, "doubtful", False)]:
        say(f"Doubtful, as the fit is only a near miss: {', '.join(doubtful)}")
    if picture:
        write_naming_picture(picture, groups)
        say(f"Picture: {picture}")
    finish([*models.skipped, *skipped])


@commands.command()
def recognize(
    library: Models,
    images: Images,
    page: PageOption = None,
    box: BoxOption = None,
    picture: Picture = None,
    form: FormatOption = Format.table,
) -> None:
    """Name the symbol in each image, or say that no model fits.

    \b
    Examples:
      symspot recognize symbols/ cut-outs/ --picture names.png
      symspot recognize symbols/ plan.pdf --page 2 --box 410,220,440,245
    """
    columns = "query", "symbol", "score"
    _compare(library, images, (page, box), lambda models, image: [models.recognize(image)], 1, columns, picture, form)


@commands.command()
def similar(
    library: Models,
    images: Images,
    top: Annotated[int, typer.Option("--top", metavar="N", help="How many for each image.")] = Ranking.top,
    method: Annotated[Method, typer.Option("--method", help="What to compare.")] = Ranking.method,
    descriptor: Annotated[
        Descriptor, typer.Option("--descriptor", help="With --method clusters: the shape descriptor of thick parts.")
    ] = Ranking.descriptor,
    validity: Annotated[
        Validity, typer.Option("--validity", help="With --method clusters: what chooses the number of clusters.")
    ] = Ranking.validity,
    page: PageOption = None,
    box: BoxOption = None,
    picture: Picture = None,
    form: FormatOption = Format.table,
) -> None:
    """Rank the models that are related to each image.

    \b
    Examples:
      symspot similar symbols/ valve.png --picture relatives.png
      symspot similar symbols/ valve.png --method clusters --top 5
    """
    ranking = vars(Ranking(top=top, method=method, descriptor=descriptor, validity=validity))
    columns = "query", "symbol", "rank", "score"
    _compare(
        library,
        images,
        (page, box),
        lambda models, image: models.similar(image, **ranking),
        top,
        columns,
        picture,
        form,
    )
