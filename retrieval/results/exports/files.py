"""The forms of export, and how one is chosen and saved."""

import os
from collections.abc import Sequence
from typing import Literal, get_args

from indexer.errors import UsageError
from retrieval.results.exports import tables
from retrieval.results.hit_table import HitTable
from retrieval.results.pages import Pages
from retrieval.results.saving import check_destination, save_file

#: A form is named by the ending of its files.
Form = Literal[".csv", ".counts.csv", ".json", ".coco.json", ".parquet", ".pdf"]

_FROM_HITS_ALONE = {
    ".csv": tables.hits_csv,
    ".counts.csv": tables.counts_csv,
    ".json": tables.hits_json,
    ".parquet": tables.hits_parquet,
}


def export(pages: Pages, results: list[HitTable], form: Form) -> bytes:
    """Return a file of the accepted hits of one or more symbols."""
    if not (results := [hits.accepted() for hits in results]):
        raise UsageError("there is nothing to export; give the hits of one example or more")
    if form in _FROM_HITS_ALONE:
        return _FROM_HITS_ALONE[form](results)
    if form == ".coco.json":
        return tables.hits_coco(pages, results)
    from retrieval.results.exports.marked_pdf import marked_pdf

    return marked_pdf(pages, results)


def check_export_path(path: str | os.PathLike[str]) -> str:
    """Return the form that a file's name asks for, or refuse the name."""
    return check_destination(path, "an export", get_args(Form))


def save_export(results: Sequence[HitTable], path: str | os.PathLike[str]) -> None:
    """Save the accepted hits of one or more symbols in the same pages, in the form that the file's name asks for."""
    form = check_export_path(path)
    pages = results[-1].pages if results and form not in _FROM_HITS_ALONE else Pages([])
    save_file(path, pages.run(export, results=[hits.accepted() for hits in results], form=form))
