"""The catalogue of an index: the operations that make it, and the result as Python gets it."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from indexer.arrays import Array
from indexer.errors import UsageError
from indexer.reading.page import Box
from retrieval.catalogue.files import chosen, save_document, save_into
from retrieval.catalogue.pictures import TiledRegion
from retrieval.catalogue.shapes.families import grow_tree, medoids_of_nodes
from retrieval.catalogue.survey import MOST_PAGES, Survey, survey
from retrieval.catalogue.symbols import RecurringSymbol, find_symbols
from retrieval.matching.pose import boxes_of
from retrieval.recognition.hierarchy import check_linkage
from retrieval.results.pages import PageFacts, Performer
from retrieval.results.rendering import encode_png, render
from retrieval.snapshot import Snapshot

#: Figures that are searched for by default, and at most. An archive of one trade has about a hundred symbols.
TRIES, MOST_TRIES = 150, 2000
#: Pixels. The picture of a page is halved until its longer side is at most this.
PAGE_SIDE = 4000
#: Grey levels of such a picture. More would only make the catalogue's file larger.
GREYS = 4


@dataclass(frozen=True)
class PageInstances:
    """Where on one page a symbol is, in the file's own units."""

    drawing: str
    page: int
    boxes: list[Box]


@dataclass(frozen=True)
class CatalogueEntry:
    """A symbol that recurs."""

    name: str
    size: int  #: the number of its instances
    picture: bytes = field(repr=False)  #: a PNG file, which can be searched for
    sheets: list[PageInstances] = field(repr=False)  #: those with most instances first

    def to_dict(self) -> dict[str, Any]:
        """Return all but the picture."""
        return {"name": self.name, "size": self.size, "sheets": [vars(sheet) for sheet in self.sheets]}


@dataclass(frozen=True)
class Recurring:
    """What recurs in an index, with all that the viewer needs to show it."""

    clusters: list[CatalogueEntry]
    lettering: list[CatalogueEntry]
    hatching: list[CatalogueEntry]
    textures: list[TiledRegion]
    characters: int
    surveyed: int
    tries: int
    complete: bool
    cophenetic: float | None
    links: list[tuple[int, int, float]]
    medoids: list[int]
    pages: list[PageFacts]


def _entry(snapshot: Snapshot, name: str, symbol: RecurringSymbol) -> CatalogueEntry:
    places, sheets = np.column_stack([symbol.shards, symbol.matches["page"]]), []
    order = np.lexsort(places.T)
    for here in np.split(order, np.flatnonzero(np.diff(places[order], axis=0).any(axis=1)) + 1):
        source = snapshot.shards[places[here[0], 0]].sources[places[here[0], 1]]
        boxes = source.to_units(boxes_of(symbol.matches[here])).round(math.ceil(math.log10(source.zoom_x)) + 1)
        sheets.append(PageInstances(source.drawing, source.page, [tuple(box) for box in boxes.tolist()]))
    sheets.sort(key=lambda sheet: (-len(sheet.boxes), sheet.drawing, sheet.page))
    return CatalogueEntry(name, len(places), encode_png(symbol.picture), sheets)


def _regions(snapshot: Snapshot, found: Survey) -> list[TiledRegion]:
    regions = []
    for (shard, page), (*rings, tiles) in found.textures:
        source = snapshot.shards[shard].sources[page]
        corners: Iterable[Array] = (source.to_units(np.column_stack([ring.real, ring.imag] * 2)) for ring in rings)
        regions.append(
            TiledRegion.of(source.drawing, source.page, tiles, *(xy[:, 0] + 1j * xy[:, 1] for xy in corners))
        )
    return sorted(regions, key=lambda region: -region.tiles)


