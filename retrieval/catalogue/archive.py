"""The catalogue of an index: the operations that make it, and the result as Python gets it."""

import math
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from indexer.arrays import Array
from indexer.errors import SymspotError, UsageError
from indexer.reading.page import Box
from retrieval.catalogue.files import chosen, save_document, save_into
from retrieval.catalogue.jobs import cancel_catalogue, catalogue_status, update_catalogue, wait_for_catalogue
from retrieval.catalogue.kept import BOX, NOT_BEGUN, Entry, Kept, read_kept
from retrieval.catalogue.patterns import kinds_of_regions
from retrieval.catalogue.pictures import TiledRegion, grey_of
from retrieval.catalogue.shapes.families import grow_tree, medoids_of_nodes
from retrieval.catalogue.updating import MOST_TRIES, TRIES
from retrieval.query.supervision import LOOK_INTERVAL
from retrieval.query.working import crop_example
from retrieval.recognition.descriptors import zernike
from retrieval.recognition.hierarchy import check_linkage
from retrieval.results.pages import PageFacts, Performer
from retrieval.results.rendering import encode_png, render
from retrieval.results.saving import save_file
from retrieval.snapshot import Snapshot
from retrieval.takeoff.document import Document, KeptSymbol, check_takeoff_path, new_key
from retrieval.uploads import Upload

#: Pixels. The picture of a page is halved until its longer side is at most this.
PAGE_SIDE = 4000
#: Grey levels of such a picture, and the pictures in a saved catalogue. More would only make its file larger.
GREYS, MOST_PAGES = 4, 200
#: Progress is told in so many steps.
STEPS = 100


@dataclass(frozen=True)
class PageInstances:
    """Where on one page a symbol is, in the file's own units."""

    drawing: str
    page: int
    boxes: list[Box]


@dataclass(frozen=True)
class CatalogueEntry:
    """A symbol that recurs. A search for its `picture`, with `unlike`, gives its instances."""

    name: str
    size: int  #: the number of its instances
    picture: bytes = field(repr=False)  #: a PNG file
    sheets: list[PageInstances] = field(repr=False)  #: those with most instances first
    twins: list[str] = field(repr=False)  #: the entries that fit some of its picture's places better
    unlike: list[bytes] = field(repr=False)  #: their pictures

    def to_dict(self) -> dict[str, Any]:
        """Return all but the pictures."""
        return {"name": self.name, "size": self.size, "twins": self.twins, "sheets": [*map(vars, self.sheets)]}


@dataclass(frozen=True)
class Pattern:
    """Tiled regions of one kind."""

    regions: list[int]  #: their numbers among the `textures`
    picture: bytes = field(repr=False)  #: a PNG file of some tiles of the first


@dataclass(frozen=True)
class Recurring:
    """What recurs in an index, with all that the viewer needs to show it."""

    clusters: list[CatalogueEntry]
    lettering: list[CatalogueEntry]
    hatching: list[CatalogueEntry]
    textures: list[TiledRegion]
    patterns: list[Pattern]
    uncounted: int  #: pages of the index that are new or have changed since the catalogue's last update
    complete: bool
    more_tries: int | None  #: what to ask for, to reach figures that were left untried; None if there are none
    cophenetic: float | None
    links: list[tuple[int, int, float]]
    medoids: list[int]
    pages: list[PageFacts]


def _shown(kept: Kept, entry: Entry, hits: Array) -> CatalogueEntry:
    pictures, sheets = {other.name: other.picture for other in kept.notes.entries}, []
    for here in np.split(hits, np.flatnonzero(np.diff(hits["page"])) + 1):
        facts = kept.notes.pages[here["page"][0]].facts
        boxes = np.column_stack([here[side] for side in BOX]).round(math.ceil(math.log10(facts.zoom[0])) + 1)
        sheets.append(PageInstances(facts.drawing, facts.page, [tuple(box) for box in boxes.tolist()]))
    sheets.sort(key=lambda sheet: (-len(sheet.boxes), sheet.drawing, sheet.page))
    return CatalogueEntry(
        entry.name, len(hits), entry.picture, sheets, entry.twins, [*map(pictures.__getitem__, entry.twins)]
    )


def _recurring(snapshot: Snapshot, kept: Kept, linkage: str) -> Recurring:
    notes, won = kept.notes, kept.hits[kept.hits["won"]]
    found = [(entry, hits) for number, entry in enumerate(notes.entries) if len(hits := won[won["entry"] == number])]
    found.sort(key=lambda one: (one[0].rank(one[1]), one[0].number))
    symbols, lettering, hatching = (
        [_shown(kept, entry, hits) for entry, hits in found if entry.kind == kind]
        for kind in ("symbol", "lettering", "hatching")
    )
    descriptors = np.array([zernike(crop_example(grey_of(symbol.picture)).ink) for symbol in symbols])
    tree = grow_tree(descriptors, linkage) if symbols else None
    tilings = sorted((tiling for page in notes.pages for tiling in page.tilings), key=lambda one: -one.region.tiles)
    textures = [tiling.region for tiling in tilings]
    return Recurring(
        clusters=symbols,
        lettering=lettering,
        hatching=hatching,
        textures=textures,
        patterns=[Pattern(kind, tilings[kind[0]].picture) for kind in kinds_of_regions(textures)],
        uncounted=len(snapshot.places) - len(notes.pages),
        complete=not notes.waiting,
        more_tries=min(2 * notes.tries, MOST_TRIES) if notes.waiting and notes.tries < MOST_TRIES else None,
        cophenetic=tree.cophenetic if tree else None,
        links=[(int(left), int(right), height) for left, right, height, _ in tree.links.tolist()] if tree else [],
        medoids=medoids_of_nodes(tree) if tree else [],
        pages=[page.facts for page in notes.pages],
    )


