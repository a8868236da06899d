"""The example's own patch, and the zones of it in which a page is compared."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Float32s, Float64s
from retrieval.query.layers import OF_BODY, OF_LEAD, OF_TEXT, TONE, Layers
from retrieval.query.patches import COLUMNS, DIRECTIONS, ROWS, SAMPLES, oriented_edges, spread_out, standardize
from retrieval.query.template import Template

#: A patch shows the body and a margin: these shares of its mean side and of its longer, or this many pens.
MARGIN_OF_MEAN, MARGIN_OF_LONGER, MARGIN_PENS = 0.15, 0.07, 3.0
#: The band is this share of the margin round the body's hull.
BAND = 0.55


class Reference(NamedTuple):
    """All but the first are flat patches. The weights and zones each sum to 1, or to nothing."""

    grid: Float64s  #: (3, 2) in the template's coordinates: the patch's corner, one step across, and one step down
    shown: Float32s  #: (6, ROWS, COLUMNS) for the network: the patch; body, lead and text; where it is known; the hull
    edges: Float32s  #: (DIRECTIONS, SAMPLES)
    near_edges: Float32s  #: the same, spread out by a sample
    on_strokes: Float32s  #: weights of the body's strokes, and of their edges
    on_edges: Float32s
    own: Float32s  #: (3, SAMPLES): takes missing edge to a share of that of the body, the leads and the lettering
    zones: Float32s  #: (4, SAMPLES): inside the hull, near the lettering, the band round the hull, and the rest


def _grid(template: Template) -> tuple[Array, float]:
    low, high = template.body.min(axis=0), template.body.max(axis=0)
    sides = high - low + 1
    margin = max(MARGIN_OF_MEAN * np.sqrt(sides.prod()) + MARGIN_OF_LONGER * sides.max(), MARGIN_PENS * template.pen)
    across, down = np.diag(sides + 2 * margin)[:: 1 if sides[0] >= sides[1] else -1]
    return np.array([low - 0.5 - margin, across / COLUMNS, down / ROWS]), float(margin)


def _resampled(layers: Layers, grid: Array) -> Array:
    """Return (5, ROWS, COLUMNS): the layers, and where they are known."""
    fine = max(1, round(np.abs(grid[1:]).max()))
    linear = grid[1:].T / fine
    to_layers = np.column_stack([linear, grid[0] + layers.centre + linear.sum(axis=1) / 2 - 0.5])
    size, flags = (COLUMNS * fine, ROWS * fine), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    planes = [
        cv2.warpAffine(each, to_layers, size, flags=flags)
        for each in (layers.planes, np.ones(layers.planes.shape[:2], np.float32))
    ]
    return np.ascontiguousarray(
        np.dstack([cv2.resize(each, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA) for each in planes]).transpose(
            2, 0, 1
        )
    )


def _summing_to_one(weights: Array) -> Array:
    return np.asarray(weights / (weights.sum(axis=-1, keepdims=True) + 1e-6), np.float32)


def make_reference(layers: Layers, template: Template) -> Reference:
    """Sample an example."""
    grid, margin = _grid(template)
    shown, scratch = _resampled(layers, grid), np.empty((3, SAMPLES), np.float32)
    patch, chances = shown[TONE].reshape(-1), shown[OF_BODY : OF_TEXT + 1].reshape(3, -1)
    on_strokes = _summing_to_one((patch * (chances[0] + 0.01)) ** 2)
    standardize(patch, on_strokes, scratch)
    edges, near_edges = np.empty((2, DIRECTIONS, SAMPLES), np.float32)
    oriented_edges(patch, on_strokes, scratch, edges)
    on_edges = _summing_to_one(scratch[2] * (chances[0] + 0.01))
    oriented_edges(patch, on_edges, scratch, edges)
    for plane, near in zip(edges, near_edges, strict=True):
        spread_out(plane, scratch[0], near)
    own = chances**2 / (chances**2 @ edges.sum(axis=0) + 10)[:, None]
    shown[OF_BODY : OF_TEXT + 1] *= np.minimum(
        3 * cv2.dilate(shown[TONE], np.ones((3, 3), np.uint8)), 1
    )  # paper has no role
    rows, columns = np.indices((ROWS, COLUMNS)).reshape(2, -1, 1) + 0.5
    outside = template.field_at(*(grid[0] + columns * grid[1] + rows * grid[2]).T)["outside"]
    lettering = cv2.dilate(shown[OF_TEXT], np.ones((7, 11), np.uint8)).reshape(-1) > 0.5
    inside, near = outside == 0, outside <= BAND * margin
    beside_lead = cv2.dilate(shown[OF_LEAD], np.ones((3, 3), np.uint8)).reshape(-1) > 0.5
    zones = np.array([inside & ~lettering, inside & lettering, near & ~inside & ~beside_lead, ~near])
    shown = np.concatenate([shown, inside.reshape(1, ROWS, COLUMNS)])
    return Reference(
        grid, shown, edges, near_edges, on_strokes, on_edges, own.astype(np.float32), _summing_to_one(zones)
    )
