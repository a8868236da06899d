"""The operations with which the page browses an index."""

from dataclasses import dataclass

from retrieval.options import ACCEPTED, NEAR_MISS
from retrieval.query.working import resized
from retrieval.results.pages import PageFacts, Place
from retrieval.results.picture import draw_roles
from retrieval.results.rendering import encode_png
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


def preview(snapshot: Snapshot, example: Upload | Region, roles: bool = False) -> bytes:
    """Return an example as a PNG file. With `roles`, ink that is no part of the symbol is pale, and lettering blue."""
    page = picture_of(snapshot, example)
    picture = draw_roles(page) if roles else page.picture
    return encode_png(resized(picture, min(1.0, PREVIEW_SIDE / max(page.grey.shape))))
