"""The forms of export, and how one is chosen and saved."""

import os
from collections.abc import Sequence
from typing import Literal, get_args

from indexer.errors import UsageError
from retrieval.results.exports import tables
from retrieval.results.exports.notes import notes_on
from retrieval.results.hit_table import HitTable
from retrieval.results.pages import Pages
from retrieval.results.saving import check_destination, save_file
from retrieval.results.zones import Zone

#: A form is named by the ending of its files.
Form = Literal[".xlsx", ".pdf", ".csv", ".counts.csv", ".json", ".coco.json", ".parquet"]
#: A plain table has no room for the notes. They go beside it, under its name with this added.
NOTES_SUFFIX = ".notes.txt"

_PLAIN_TABLES = {".csv": tables.hits_csv, ".counts.csv": tables.counts_csv, ".json": tables.hits_json}
_FROM_PAGES = (".pdf", ".coco.json")


def export(
    pages: Pages, results: list[HitTable], form: Form, zones: Sequence[Zone] = (), warnings: Sequence[str] = ()
) -> bytes:
    """Return a file of the accepted hits of one or more symbols. `warnings` are added to theirs."""
    if not (results := [hits.accepted() for hits in results]):
        raise UsageError("there is nothing to export; give the hits of one example or more")
    if form in _PLAIN_TABLES:
        return _PLAIN_TABLES[form](results)
    notes = notes_on(results, warnings)
    if form == ".parquet":
        return tables.hits_parquet(results, notes)
    if form == ".coco.json":
        return tables.hits_coco(pages, results, notes)
    if form == ".xlsx":
        from retrieval.results.exports.workbook import workbook

        return workbook(results, zones, notes)
    from retrieval.results.exports.marked_pdf import marked_pdf

    return marked_pdf(pages, results, zones, notes)


def export_files(
    results: Sequence[HitTable], form: str, zones: Sequence[Zone] = (), warnings: Sequence[str] = ()
) -> dict[str, bytes]:
    """Return the files of an export, by what each adds to its name."""
    pages, accepted = (
        results[-1].pages if results and form in _FROM_PAGES else Pages([]),
        map(HitTable.accepted, results),
    )
    files = {"": pages.run(export, results=[*accepted], form=form, zones=zones, warnings=warnings)}
    return files | ({NOTES_SUFFIX: notes_on(results, warnings).text()} if form in _PLAIN_TABLES else {})


def check_export_path(path: str | os.PathLike[str]) -> str:
    """Return the form that a file's name asks for, or refuse the name."""
    return check_destination(path, "an export", get_args(Form))


def save_export(
    results: Sequence[HitTable], path: str | os.PathLike[str], zones: Sequence[Zone] = (), warnings: Sequence[str] = ()
) -> None:
    """Save the accepted hits of one or more symbols in the same pages, in the form that the file's name asks for."""
    for suffix, content in export_files(results, check_export_path(path), zones, warnings).items():
        save_file(os.fspath(path) + suffix, content)
