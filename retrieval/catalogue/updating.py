"""Bring an index's catalogue up to date (Nayef 2012, chapter 6, for whole symbols and not their parts).

The pages that are new to it are surveyed, and their sightings are searched for where they were seen. Those that earn
their places beside the entries become entries too. Then every entry is counted on the pages that it has not been.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import get_args

import numpy as np
from scipy.spatial import KDTree

from indexer.arrays import Array
from retrieval.catalogue.kept import HIT, CountedPage, Entry, Kept, Kind, Notes, revisions
from retrieval.catalogue.recurrence import FEWEST_INSTANCES, PAGES_APART
from retrieval.catalogue.selection import select, twins_of
from retrieval.catalogue.sightings import Sighting, merged
from retrieval.catalogue.tasks import example_of, search_pages, survey
from retrieval.matching.pose import MATCH
from retrieval.matching.rivals import Entrant, winners
from retrieval.query.supervision import check_wanted
from retrieval.results.pages import Place
from retrieval.snapshot import Snapshot

#: Sightings that are searched for by default, and at most. An archive of one trade has about a hundred symbols.
TRIES, MOST_TRIES = 250, 2000
#: Pictures that the workers are given at a time.
AT_ONCE = 6
#: The share of the work that is done after the survey, and after the trial of the sightings.
SURVEYED, TRIED = 0.3, 0.8
#: A picture is lettering, or a mark of hatching, if this share of its hits is.
MOSTLY = 0.5
#: A mark of hatching has this many others within this many of its sizes. A row of symbols has fewer.
HATCH_NEIGHBOURS, HATCH_REACH = 8, 2.5
#: A sighting's turn comes by its hits, times its support to this power, times this if it is tangled.
SUPPORT_POWER, TANGLED_WEIGHT = 0.5, 0.3


def is_due(snapshot: Snapshot, kept: Kept, tries: int) -> bool:
    """Say whether there are pages to count, or sightings that so many tries would reach."""
    return len(kept.notes.pages) < len(snapshot.places) or (tries > kept.notes.tries and bool(kept.notes.waiting))


def _kind_of(sighting: Sighting, hits: Array) -> Kind:
    if hits["labelled"].mean() > MOSTLY and not sighting.wired:  # a small mark on a wire passes for a label
        return "lettering"
    centres = np.column_stack([hits["x"], hits["y"], hits["page"] * PAGES_APART])
    sizes = np.sqrt((hits["x1"] - hits["x0"]) * (hits["y1"] - hits["y0"]))
    around = KDTree(centres).query_ball_point(centres, HATCH_REACH * sizes, return_length=True)
    return "hatching" if np.mean(around > HATCH_NEIGHBOURS) > MOSTLY else "symbol"


class _Update:
    """One update. Sightings on trial are numbered after the entries."""

    def __init__(self, snapshot: Snapshot, kept: Kept, report: Callable[[float], None]) -> None:
        self.snapshot, self.notes, self.hits, self.report = snapshot, kept.notes, kept.hits, report
        self.counted = {page.place: number for number, page in enumerate(kept.notes.pages)}
        unknown = (place for place in snapshot.places if place not in self.counted)
        self.new = dict(zip(unknown, count(len(self.counted))))
        self.pages = self.counted | self.new
        self.entries = dict(enumerate(kept.notes.entries))

    def survey(self) -> tuple[list[Sighting], list[CountedPage]]:
        """Return the sightings of the new pages, and those pages in the order of their numbers."""
        sightings, pages, present = list[Sighting](), list[CountedPage](), revisions(self.snapshot)
        for batch in count():
            shares, progress = self.snapshot.each_in_batch(batch, survey, self.new)
            sightings = merged([*sightings, *(one for some, _ in shares for one in some)])[:MOST_TRIES]
            pages += [CountedPage(facts, present[facts.drawing], tiled) for _, some in shares for facts, tiled in some]
            self.report(SURVEYED * progress.searched / progress.pages)
            if progress.done:
                break
        return sightings, sorted(pages, key=lambda page: self.new[page.place])

    def search(self, pictures: Mapping[int, bytes], places: Iterable[Place], start: float, end: float) -> None:
        """Add the hits of some pictures on some pages, while the share of the work goes from `start` to `end`."""
        pages, found, items = {place: self.pages[place] for place in places}, [self.hits], [*pictures.items()]
        for first in range(0, len(items) if pages else 0, AT_ONCE):
            check_wanted()
            found += self.snapshot.each(search_pages, dict(items[first : first + AT_ONCE]), pages)
            self.report(start + (end - start) * min(1, (first + AT_ONCE) / len(items)))
        self.hits = np.concatenate(found)
        self.hits = self.hits[np.lexsort([self.hits[name] for name in ("x", "y", "page", "entry")])]

    def entrants(self, pictures: Mapping[int, bytes], hits: Array) -> dict[int, Entrant]:
        """Prepare the pictures that have hits for a competition."""
        entrants = {}
        for number, picture in pictures.items():
            check_wanted()
            if len(own := hits[hits["entry"] == number]) and (example := example_of(picture)):
                entrants[number] = Entrant(example, own[list(MATCH.fields or ())].astype(MATCH), own["merit"])
        return entrants

    def pictures(self, kind: Kind | None = None) -> dict[int, bytes]:
        """Return the entries' pictures, or those of one kind."""
        return {number: entry.picture for number, entry in self.entries.items() if kind in (None, entry.kind)}

    def admit(self, sightings: Mapping[int, Sighting], places: Iterable[Place]) -> dict[int, Entry]:
        """Return the sightings that become entries, judged by the hits on some pages. They have no numbers yet."""
        hits = self.hits[np.isin(self.hits["page"], [self.pages[place] for place in places])]
        own = {number: some for number in sightings if len(some := hits[hits["entry"] == number]) >= FEWEST_INSTANCES}
        kinds = {number: _kind_of(sightings[number], some) for number, some in own.items()}
        merits = {
            number: some["score"].sum() * one.support**SUPPORT_POWER * TANGLED_WEIGHT**one.tangled
            for number, some in own.items()
            for one in [sightings[number]]
        }
        admitted: dict[int, Entry] = {}
        for kind in set(kinds.values()):
            order = sorted((number for number in own if kinds[number] == kind), key=lambda number: -merits[number])
            seniors = self.entrants(self.pictures(kind), hits)
            entrants = seniors | self.entrants({number: sightings[number].picture for number in order}, hits)
            entries = self.entries | {
                number: Entry(kind, 0, one.picture, one.tangled, one.cut) for number, one in sightings.items()
            }
            taken = select([*entrants.values()], [entries[number] for number in entrants], len(seniors))
            admitted |= {number: entries[number] for number in np.array([*entrants])[taken[len(seniors) :]].tolist()}
        return admitted

    def compete(self, kind: Kind) -> dict[int, Sequence[int]]:
        """Mark the hits that a search with an entry's twins as counter-examples gives, and return the twins."""
        entrants, twins = self.entrants(self.pictures(kind), self.hits), dict[int, Sequence[int]]()
        for number, some in zip(entrants, twins_of([*entrants.values()]), strict=True):
            twins[number] = np.array([*entrants])[some].tolist()
            won = winners([entrants[one] for one in (number, *twins[number])])[0]
            self.hits["won"][self.hits["entry"] == number] = won
        return twins

    def settled(self, notes: Notes) -> Kept:
        """Drop the entries that have no place left, and name the new ones, the commonest first."""
        self.hits = self.hits[np.isin(self.hits["entry"], [*self.entries])]
        twins = {number: some for kind in get_args(Kind) for number, some in self.compete(kind).items()}
        won, numbered = self.hits[self.hits["won"]], dict(notes.numbered)
        entries = {number: self.entries[number] for number in np.unique(won["entry"]).tolist()}
        for number in sorted(entries, key=lambda number: entries[number].rank(won[won["entry"] == number])):
            if not (entry := entries[number]).number:
                numbered[entry.kind] = numbered.get(entry.kind, 0) + 1
                entries[number] = replace(entry, number=numbered[entry.kind])
        named = [
            replace(entry, twins=[entries[twin].name for twin in twins[number] if twin in entries])
            for number, entry in entries.items()
        ]
        hits = self.hits[np.isin(self.hits["entry"], [*entries])].astype(HIT)
        hits["entry"] = np.searchsorted([*entries], hits["entry"])
        return Kept(replace(notes, entries=named, numbered=numbered), hits)


def updated(snapshot: Snapshot, kept: Kept, tries: int, report: Callable[[float], None]) -> Kept:
    """Return a catalogue of all the pages of a snapshot. `report` is told the share of the work that is done."""
    update, notes = _Update(snapshot, kept, report), kept.notes
    sightings, pages = update.survey() if update.new else ([], [])
    sightings = merged([*sightings, *notes.waiting])[:MOST_TRIES]
    taken = tries if update.new else tries - notes.tries
    on_trial = dict(enumerate(sightings[:taken], len(notes.entries)))
    seen_on = {place for sighting in on_trial.values() for place in sighting.places}
    update.search(update.pictures(), update.new, SURVEYED, middle := SURVEYED + 0.2 * bool(notes.entries))
    update.search({number: one.picture for number, one in on_trial.items()}, seen_on, middle, TRIED)
    update.entries |= (admitted := update.admit(on_trial, seen_on))
    update.search({number: one.picture for number, one in admitted.items()}, update.pages.keys() - seen_on, TRIED, 1.0)
    return update.settled(
        replace(notes, pages=notes.pages + pages, waiting=sightings[taken:], tries=max(tries, notes.tries))
    )
