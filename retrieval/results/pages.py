"""The pages of some shards, found by drawing and number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, cast

import numpy as np

from indexer.arrays import Array
from indexer.errors import DrawingError, ExampleError, UsageError
from indexer.reading.page import Box, Frame, Page
from indexer.store.shard import Shard
from indexer.strokes.sheet import Sheet
from indexer.strokes.sheets import sheet_of
from retrieval.results.rendering import colours_of, render

#: A drawing, and a page of it from 1.
Place = tuple[str, int]


class Performer(Protocol):
    """What carries out operations: pages on this machine, a node, or a client of either."""

    def run[Result](self, operation: Callable[..., Result], /, **arguments: Any) -> Result:
        """Call an operation with the pages as its first argument."""


class Runner(Performer, Protocol):
    """Carries out operations on one commit."""

    @property
    def commit(self) -> int | None:
        """The commit of the index, if there is one."""


@dataclass(frozen=True)
class PageFacts:
    """The size of a page in pixels, and how its file's units map to them: pixel = (unit - corner) * zoom."""

    drawing: str
    page: int
    width: int
    height: int
    unit: str
    corner: tuple[float, float]  #: the top left one
    zoom: tuple[float, float]  #: the second is negative where y runs up


def live_places(shard: Shard) -> dict[Place, int]:
    """Return the number within a shard of each page that is not deleted."""
    return {(source.drawing, source.page): number for number, source in enumerate(shard.sources) if shard.live[number]}


class Pages:
    """Some shards, seen as pages. A subclass may open them only when they are needed."""

    commit: int | None = None

    def __init__(self, shards: Sequence[Shard]) -> None:
        self.shards = shards

    def run[Result](self, operation: Callable[..., Result], /, **arguments: Any) -> Result:
        """Call an operation on these pages."""
        return operation(self, **arguments)

    def _places_by_shard(self) -> list[dict[Place, int]]:
        return [live_places(shard) for shard in self.shards]

    @cached_property
    def places(self) -> dict[Place, tuple[int, int]]:
        """Every page in order of name, with the numbers of its shard and of the page within that."""
        found = self._places_by_shard()
        return dict(sorted((place, (at, number)) for at, some in enumerate(found) for place, number in some.items()))

    def locate(self, drawing: str, page: int) -> tuple[Shard, int]:
        """Return the shard that holds a page, and its number there."""
        if (drawing, page) not in self.places:
            missing = f"page {page} of {drawing}" if (drawing, 1) in self.places else f"drawing {drawing}"
            raise UsageError(f"the index has no {missing}; give a path within the archive, and a page from 1")
        at, number = self.places[drawing, page]
        return self.shards[at], number

    def sheet(self, drawing: str, page: int) -> Sheet:
        """Return a page's ink."""
        shard, number = self.locate(drawing, page)
        return sheet_of(shard.sheets, number)

    def to_pixels(self, drawing: str, page: int, boxes: Any) -> Array:
        """Turn one or more boxes in a file's units into (n, 4) pixels."""
        shard, number = self.locate(drawing, page)
        return shard.sources[number].to_pixels(np.array(boxes, float).reshape(-1, 4))

    def facts(self, drawing: str, page: int) -> PageFacts:
        """Return a page's size and units."""
        shard, number = self.locate(drawing, page)
        source, measures = shard.sources[number], shard.sheets.pages[number]
        zoom = source.zoom_x, -source.zoom_y if source.y_up else source.zoom_y
        size = int(measures["width"]), int(measures["height"])
        return PageFacts(drawing, page, *size, source.unit, (source.left, source.top), zoom)

    def cut(self, drawing: str, page: int, box: Box) -> Page:
        """Return what is within a box, on white paper, as a page of its own."""
        shard, number = self.locate(drawing, page)
        sheet, frame = sheet_of(shard.sheets, number), Frame(*shard.sources[number][2:])
        try:
            window = frame.window(sheet.width, sheet.height, cast(Box, tuple(map(float, box))))
        except DrawingError as error:
            raise ExampleError(f"{drawing}: {error}") from None
        area = window[0], window[1], window[2] - window[0], window[3] - window[1]
        return Page(render(sheet, *area), *frame.moved_to(window), colour=colours_of(sheet, *area))
