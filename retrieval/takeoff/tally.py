"""A take-off's result as the page shows it, and what differs between two results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from indexer.reading.page import Box
from retrieval.options import Options
from retrieval.results.decisions import Decision, find_decided
from retrieval.results.exports.colours import colour
from retrieval.results.hit_table import Hit
from retrieval.results.originals import ORIGINALS, digest_of
from retrieval.results.zones import Zone, zone_names
from retrieval.snapshot import Progress, Snapshot
from retrieval.takeoff.counting import SURE
from retrieval.takeoff.document import Document, new_key
from retrieval.takeoff.edits import changes_between
from retrieval.takeoff.matches import remembered_matching
from retrieval.takeoff.piles import make_piles
from retrieval.takeoff.review import Review, review_matches
from retrieval.takeoff.store import KEPT_DAYS, Request, Store


class Counted(NamedTuple):
    """A place that counts."""

    symbol: str
    drawing: str
    page: int
    box: Box


@dataclass(frozen=True)
class Difference:
    """What a revision of a drawing, or learning, has changed."""

    added: list[Counted]
    removed: list[Counted]


@dataclass(frozen=True)
class Item:
    """A hit, a near miss or a mark."""

    id: str  #: the same for all who see this hit, so that two decisions on it conflict
    symbol: str
    drawing: str
    page: int
    box: Box
    score: float
    word: str
    zone: str
    decision: str  #: the id that its decision has, or is to have
    mark: bool  #: it has no hit
    stale: bool  #: it was decided on an earlier revision


@dataclass(frozen=True)
class Tally:
    """All that the page needs, besides the document."""

    revision: int
    items: list[Item]
    colours: dict[str, str]
    zones: dict[str, Zone]
    legends: list[Zone]
    digests: dict[str, str]
    progress: Progress  #: until it is done, the next three are empty
    revised: dict[str, Difference] = field(default_factory=dict)  #: by drawing, until someone has checked it
    unplaced: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    sure: float = SURE
    kept_days: int = KEPT_DAYS


def _item_id(symbol: str, hit: Hit) -> str:
    return digest_of(repr((symbol, hit.drawing, hit.page, hit.box)).encode())


def _items(document: Document, review: Review) -> list[Item]:
    items = []
    for key, hits in review.hits.items():
        columns = hits, hits.labels(document.text), zone_names(hits, review.zones.values()), review.decided[key]
        for hit, word, zone, decision in zip(*columns, strict=True):
            name, flags = _item_id(key, hit), (decision in review.marks, decision in review.stale)
            items.append(
                Item(name, key, hit.drawing, hit.page, hit.box, hit.score, word, zone, decision or name, *flags)
            )
    return items


def counted_in(review: Review) -> list[Counted]:
    """Return the places that count."""
    return [
        Counted(key, hit.drawing, hit.page, hit.box) for key, hits in review.hits.items() for hit in hits.accepted()
    ]


def _missing_from(others: Sequence[Counted], some: Iterable[Counted]) -> list[Counted]:
    places, boxes = [(one.symbol + one.drawing, one.page) for one in others], np.array([one.box for one in others])
    some = [*some]
    found = find_decided(places, boxes, [Decision(one.symbol + one.drawing, one.page, one.box, True) for one in some])
    return [one for one, number in zip(some, found, strict=True) if number is None]


def difference(before: Sequence[Counted], after: Sequence[Counted]) -> Difference:
    """Compare two counts. A box that has only shifted a little is no change."""
    return Difference(_missing_from(before, after), _missing_from(after, before))


def piles_of(snapshot: Snapshot, review: Review) -> list[list[str]]:
    """Return the ids of the undecided items, in piles."""
    piles = []
    for key, hits in review.hits.items():
        undecided = hits.take(np.array([decision is None for decision in review.decided[key]], bool))
        names = [_item_id(key, hit) for hit in undecided]
        piles += [[names[number] for number in pile] for pile in make_piles(snapshot, undecided)]
    return piles


def _revisions(
    store: Store, takeoff: str, document: Document, review: Review, digests: Mapping[str, str]
) -> dict[str, Difference]:
    """Follow moved drawings, and compare each revised one with what was last counted on it."""
    now = dict[str, list[Counted]]()
    for place in counted_in(review):
        now.setdefault(place.drawing, []).append(place)
    if moves := [*changes_between(document.moved, review.moved, ("moved",))]:
        store.edit(takeoff, Request(id=new_key(), editor="node"), "Follow moved drawings", lambda: (moves, {}))
    covers = Options(under=document.under).covers
    before = store.counted_before(takeoff, now, {name: digest for name, digest in digests.items() if covers(name)})
    return {
        drawing: difference(
            [Counted(key, drawing, page, (*box,)) for key, _, page, box in old if key in document.symbols],
            now.get(drawing, []),
        )
        for drawing, old in before.items()
        if document.checked.get(drawing) != digests[drawing]
    }


def tally_of(snapshot: Snapshot, store: Store, takeoff: str, to_end: bool) -> Tally:
    """Count a stored take-off: on all pages, or on one more batch of them than the last time."""
    (revision, document), digests = store.document(takeoff), ORIGINALS[snapshot].digests
    matching = remembered_matching(snapshot, document)
    matches = matching.to_end() if to_end else matching.further()
    review, done = review_matches(snapshot, document, matches), matches.progress.done
    # An accepted hit on a page that is not searched yet would pass for a mark.
    items = [
        item
        for item in _items(document, review)
        if done or not item.mark or document.decisions[item.decision].origin == "hand"
    ]
    colours = {key: colour(number) for number, key in enumerate(review.hits)}
    zones = {key: replace(zone, picture=None) for key, zone in review.zones.items()}
    revised = _revisions(store, takeoff, document, review, digests) if done else {}
    shown = {drawing: digests[drawing] for drawing in (*revised, *(item.drawing for item in items))}
    tally = Tally(revision, items, colours, zones, review.legends, shown, matches.progress, revised)
    return replace(tally, unplaced=review.unplaced, warnings=review.warnings) if done else tally
