"""Named polygons on pages, to count by or to leave out."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.reading.page import Box
from retrieval.results.decisions import numbers_by_page
from retrieval.results.hit_table import HitTable


@dataclass(frozen=True)
class Zone:
    """A polygon, in each file's own units, on one page, on every page of a drawing, or on every page of the index."""

    name: str
    points: list[tuple[float, float]]
    drawing: str | None = None
    page: int | None = None
    leave_out: bool = False
    digest: str | None = None  #: of the drawing's file, by which the zone follows it
    picture: bytes | None = None  #: of a legend, as PNG: the zone then holds wherever that is drawn
    share: float | None = None  #: a legend's longer side over its page's

    def is_on(self, drawing: str, page: int) -> bool:
        """Say whether the zone is on a page."""
        return self.drawing in (None, drawing) and self.page in (None, page)


def corners_of(box: Box) -> list[tuple[float, float]]:
    """Return a box as a polygon."""
    x0, y0, x1, y1 = box
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def in_zones(hits: HitTable, zones: Iterable[Zone]) -> Array:
    """Say for each zone and each hit whether the hit's middle is in the zone."""
    zones, middles = [*zones], hits.boxes().reshape(-1, 2, 2).mean(axis=1)
    inside = np.zeros((len(zones), len(hits)), bool)
    on_page = numbers_by_page(hits.places() if zones else ())
    for row, zone in zip(inside, zones, strict=True):
        origin = np.array(zone.points[0])  # a map's coordinates are too large for 32 bits
        polygon = (zone.points - origin).astype(np.float32)
        for number in (number for place, some in on_page.items() if zone.is_on(*place) for number in some):
            row[number] = cv2.pointPolygonTest(polygon, (middles[number] - origin).tolist(), False) >= 0
    return inside


def zone_names(hits: HitTable, zones: Iterable[Zone]) -> list[str]:
    """Return each hit's zone: "" for none, and "A + B" where two overlap, so that counts by zone add up."""
    named = [zone for zone in zones if not zone.leave_out]
    return [" + ".join(sorted({named[at].name for at in column.nonzero()[0]})) for column in in_zones(hits, named).T]
