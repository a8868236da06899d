"""What a node offers for searching, browsing and exporting."""

from dataclasses import dataclass

import cv2

from retrieval.options import ACCEPTED, NEAR_MISS, Options
from retrieval.results.decisions import Decision, find_decided
from retrieval.results.exports.files import export
from retrieval.results.hits import Hits
from retrieval.results.pages import PageFacts, Place
from retrieval.results.picture import contact_sheet, crop_hits
from retrieval.results.rendering import encode_png
from retrieval.service.operations import info, search
from retrieval.snapshot import Snapshot
from retrieval.uploads import Region, Upload, picture_of

#: Pixels. A preview's longer side is at most this.
PREVIEW_SIDE = 600


@dataclass(frozen=True)
class PageList:
    """Some pages, and how many there are in all."""

    total: int
    pages: list[Place]


def list_pages(snapshot: Snapshot, containing: str = "", start: int = 0, count: int = 200) -> PageList:
    """List the pages, in order of name, of the drawings whose path contains some text."""
    containing = containing.casefold()
    places = [place for place in snapshot.places if containing in place[0].casefold()]
    return PageList(len(places), places[start : start + count])


def page_facts(snapshot: Snapshot, drawing: str, page: int) -> PageFacts:
    """Give a page's size and units."""
    return snapshot.facts(drawing, page)


def thresholds(snapshot: Snapshot) -> dict[str, float]:
    """Give the scores from which a match is a near miss, and from which it is accepted."""
    return {"near_miss": NEAR_MISS, "accepted": ACCEPTED}


def place_decisions(snapshot: Snapshot, hits: Hits, decisions: list[Decision]) -> list[int | None]:
    """Give, for each decision, the number of the hit that it is about, if any."""
    return find_decided(hits.places(), hits.boxes(), decisions)


def matching_words(snapshot: Snapshot, words: list[str], pattern: str) -> list[str]:
    """Give the words that a pattern of the option `text` matches."""
    return list(filter(Options(text=pattern).wants, words))


def preview(snapshot: Snapshot, example: Upload | Region) -> bytes:
    """Return an example as a PNG file."""
    grey = picture_of(snapshot, example).grey
    if (shrink := PREVIEW_SIDE / max(grey.shape)) < 1:
        grey = cv2.resize(
            grey, [max(1, round(side * shrink)) for side in grey.shape[::-1]], interpolation=cv2.INTER_AREA
        )
    return encode_png(grey)


OPERATIONS = [
    search,
    info,
    export,
    crop_hits,
    contact_sheet,
    list_pages,
    page_facts,
    thresholds,
    place_decisions,
    matching_words,
    preview,
]
