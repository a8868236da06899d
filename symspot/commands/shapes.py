"""The command that catalogues recurring shapes."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.errors import UsageError
from symspot import catalogue
from symspot.commands.arguments import finish, numbers
from symspot.commands.indexing import Cluster
from symspot.formats import Format, write_rows
from symspot.terminal import announce_compiling, counted, progress_bar, say

if TYPE_CHECKING:
    from retrieval.catalogue.archive import SymbolCatalogue
    from retrieval.catalogue.folder import ShapeCatalogue

commands = typer.Typer()

_PLACE = ("drawing", "page", "element")


def _print(found: ShapeCatalogue | SymbolCatalogue, rows: list[dict[str, Any]], columns: Any, form: Format) -> None:
    if form is Format.json:
        print(json.dumps(found.to_dict()))
    else:
        write_rows(rows, columns, form)


def _report_shapes(found: ShapeCatalogue, like: str | None, top: int | None, form: Format) -> None:
    if like is None:
        rows = [
            {"family": number, "size": family.size, "spread": round(family.spread, 3), **family.medoid.to_dict()}
            for number, family in enumerate(found.clusters, 1)
        ]
        _print(found, rows, ("family", "size", "spread", *_PLACE), form)
    else:
        ranked = enumerate(found.like(like, top), 1)
        rows = [{"rank": rank, "dissimilarity": apart, **shape.to_dict()} for rank, (shape, apart) in ranked]
        write_rows(rows, ("rank", "dissimilarity", *_PLACE), form)
    families = f"{len(found.clusters):,} famil{'y' if len(found.clusters) == 1 else 'ies'}"
    outliers = counted(len(found.outliers), "outlier")
    fit = "" if found.cophenetic is None else f"; cophenetic coefficient {found.cophenetic:.3f}"
    say(f"{counted(len(found.shapes), 'shape')}: {families} and {outliers} at a cut of {found.cut:g}{fit}.")
    say(f"Also {counted(found.open_paths, 'open path')} and {counted(len(found.textures), 'tiled region')}.")
    if found.grain > 1e-4:
        say(f"With so many shapes, those within {found.grain:.2g} of each other may share a leaf of the tree.")
    if found.images:
        say(f"Left out {counted(found.images, 'image')}: for scans, index the folder and catalogue the index.")


def _report_symbols(found: SymbolCatalogue, form: Format) -> None:
    rows = [
        {"symbol": entry.name, "size": entry.size, "sheets": len(entry.sheets), **vars(entry.sheets[0])}
        for entry in found.clusters
    ]
    _print(found, rows, ("symbol", "size", "sheets", "drawing", "page"), form)
    apart = f"{counted(len(found.lettering), 'figure')} of lettering, {len(found.hatching)} of hatching"
    say(f"{counted(len(found.clusters), 'symbol')} on {counted(found.pages, 'page')}.")
    say(f"Set apart: {apart} and {counted(len(found.textures), 'tiled region')}.")
    if not found.complete:
        say("Rarer figures are left; raise --tries to go on.")


@commands.command()
def shapes(
    location: Annotated[
        str, typer.Argument(metavar="FOLDER|INDEX", help="SVG, DXF and PDF files; or an index, or a node's URL.")
    ],
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the catalogue as one page to browse.")] = None,
    pictures: Annotated[
        Path | None,
        typer.Option(
            "--pictures",
            "--legend",
            metavar="FOLDER",
            help="Save each family's medoid and mean as SVG, or an index's symbols as a legend for count.",
        ),
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE.takeoff", help="Index: save the symbols, with their twins, as a take-off to count."),
    ] = None,
    only: Annotated[
        str | None, typer.Option(metavar="N,N,...", help="Save only the entries with these numbers.")
    ] = None,
    cut: Annotated[
        float | None, typer.Option(metavar="D", help="Folder: one family up to this dissimilarity; by default 0.1.")
    ] = None,
    linkage: Annotated[str, typer.Option(metavar="NAME", help="average, single, complete, ward, ...")] = "average",
    like: Annotated[
        str | None, typer.Option(metavar="FILE[#ELEMENT]", help="Folder: rank the shapes by likeness to this one.")
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="With --like, only the N most alike.")] = None,
    tries: Annotated[
        int | None, typer.Option(metavar="N", help="Index: search for at most N figures; by default 250.")
    ] = None,
    cluster: Cluster = None,
    form: Annotated[Format, typer.Option("--format", help="How to print the catalogue.")] = Format.table,
) -> None:
    """Catalogue the shapes that recur in a folder of vector files, or the symbols that recur in an index.

    \b
    Examples:
      symspot shapes clip-art/ --html catalogue.html
      symspot shapes drawings.idx --save valves.takeoff --only 1,2,5
    """
    from retrieval.catalogue.files import check_document_path, check_unused
    from retrieval.catalogue.folder import ShapeCatalogue
    from retrieval.takeoff.document import check_takeoff_path

    if (only is not None and pictures is None and save is None) or (top is not None and like is None):
        raise UsageError("--only goes with --pictures or --save, and --top with --like")
    if (is_index := catalogue.is_index(location)) and like is not None:
        raise UsageError(f"{location} is an index; --like is for a folder, so use `symspot search` here")
    if save and not is_index:
        raise UsageError(f"{location} is not an index, so it has no symbols to count; leave out --save")
    selection = numbers("--only", only)
    if html:
        check_document_path(html)
    if save:
        check_takeoff_path(save)
    if pictures:
        check_unused(pictures)
    if html or pictures or is_index:
        announce_compiling()
    with progress_bar("Cataloguing", "step" if is_index else "drawing") as progress:
        found = catalogue.shapes(location, cut=cut, linkage=linkage, tries=tries, cluster=cluster, progress=progress)
    if isinstance(found, ShapeCatalogue):
        _report_shapes(found, like, top, form)
    else:
        _report_symbols(found, form)
        if save:
            found.save_takeoff(save, selection)
    if html:
        found.save_html(html)
    if pictures:
        found.save_pictures(pictures, selection)
    if not (html or pictures or save) and form is Format.table:
        say("To see them, add --html catalogue.html.")
    finish(found.skipped if isinstance(found, ShapeCatalogue) else [])
