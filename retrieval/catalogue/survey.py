"""Go through the pages of an index and collect their figures and textures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.store.shard import Shard
from indexer.strokes.sheet import ink_of
from indexer.strokes.sheets import sheet_of
from indexer.strokes.solids import LEAST_SOLID_RADIUS
from indexer.strokes.vectorize import vectorize
from retrieval.catalogue.figures import Figure, find_figures
from retrieval.catalogue.shapes.textures import Texture, find_faces, find_textures
from retrieval.search import Spread

#: Pixels. A larger page is surveyed in windows of this side, which bounds the memory.
WINDOW = 8192
#: Pens. Here ink is solid where a disc of this radius fits, so that a long bold line, such as a parapet, is a wall.
BOLD_RADIUS = 1.0
#: Of a larger index this many pages are surveyed, spread evenly. Symbols are then still counted on all.
MOST_PAGES = 200


class Place(NamedTuple):
    """A page of an index."""

    shard: int
    page: int


class Survey(NamedTuple):
    """What was found on some pages, in their pixels."""

    figures: list[tuple[Place, Figure]]
    textures: list[tuple[Place, Texture]]
    characters: int
    surveyed: int
    pages: int


def _survey_page(shards: Sequence[Shard], place: Place) -> Survey:
    sheet, figures, textures, characters = sheet_of(shards[place.shard].sheets, place.page), [], [], 0
    radius = max(LEAST_SOLID_RADIUS, round(BOLD_RADIUS * sheet.pen))
    for top in range(0, sheet.height, WINDOW):
        for left in range(0, sheet.width, WINDOW):
            ink = ink_of(sheet, left, top, min(left + WINDOW, sheet.width), min(top + WINDOW, sheet.height))
            faces, corner = find_faces(ink), complex(left, top)
            found, letters = find_figures(vectorize(ink, sheet.pen, radius), faces)
            figures += [(place, figure.moved(corner)) for figure in found]
            textures += [(place, texture.placed(corner)) for texture in find_textures(faces)]
            characters += letters
    return Survey(figures, textures, characters, 1, 1)


def survey(shards: Sequence[Shard], spread: Spread) -> Survey:
    """Survey the live pages, or MOST_PAGES of them."""
    places = [Place(number, int(page)) for number, shard in enumerate(shards) for page in np.flatnonzero(shard.live)]
    places.sort(key=lambda place: shards[place.shard].sources[place.page][:2])
    sample = [
        places[index] for index in np.linspace(0, len(places) - 1, min(len(places), MOST_PAGES)).round().astype(int)
    ]
    pages = list(spread(lambda place: _survey_page(shards, place), sample))
    return Survey(
        [figure for page in pages for figure in page.figures],
        [texture for page in pages for texture in page.textures],
        sum(page.characters for page in pages),
        len(sample),
        len(places),
    )
