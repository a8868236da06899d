"""A shard in memory: some pages and their inverted index, as flat arrays that kernels can read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel
from indexer.extraction import Extract, Source
from indexer.geometry.sheet import PLOT_WEAR, Sheet
from indexer.vocabulary.postings import POSTING, Postings, cluster, invert, shelves_of

#: A page's own measures, and where its share of each array of the shard ends.
PAGE = np.dtype(
    [
        ("width", "i8"),
        ("height", "i8"),
        ("pen", "f8"),
        ("wear", "f8"),
        ("directory", "i8"),
        ("tiles", "i8"),
        ("lines", "i8"),
    ]
)


class Sheets(NamedTuple):
    """The Sheets of many pages, end to end."""

    pages: Array  #: PAGE
    directory: Array
    tiles: Array
    kinds: Array
    lines: Array


class Shard(NamedTuple):
    """All that a search reads. The arrays are read-only, whether mapped from a file or not."""

    sources: Sequence[Source]
    sheets: Sheets
    postings: Postings


@kernel
def sheet_of(sheets: Sheets, number: int) -> Sheet:
    """Return one page."""
    page, before, later = sheets.pages[number], sheets.pages[max(0, number - 1)], number > 0
    directory = sheets.directory[before.directory * later : page.directory]
    tiles = slice(before.tiles * later, page.tiles)
    lines = sheets.lines[before.lines * later : page.lines]
    return Sheet(
        page.width, page.height, page.pen, page.wear, directory, sheets.tiles[tiles], sheets.kinds[tiles], lines
    )


def _join_sheets(sheets: Sequence[Sheet]) -> Sheets:
    pages = np.empty(len(sheets), PAGE)
    for name in ("width", "height", "pen", "wear"):
        pages[name] = [getattr(sheet, name) for sheet in sheets]
    for name in ("directory", "tiles", "lines"):
        pages[name] = np.cumsum([len(getattr(sheet, name)) for sheet in sheets])
    return Sheets(pages, *(np.concatenate([getattr(sheet, name) for sheet in sheets]) for name in Sheets._fields[1:]))


def make_shard(extracts: Sequence[Extract]) -> Shard:
    """Cluster and index the parts of some pages."""
    found = np.concatenate([extract.parts.frames for extract in extracts])
    signatures = np.concatenate([extract.parts.signatures for extract in extracts])
    frames = np.empty(len(found), POSTING)
    for name in ("x", "y", "ux", "uy"):
        frames[name] = found[name]
    frames["page"] = np.repeat(np.arange(len(extracts)), [len(extract.parts.frames) for extract in extracts])
    sheets = _join_sheets([extract.sheet for extract in extracts])
    shelves = shelves_of(frames, found["kind"], (sheets.pages["wear"] > PLOT_WEAR)[frames["page"]])
    order, representatives = cluster(signatures, shelves)
    postings = invert(frames[order], signatures[order], shelves[order], representatives)
    for array in (*sheets, *postings):
        array.flags.writeable = False
    return Shard([extract.source for extract in extracts], sheets, postings)