def kept_symbols(snapshot: Snapshot, linkage: str = "average") -> Recurring | None:
    """Give the index's catalogue as last updated, less the pages that have changed since; null if it has none."""
    check_linkage(linkage)
    return None if (kept := read_kept(snapshot)) is None else _recurring(snapshot, kept, linkage)


def recurring_symbols(snapshot: Snapshot, tries: int = TRIES, linkage: str = "average") -> Recurring:
    """Give the index's catalogue once it is up to date, searching for at most `tries` figures."""
    check_linkage(linkage)
    wait_for_catalogue(snapshot, tries)
    return _recurring(snapshot, read_kept(snapshot) or NOT_BEGUN, linkage)


def catalogue_takeoff(snapshot: Snapshot, names: list[str]) -> bytes:
    """Return a `.takeoff` file of some entries of the index's catalogue, each with its twins as counter-examples."""
    entries, document = {entry.name: entry for entry in (read_kept(snapshot) or NOT_BEGUN).notes.entries}, Document()
    for name in dict.fromkeys(names):
        if name not in entries:
            raise UsageError(f"the catalogue has no entry {name}; open it again")
        own, *twins = (
            document.keep(snapshot, Upload(f"{one}.png", entries[one].picture)) for one in (name, *entries[name].twins)
        )
        document.symbols[new_key()] = KeptSymbol(name=name, examples=[own], unlike=twins)
    return document.content()


def page_picture(snapshot: Snapshot, drawing: str, page: int) -> bytes:
    """Return a whole page as a PNG file of a few thousand pixels across."""
    sheet, step = snapshot.sheet(drawing, page), 255 // (GREYS - 1)
    level = max(0, math.ceil(math.log2(max(sheet.width, sheet.height) / PAGE_SIDE)))
    grey = render(sheet, 0, 0, max(1, sheet.width >> level), max(1, sheet.height >> level), level)
    return encode_png(grey // step * step)


def _follow_update(client: Performer, tries: int, progress: Callable[[int, int], None]) -> None:
    status = client.run(update_catalogue, tries=tries)
    try:
        while status.running:
            progress(round(STEPS * status.done), STEPS)
            time.sleep(LOOK_INTERVAL)
            status = client.run(catalogue_status)
    finally:
        if status.running:
            client.run(cancel_catalogue)
    if status.failure:
        raise SymspotError(status.failure)


class SymbolCatalogue:
    """The symbols that recur in an index.

    Attributes:
        clusters: An entry for each symbol, the commonest first, but those that may be scraps last.
        lettering: Entries that were set apart as lettering.
        hatching: Entries that were set apart as the marks of hatching.
        textures: The tiled regions.
        patterns: The same by kind.
        cophenetic: How true the viewer's tree of the symbols is to their dissimilarities; None for too few.
        pages: The number of pages that symbols were counted on.
        surveyed: The number of pages that they were drawn from, which is the same.
        complete: False if figures that recur were left untried.
    """

    def __init__(
        self,
        connect: Callable[[], AbstractContextManager[Performer]],
        tries: int | None,
        linkage: str,
        progress: Callable[[int, int], None],
    ) -> None:
        check_linkage(linkage)
        with connect() as client:
            _follow_update(client, tries := TRIES if tries is None else tries, progress)
            found = client.run(recurring_symbols, tries=tries, linkage=linkage)
        self._connect, self._found = connect, found
        self.clusters, self.lettering, self.hatching = found.clusters, found.lettering, found.hatching
        self.textures, self.cophenetic, self.complete = found.textures, found.cophenetic, found.complete
        self.patterns, self.pages, self.surveyed = found.patterns, len(found.pages), len(found.pages)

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
        """Take along the pages that rank highest for some symbol."""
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

    def _chosen(self, numbers: Iterable[int] | None) -> list[CatalogueEntry]:
        entries = {int(entry.name.rpartition("-")[2]): entry for entry in self.clusters}
        return [entry for _, entry in chosen(entries, numbers)]

    def save_takeoff(self, path: str | os.PathLike[str], numbers: Iterable[int] | None = None) -> None:
        """Save each symbol, or those with these numbers, as a `.takeoff` file. A count of it gives their sizes."""
        check_takeoff_path(path)
        with self._connect() as client:
            save_file(path, client.run(catalogue_takeoff, names=[entry.name for entry in self._chosen(numbers)]))

    def save_pictures(self, folder: str | os.PathLike[str], numbers: Iterable[int] | None = None) -> None:
        """Save each symbol, or those with these numbers, as a PNG file. The folder is a legend for `count`."""
        save_into(folder, {f"{entry.name}.png": entry.picture for entry in self._chosen(numbers)})
