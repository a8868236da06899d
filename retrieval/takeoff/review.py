"""Apply a take-off's thresholds, decisions and zones to its matches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from indexer.store.shard import words_of
from retrieval.options import Options
from retrieval.results.decisions import Decision, find_decided, numbers_by_page, unplaced_warnings
from retrieval.results.hit_table import hit_table
from retrieval.results.hits import Hits
from retrieval.results.originals import ORIGINALS
from retrieval.results.tags import words_of_hits
from retrieval.results.zones import Zone, in_zones
from retrieval.snapshot import Snapshot
from retrieval.takeoff.document import Document, KeptDecision, KeptSymbol
from retrieval.takeoff.matches import Matches, remembered_matching


@dataclass
class Review:
    """A take-off's result on one commit. Symbols, decisions and zones are named by their ids."""

    #: In the symbols' order. The marks, which are accepted places with no hit, come last and score 1.
    hits: dict[str, Hits] = field(default_factory=dict)
    decided: dict[str, list[str | None]] = field(default_factory=dict)  #: the decision on each of those
    marks: set[str] = field(default_factory=set)  #: the decisions that count with no hit
    stale: set[str] = field(default_factory=set)  #: those made on an earlier revision of their drawing
    unplaced: list[str] = field(default_factory=list)  #: those that have no effect
    zones: dict[str, Zone] = field(default_factory=dict)  #: each on its drawing's present name
    legends: list[Zone] = field(default_factory=list)  #: further places where a legend is left out
    moved: dict[str, str] = field(default_factory=dict)  #: as in a document
    warnings: list[str] = field(default_factory=list)


class _Names:
    """Tells what a drawing is called today."""

    def __init__(self, digests: Mapping[str, str], moved: Mapping[str, str]) -> None:
        self.digests, self.moved, self._holders = digests, dict(moved), dict[str, list[str]]()
        for drawing, digest in digests.items():
            self._holders.setdefault(digest, []).append(drawing)

    def now(self, drawing: str, digest: str | None) -> str:
        """A name that is still in use stays. Else it is the one file of that content, or of that content and name."""
        if drawing in self.digests or digest is None:
            return drawing
        holders = self._holders.get(digest, [])
        namesakes = [name for name in holders if PurePosixPath(name).name == PurePosixPath(drawing).name]
        if len(some := namesakes or holders) == 1:
            self.moved[digest] = some[0]
        return self.moved.get(digest, drawing)  # it may have been revised since it was moved

    def is_revised(self, drawing: str | None, digest: str | None) -> bool:
        return digest is not None and self.digests.get(drawing or "", digest) != digest


def _words_of_marks(snapshot: Snapshot, hits: Hits, marks: Sequence[Decision]) -> list[list[str]]:
    """The marks share out their page's words with the accepted hits."""
    counted, texts = hits.accepted(), [list[str]() for _ in marks]
    on_page = numbers_by_page(counted.places() if marks else ())
    for place, numbers in numbers_by_page((mark.drawing, mark.page) for mark in marks).items():
        shard, page = snapshot.locate(*place)
        others = counted.boxes()[on_page.get(place, [])]
        boxes = snapshot.to_pixels(*place, [*(marks[at].box for at in numbers), *others])
        counts, words = words_of_hits(boxes, np.full(len(boxes), page), np.ones(len(boxes), bool), shard.texts)
        known = words_of(shard, page).texts
        for at, own in zip(numbers, np.split(words - shard.texts.word_starts[page], counts.cumsum()), strict=False):
            texts[at] = [known[word] for word in own]
    return texts


def _with_marks(snapshot: Snapshot, hits: Hits, marks: Sequence[Decision]) -> Hits:
    rows = hit_table(
        hits.query,
        drawing=[mark.drawing for mark in marks],
        page=[mark.page for mark in marks],
        box=np.array([mark.box for mark in marks]),
        score=np.ones(len(marks)),
        angle=np.zeros(len(marks)),
        scale=np.ones(len(marks)),
        mirrored=np.zeros(len(marks), bool),
        text=_words_of_marks(snapshot, hits, marks),
    )
    table = pa.concat_tables([hits.to_arrow(), rows])
    return Hits(hits.query, table, hits.pages, hits.warnings, [*hits.decisions, *marks])


def _by_name(symbol: KeptSymbol, warning: str) -> str:
    """Put a warning about an example under its symbol's name, unless the example is one of several files."""
    subject, _, rest = warning.partition(": ")
    unnamed = [PurePosixPath(one.name).name for one in symbol.examples if one.place or len(symbol.examples) == 1]
    return f"{symbol.name}: {rest}" if subject in unnamed else warning