def recurring_symbols(snapshot: Snapshot, tries: int = TRIES, linkage: str = "average") -> Recurring:
    """Find the symbols that recur in the index, searching for at most `tries` figures."""
    check_linkage(linkage)
    if not 1 <= tries <= MOST_TRIES:
        raise UsageError(f"tries must be from 1 to {MOST_TRIES:,}, not {tries}")
    found = snapshot.remember("survey", lambda: survey(snapshot.shards, snapshot.spread))
    library = snapshot.remember(
        ("symbols", tries), lambda: find_symbols(snapshot.shards, found, tries, snapshot.spread)
    )
    symbols, lettering, hatching = (
        [_entry(snapshot, f"{kind}-{number:03}", symbol) for number, symbol in enumerate(some, 1)]
        for kind, some in (
            ("symbol", library.symbols),
            ("lettering", library.lettering),
            ("hatching", library.hatching),
        )
    )
    tree = grow_tree(np.array([symbol.descriptor for symbol in library.symbols]), linkage) if symbols else None
    return Recurring(
        clusters=symbols,
        lettering=lettering,
        hatching=hatching,
        textures=_regions(snapshot, found),
        characters=found.characters,
        surveyed=found.surveyed,
        tries=tries,
        complete=library.complete,
        cophenetic=tree.cophenetic if tree else None,
        links=[(int(left), int(right), height) for left, right, height, _ in tree.links.tolist()] if tree else [],
        medoids=medoids_of_nodes(tree) if tree else [],
        pages=[snapshot.facts(*place) for place in snapshot.places],
    )


def page_picture(snapshot: Snapshot, drawing: str, page: int) -> bytes:
    """Return a whole page as a PNG file of a few thousand pixels across."""
    sheet, step = snapshot.sheet(drawing, page), 255 // (GREYS - 1)
    level = max(0, math.ceil(math.log2(max(sheet.width, sheet.height) / PAGE_SIDE)))
    grey = render(sheet, 0, 0, max(1, sheet.width >> level), max(1, sheet.height >> level), level)
    return encode_png(grey // step * step)


class SymbolCatalogue:
    """The symbols that recur in an index.

    Attributes:
        clusters: An entry for each symbol, the commonest first.
        lettering: Entries that were set apart as lettering.
        hatching: Entries that were set apart as the marks of hatching.
        textures: The tiled regions of the surveyed pages.
        cophenetic: How true the viewer's tree of the symbols is to their dissimilarities; None for too few.
        pages: The number of pages that symbols were counted on.
        surveyed: The number of pages that they were drawn from.
        complete: False if figures that recur were left untried.
    """

    def __init__(
        self, connect: Callable[[], AbstractContextManager[Performer]], tries: int | None, linkage: str
    ) -> None:
        with connect() as client:
            found = client.run(recurring_symbols, tries=TRIES if tries is None else tries, linkage=linkage)
        self._connect, self._found = connect, found
        self.clusters, self.lettering, self.hatching = found.clusters, found.lettering, found.hatching
        self.textures, self.cophenetic, self.complete = found.textures, found.cophenetic, found.complete
        self.pages, self.surveyed = len(found.pages), found.surveyed

    def to_dict(self) -> dict[str, Any]:
        """Return what `symspot shapes --format json` prints."""
        kinds = {"clusters": self.clusters, "lettering": self.lettering, "hatching": self.hatching}
        return {
            "cophenetic": self.cophenetic,
            "pages": self.pages,
            "surveyed": self.surveyed,
            "complete": self.complete,
            **{kind: [entry.to_dict() for entry in entries] for kind, entries in kinds.items()},
            "textures": [vars(region) for region in self.textures],
        }

    def _view(self) -> dict[str, Any]:
        """Take along the pages that rank highest for some symbol, as many as a survey reads."""
        ranks = Counter[tuple[str, int]]()
        listed: list[Any] = [entry.sheets for entry in self.clusters + self.lettering + self.hatching]
        for rows in (*listed, self.textures):
            for rank, row in enumerate(rows, 1):
                ranks[row.drawing, row.page] = max(ranks[row.drawing, row.page], len(self._found.pages) // rank)
        with self._connect() as client:
            pictures = {
                f"{page} {drawing}": client.run(page_picture, drawing=drawing, page=page)
                for (drawing, page), _ in ranks.most_common(MOST_PAGES)
            }
        return {**vars(self._found), "pictures": pictures}

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Save the catalogue as one file that any browser shows."""
        save_document(path, self._view)

    def save_pictures(self, folder: str | os.PathLike[str], numbers: Iterable[int] | None = None) -> None:
        """Save each symbol, or those with these numbers from 1, as a PNG file. The folder is a legend for `count`."""
        save_into(folder, {f"{entry.name}.png": entry.picture for _, entry in chosen(self.clusters, numbers)})
