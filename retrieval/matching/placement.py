"""A template placed on a page: how far a point of the page is from its ink."""

import math
from typing import NamedTuple

import numpy as np

from indexer.compiled import inlined
from retrieval.matching.pose import Pose, inverse, place, scale_of
from retrieval.query.template import Template

#: Edges agree within this many pixels, plus this share of the symbol's size.
TOLERANCE_PIXELS, TOLERANCE_SHARE = 0.7, 0.01


class Placement(NamedTuple):
    """A pose and its measures."""

    pose: Pose
    back: Pose  #: from the page to the template
    scale: float
    tolerance: float  #: page pixels


@inlined
def make_placement(template: Template, pose: Pose) -> Placement:
    """Measure a pose."""
    scale = scale_of(pose)
    return Placement(pose, inverse(pose), scale, TOLERANCE_PIXELS + TOLERANCE_SHARE * template.size * scale)


@inlined
def look_up(template: Template, placed: Placement, x: float, y: float) -> tuple[float, float]:
    """Return for a page point its distance from the posed ink in page pixels, and the field's `outside`."""
    u, v = place(placed.back, x, y)
    u, v = u + template.field_u, v + template.field_v
    if u < 0 or v < 0 or u >= template.field.shape[1] or v >= template.field.shape[0]:
        return math.inf, math.inf
    cell = template.field[np.uint64(v), np.uint64(u)]
    return cell.distance * placed.scale - placed.pose.swell, float(np.float64(cell.outside))
