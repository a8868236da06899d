"""An example's symmetries. Poses that differ by one are the same hit, and only one needs to be tried."""

import math

import cv2
import numpy as np

from indexer.arrays import Array
from retrieval.query.template import Template

#: A mapped edge may lie this far from the example's own: pixels, plus shares of the pen and of the size.
SLACK_PIXELS, SLACK_PENS, SLACK_SHARE = 1.0, 0.3, 0.005
#: Leads count up to this share of the size from the body. A box cuts wires at any length.
LEAD_ROOT = 0.1


def find_symmetries(template: Template) -> Array:
    """Return the (n, 2, 2) quarter turns and mirrorings that map the symbol onto itself, the identity first."""
    axis = math.radians(cv2.minAreaRect(template.outline.astype(np.float32))[2])
    quarters = np.arange(4) * np.pi / 2
    mirror_angles = quarters if abs(math.sin(4 * axis)) < 0.05 else [*quarters, *(quarters + 2 * axis)]
    turns = [[[math.cos(a), -math.sin(a)], [math.sin(a), math.cos(a)]] for a in quarters]
    maps = np.array(turns + [[[math.cos(a), math.sin(a)], [math.sin(a), -math.cos(a)]] for a in mirror_angles])
    edges = template.scattered
    edges = edges[template.field_at(edges["u"], edges["v"])["outside"] <= LEAD_ROOT * template.size]
    errors = np.abs(template.field_at(*np.moveaxis(maps @ [edges["u"], edges["v"]], 1, 0))["distance"])
    errors[0], slack = 0, SLACK_PIXELS + SLACK_PENS * template.pen + SLACK_SHARE * template.size
    return maps[np.sort(errors)[:, int(0.99 * errors.shape[1])] <= slack]
