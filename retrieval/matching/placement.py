"""An example placed on a page, with the measures that every check of it needs."""

import math
from typing import NamedTuple

import numpy as np

from indexer.compiled import inlined
from retrieval.matching.pose import Pose, bounds, inverse, place, scale_of
from retrieval.query.model import MAP_MARGIN, Model

#: Edges agree within this many pixels, plus this share of the symbol's size.
TOLERANCE_PIXELS, TOLERANCE_SHARE = 0.7, 0.01
#: Ink counts against a symbol in a band round its hull: this share of its size, or this many pixels if more.
BAND_SHARE, BAND_PIXELS = 0.3, 6.0


class Placement(NamedTuple):
    """Lengths are in page pixels, but for `band`."""

    pose: Pose
    back: Pose  #: from the page to the example
    scale: float
    size: float  #: of the body
    pen: float
    tolerance: float
    band: float  #: in the example's pixels
    window: tuple[float, float, float, float]  #: the box round body and band


@inlined
def make_placement(model: Model, pose: Pose) -> Placement:
    """Measure a pose."""
    scale = scale_of(pose)
    size, band = model.size * scale, min(MAP_MARGIN * model.size, max(BAND_SHARE * model.size, BAND_PIXELS / scale))
    left, top, right, bottom = bounds(pose, model.body)
    margin, pen = band * scale + 1, max(1.0, model.pen * scale + 2 * pose.swell)
    window = left - margin, top - margin, right + margin, bottom + margin
    return Placement(pose, inverse(pose), scale, size, pen, TOLERANCE_PIXELS + TOLERANCE_SHARE * size, band, window)


@inlined
def look_up(model: Model, placed: Placement, x: float, y: float) -> tuple[float, float, int]:
    """Return for a page point its distance from the posed ink in page pixels, and the map's `outside` and `edge`."""
    u, v = place(placed.back, x, y)
    u, v = u + model.field_u, v + model.field_v
    if u < 0 or v < 0 or u >= model.field.shape[1] or v >= model.field.shape[0]:
        return math.inf, math.inf, 0
    cell = model.field[np.uint64(v), np.uint64(u)]
    return cell.distance * placed.scale - placed.pose.swell, float(np.float64(cell.outside)), int(np.int64(cell.edge))
