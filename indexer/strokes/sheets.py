"""Many pages in a few flat arrays, as kernels and memory maps need them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.arrays import Bytes, Records, UInt64s
from indexer.compiled import kernel
from indexer.strokes.sheet import Sheet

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

    pages: Records  #: PAGE
    directory: Records
    tiles: UInt64s
    kinds: Bytes
    tones: Bytes
    colours: Bytes
    lines: Records


@kernel
def sheet_of(sheets: Sheets, number: int) -> Sheet:
    """Return one page."""
    page, before, later = sheets.pages[number], sheets.pages[max(0, number - 1)], number > 0
    directory = sheets.directory[before.directory * later : page.directory]
    tiles = slice(before.tiles * later, page.tiles)
    lines = sheets.lines[before.lines * later : page.lines]
    ink, kinds, tones, colours = sheets.tiles[tiles], sheets.kinds[tiles], sheets.tones[tiles], sheets.colours[tiles]
    return Sheet(page.width, page.height, page.pen, page.wear, directory, ink, kinds, tones, colours, lines)


def join_sheets(sheets: Sequence[Sheet]) -> Sheets:
    """Lay pages end to end."""
    pages = np.empty(len(sheets), PAGE)
    for name in ("width", "height", "pen", "wear"):
        pages[name] = [getattr(sheet, name) for sheet in sheets]
    for name in ("directory", "tiles", "lines"):
        pages[name] = np.cumsum([len(getattr(sheet, name)) for sheet in sheets])
    return Sheets(pages, *(np.concatenate([getattr(sheet, name) for sheet in sheets]) for name in Sheets._fields[1:]))