class _Reviewer:
    def __init__(self, snapshot: Snapshot, document: Document, matches: Matches) -> None:
        self._snapshot, self._document, self.review = snapshot, document, Review()
        self._found = matches.hits
        self._options = Options(under=document.under, text=document.text)
        stamped = any(one.digest for one in document.decisions.values()) or any(
            zone.digest for zone in document.zones.values()
        )
        self._names = _Names(ORIGINALS[snapshot].digests if stamped else {}, document.moved)
        self.review.moved = self._names.moved
        self._by_symbol: dict[str, dict[str, Decision]] = {key: {} for key in document.symbols}
        for key, kept in document.decisions.items():
            if self._options.covers(drawing := self._names.now(kept.drawing, kept.digest)):
                name = document.symbols[kept.symbol].name
                self._by_symbol[kept.symbol][key] = Decision(drawing, kept.page, kept.box, kept.accepted, name)
                if self._names.is_revised(drawing, kept.digest):
                    self.review.stale.add(key)
        self._place_zones(matches.legends)

    def _place_zones(self, legends: list[Zone]) -> None:
        review = self.review
        for key, zone in self._document.zones.items():
            if zone.drawing is not None:
                zone = replace(zone, drawing=self._names.now(zone.drawing, zone.digest))
            review.zones[key] = zone
            if not any(zone.is_on(*place) for place in self._snapshot.places):
                effect = "nothing is left out of" if zone.leave_out else f"the zone {zone.name} counts nothing in"
                review.warnings.append(f"{effect} {zone.drawing or 'any drawing'}: the index has no such page")
            elif self._is_unchecked(zone):
                review.warnings.append(f"{zone.drawing} was revised since the zone {zone.name} was drawn; check it")
        drawn = [zone for zone in review.zones.values() if zone.picture is not None]
        review.legends = [found for found in legends if not any(_is_same(found, zone) for zone in drawn)]
        if places := dict.fromkeys(f"{zone.drawing} page {zone.page}" for zone in review.legends):
            review.warnings.append(f"the legend recurs, and is left out, on {', '.join(places)}")

    def _is_unchecked(self, zone: Zone) -> bool:
        checked = self._document.checked.get(zone.drawing or "", zone.digest)
        return self._names.is_revised(zone.drawing, zone.digest) and self._names.is_revised(zone.drawing, checked)

    def _counts_alone(self, key: str, kept: KeptDecision, decision: Decision) -> bool:
        """An accepted hit that the matcher no longer finds is still there, unless its drawing was revised."""
        believed = kept.origin == "hand" or (kept.origin == "hit" and key not in self.review.stale)
        return kept.accepted and believed and (decision.drawing, decision.page) in self._snapshot.places

    def _decide(self, key: str, found: Hits) -> tuple[Hits, list[str | None]]:
        """Return a symbol's hits and marks, and the decision on each."""
        review, symbol, own = self.review, self._document.symbols[key], self._by_symbol[key]
        hits, numbers = found.named(symbol.name).decide([*own.values()], symbol.threshold)
        decided: list[str | None] = [None] * len(hits)
        marks, unplaced = list[str](), list[str]()
        for (name, decision), number in zip(own.items(), numbers, strict=True):
            if number is not None:
                decided[number] = name
            elif self._counts_alone(name, self._document.decisions[name], decision):
                marks.append(name)
            else:
                unplaced.append(name)
        hits.warnings = [_by_name(symbol, warning) for warning in hits.warnings]
        for rival in self._found.values() if unplaced else ():  # a rejection has had its way if a rival has the place
            taken = find_decided(rival.places(), rival.boxes(), [own[name] for name in unplaced])
            unplaced = [name for name, at in zip(unplaced, taken, strict=True) if at is None or own[name].accepted]
        review.marks.update(marks)
        review.unplaced += unplaced
        hits.warnings += unplaced_warnings(symbol.name, (own[name] for name in unplaced))
        return _with_marks(self._snapshot, hits, [own[name] for name in marks]), [*decided, *marks]

    def add(self, key: str, found: Hits) -> None:
        """Review one symbol's hits."""
        review, (hits, decided) = self.review, self._decide(key, found)
        left_out = [zone for zone in (*review.zones.values(), *review.legends) if zone.leave_out]
        kept = in_zones(hits, left_out).sum(axis=0) == 0
        if self._options.text is not None:
            wants, texts = cache(self._options.wants), hits.to_arrow()["text"].to_pylist()
            kept &= np.array([any(map(wants, text)) or at >= len(found) for at, text in enumerate(texts)], bool)
        # What a person has given to another symbol is that symbol's.
        others = [one for other, some in self._by_symbol.items() if other != key for one in some.values()]
        for number in find_decided(hits.places(), hits.boxes(), [one for one in others if one.accepted]):
            if number is not None and decided[number] is None:
                kept[number] = False
        hits, review.decided[key] = hits.take(kept), [decided[at] for at in np.flatnonzero(kept)]
        standing = {(*place, (*box,)) for place, box in zip(hits.places(), hits.boxes().tolist(), strict=True)}
        hits.decisions = [one for one in hits.decisions if (one.drawing, one.page, one.box) in standing]
        review.hits[key] = hits


def _is_same(found: Zone, drawn: Zone) -> bool:
    first, last = np.min(drawn.points, axis=0), np.max(drawn.points, axis=0)
    shift = np.abs(np.min(found.points, axis=0) - first)
    return (found.drawing, found.page) == (drawn.drawing, drawn.page) and bool((shift < (last - first) / 4).all())


def review_matches(snapshot: Snapshot, document: Document, matches: Matches) -> Review:
    """Return a take-off's result."""
    reviewer = _Reviewer(snapshot, document, matches)
    for key, found in matches.hits.items():
        reviewer.add(key, found)
    review = reviewer.review
    review.warnings[:0] = snapshot.gaps(document.under)
    review.stale &= {key for some in review.decided.values() for key in some}
    if review.stale:
        review.warnings.append(
            f"decisions on drawings that were revised since, to look at again: {len(review.stale):,}"
        )
    review.warnings = [
        *dict.fromkeys([*review.warnings, *(one for hits in review.hits.values() for one in hits.warnings)])
    ]
    return review


def review_of(snapshot: Snapshot, document: Document) -> Review:
    """Return the result of a take-off that is being worked on, whose matches are kept in memory."""
    return review_matches(snapshot, document, remembered_matching(snapshot, document).to_end())
