"""The work of a catalogue that is done where the shards are: surveying pages, and searching them for pictures."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product

import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel
from indexer.errors import ExampleError
from indexer.store.shard import Shard
from indexer.strokes.sheet import LABEL, LETTERING, kind_at
from indexer.strokes.sheets import Sheets, sheet_of
from retrieval.catalogue.kept import BOX, HIT
from retrieval.catalogue.patterns import Tiling, find_tilings
from retrieval.catalogue.pictures import grey_of
from retrieval.catalogue.sightings import Sighting, find_sightings
from retrieval.matching.pose import MATCH, boxes_of, place, pose_in
from retrieval.matching.rivals import enter
from retrieval.options import ACCEPTED, Options
from retrieval.query.example import Example, load_example
from retrieval.query.roles import BODY
from retrieval.query.supervision import check_wanted
from retrieval.results.pages import PageFacts, Pages, Place, live_places
from retrieval.search import Spread, find_places

#: Parts that are compared with each other at once, about thirty pages. The time grows with their square.
SURVEYED_TOGETHER = 400_000


def example_of(picture: bytes) -> Example | None:
    """Prepare a picture, unless it is too small or too busy to be a symbol."""
    try:
        return load_example(grey_of(picture))
    except ExampleError:
        return None


def _only(shards: Sequence[Shard], pages: Mapping[Place, int]) -> list[Shard]:
    """Return the shards that have some of these pages, with no other page live."""
    lives = [shard.live & [source[:2] in pages for source in shard.sources] for shard in shards]
    return [shard._replace(live=live) for shard, live in zip(shards, lives, strict=True) if live.any()]


def _runs(shards: Sequence[Shard], pages: Mapping[Place, int]) -> Iterator[dict[Place, int]]:
    """Cut the live pages, in order of name, into equal runs of at most about SURVEYED_TOGETHER parts."""
    parts = {
        place: counts[number]
        for shard in shards
        for counts in [np.bincount(shard.postings.frames["page"], minlength=len(shard.live))]
        for place, number in live_places(shard).items()
    }
    totals = np.cumsum([parts[place] + 1 for place in sorted(parts)])
    runs = (totals - 1) * (totals[-1] // SURVEYED_TOGETHER + 1) // totals[-1]
    for run in np.unique(runs):
        yield {place: pages[place] for place, own in zip(sorted(parts), runs, strict=True) if own == run}


def survey(
    shards: Sequence[Shard], _: Spread, pages: Mapping[Place, int]
) -> tuple[list[Sighting], list[tuple[PageFacts, list[Tiling]]]]:
    """Return the sightings on some pages, and each page's tiled regions. It leaves the other cores to searches."""
    if not (shards := _only(shards, pages)):
        return [], []
    own, surveyed = Pages(shards), []
    for where, (shard, number) in own.places.items():
        check_wanted()
        surveyed.append((own.facts(*where), [*find_tilings(own.sheet(*where), shards[shard].sources[number])]))
    return [sighting for run in _runs(shards, pages) for sighting in find_sightings(_only(shards, run))], surveyed


@kernel
def _labelled_shares(sheets: Sheets, matches: Array, edges: Array) -> Array:
    shares = np.zeros(len(matches))
    for index, match in enumerate(matches):
        sheet = sheet_of(sheets, match.page)
        for edge in edges:
            x, y = place(pose_in(match), edge.u, edge.v)
            shares[index] += (kind_at(sheet, x, y) & (LABEL | LETTERING) != 0) / len(edges)
    return shares


def _hits_of(pages: Mapping[Place, int], task: tuple[tuple[int, Example], Shard]) -> Array:
    (entry, example), shard = task
    matches = find_places(example, shard, Options())
    _, matches, merits = enter(example, shard.sheets, matches[matches["score"] >= ACCEPTED])[:3]
    hits, edges = np.zeros(len(matches), HIT), example.template.edges
    hits[list(MATCH.fields or ())], hits["merit"], hits["entry"] = matches, merits, entry
    hits["labelled"] = _labelled_shares(shard.sheets, matches, edges[edges["role"] == BODY])
    for number in np.unique(matches["page"]):
        here, source = matches["page"] == number, shard.sources[number]
        hits["page"][here] = pages[source.drawing, source.page]
        for name, values in zip(BOX, source.to_units(boxes_of(matches[here])).T, strict=True):
            hits[name][here] = values
    return hits


def search_pages(
    shards: Sequence[Shard], spread: Spread, pictures: Mapping[int, bytes], pages: Mapping[Place, int]
) -> Array:
    """Return the HITs of some entries' pictures on some pages. Both are given with their numbers."""
    shards = _only(shards, pages)
    examples = zip(pictures, spread(example_of, pictures.values()), strict=True) if shards else ()
    tasks = product([(entry, example) for entry, example in examples if example], shards)
    return np.concatenate([np.empty(0, HIT), *spread(partial(_hits_of, pages), tasks)])
