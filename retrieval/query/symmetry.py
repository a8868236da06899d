"""An example's symmetries. Poses that differ by one are the same hit, and only one needs to be tried."""

import math

import cv2
import numpy as np

from indexer.arrays import Array
from retrieval.query.model import Model

#: A mapped edge may lie this far from the example's own: pixels, plus shares of the pen and of the size.
SLACK_PIXELS, SLACK_PENS, SLACK_SHARE = 1.0, 0.3, 0.005


def find_symmetries(model: Model) -> Array:
    """Return the (n, 2, 2) quarter turns and mirrorings that map the symbol onto itself, the identity first."""
    axis = math.radians(cv2.minAreaRect(model.outline.astype(np.float32))[2])
    quarters = np.arange(4) * np.pi / 2
    mirror_angles = quarters if abs(math.sin(4 * axis)) < 0.05 else [*quarters, *(quarters + 2 * axis)]
    turns = [[[math.cos(a), -math.sin(a)], [math.sin(a), math.cos(a)]] for a in quarters]
    maps = np.array(turns + [[[math.cos(a), math.sin(a)], [math.sin(a), -math.cos(a)]] for a in mirror_angles])
    moved = (maps @ [model.scattered["u"], model.scattered["v"]] + [[model.field_u], [model.field_v]]).astype(int)
    rows, columns = model.field.shape
    errors = np.abs(model.field["distance"][moved[:, 1].clip(0, rows - 1), moved[:, 0].clip(0, columns - 1)])
    errors[0] = 0
    return maps[
        np.sort(errors)[:, int(0.99 * errors.shape[1])]
        <= SLACK_PIXELS + SLACK_PENS * model.pen + SLACK_SHARE * model.size
    ]
