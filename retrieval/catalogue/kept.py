"""The catalogue as it is kept with an index: its entries, and their hits on each page that it has counted."""

from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Literal, NamedTuple

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from indexer.arrays import Array
from indexer.store.catalogue_files import read_catalogue, write_catalogue
from retrieval.catalogue.patterns import Tiling
from retrieval.catalogue.pictures import grey_of
from retrieval.catalogue.scraps import is_broken_off
from retrieval.catalogue.sightings import Sighting
from retrieval.matching.pose import MATCH
from retrieval.results.originals import ORIGINALS
from retrieval.results.pages import PageFacts, Place
from retrieval.snapshot import Snapshot

#: A hit's box in its file's own units.
BOX = ("left", "top", "right", "bottom")
#: An accepted MATCH of an entry's picture. `entry` and `page` number the catalogue's; `labelled` is the share of it
#: that the index takes for lettering; it is `won` unless a twin has the place.
HIT = np.dtype([*MATCH.descr, *((name, "f8") for name in (*BOX, "merit", "labelled")), ("entry", "i8"), ("won", "?")])
#: A scrap fits many things fairly, and a symbol its copies well: their mean score is at least the first. At most the
#: second is the share of them that is on lettering.
SURE_SCORE, PARTLY_LABELLED = 0.89, 0.35

Kind = Literal["symbol", "lettering", "hatching"]


@dataclass(frozen=True)
class Entry:
    """Its kind and number make its name, which never changes and is never given again."""

    kind: Kind
    number: int
    picture: bytes
    tangled: bool  #: as its sighting was, and likewise `cut`
    cut: bool
    twins: list[str] = field(default_factory=list)  #: the names of the entries that take places from it

    @property
    def name(self) -> str:
        """Such as symbol-012."""
        return f"{self.kind}-{self.number:03}"

    def rank(self, hits: Array) -> tuple[bool, int]:
        """Return what sorts entries, given the HITs that it has won: the commonest first, but likely scraps last."""
        loose = hits["score"].mean() < SURE_SCORE or hits["labelled"].mean() > PARTLY_LABELLED
        broken = is_broken_off((grey_of(self.picture) < 128).view(np.uint8))
        return bool(self.tangled or self.cut or loose or broken), -len(hits)


@dataclass(frozen=True)
class CountedPage:
    """A page that every entry has been searched for on."""

    facts: PageFacts
    revision: str
    tilings: list[Tiling]

    @property
    def place(self) -> Place:
        """Its drawing and number."""
        return self.facts.drawing, self.facts.page


@dataclass(frozen=True)
class Notes:
    """All but the hits."""

    __pydantic_config__ = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    entries: list[Entry] = field(default_factory=list)
    numbered: dict[Kind, int] = field(default_factory=dict)  #: the last number that each kind has given
    pages: list[CountedPage] = field(default_factory=list)
    waiting: list[Sighting] = field(default_factory=list)  #: not yet searched for
    tries: int = 0  #: the most that have been asked for


class Kept(NamedTuple):
    """A catalogue."""

    notes: Notes
    hits: Array  #: HIT


NOT_BEGUN = Kept(Notes(), np.empty(0, HIT))
_NOTES = TypeAdapter(Notes)


def index_of(snapshot: Snapshot) -> str:
    """Return the location of a snapshot's index."""
    return ORIGINALS[snapshot].index


def revisions(snapshot: Snapshot) -> dict[str, str]:
    """Return for each drawing what changes when its hits may: the file, how it was read, and symspot's version."""
    release = version("symspot")
    return {
        drawing: f"{record.digest[:16]} {record.reader} {record.annotations} {record.parts} {release}"
        for drawing, record in ORIGINALS[snapshot].records.items()
    }


def read_kept(snapshot: Snapshot) -> Kept | None:
    """Return what still holds of the index's catalogue: pages that have changed or gone are left out."""
    if (stored := read_catalogue(index_of(snapshot))) is None or stored[1].dtype.names != HIT.names:
        return None
    try:
        notes, hits, present = _NOTES.validate_json(stored[0]), stored[1].astype(HIT), revisions(snapshot)
    except ValidationError:
        return None
    valid = np.array([present.get(page.facts.drawing) == page.revision for page in notes.pages], bool)
    pages, hits = [page for page, holds in zip(notes.pages, valid, strict=True) if holds], hits[valid[hits["page"]]]
    hits["page"], places = (np.cumsum(valid) - 1)[hits["page"]], {page.place for page in pages}
    waiting = [sighting for sighting in notes.waiting if places.issuperset(sighting.places)]
    return Kept(replace(notes, pages=pages, waiting=waiting), hits)


def keep(snapshot: Snapshot, kept: Kept) -> None:
    """Store a catalogue with its index."""
    write_catalogue(index_of(snapshot), _NOTES.dump_json(kept.notes), kept.hits)
