"""Whether a match is drawn in the example's colour and tone."""

import math

import cv2
import numpy as np

from indexer.arrays import Array, Records
from indexer.compiled import kernel
from indexer.reading.colours import ABSORPTION
from indexer.strokes.sheet import tile_number
from indexer.strokes.sheets import Sheets, sheet_of
from indexer.strokes.tone import DARKNESS, level_at
from retrieval.matching.pose import place, pose_in
from retrieval.query.example import Example
from retrieval.query.roles import BODY

#: Points of the body at which the page's ink is sampled.
POINTS = 16
#: Inks are alike if no channel's share of the absorption differs by more, and the paler has this share of the darker.
HUE_SLACK, LEAST_TONE_RATIO = 0.45, 0.7
#: A stroke's darkness is this quantile of its samples, as a fine line is only that dark where it fills a pixel.
DARKNESS_QUANTILE = 0.7


@kernel
def _sample_inks(sheets: Sheets, matches: Records, points: Array) -> tuple[Array, Array]:
    """Return the darkness and the colour code of the darkest pixel near each point of each match."""
    darkness, codes = np.zeros((len(matches), len(points))), np.zeros((len(matches), len(points)), np.uint8)
    for index, match in enumerate(matches):
        sheet = sheet_of(sheets, match.page)
        for k in range(len(points)):
            across, down = place(pose_in(match), points[k, 0], points[k, 1])
            for near in range(9):
                x, y = math.floor(across) + near % 3 - 1, math.floor(down) + near // 3 - 1
                tile = tile_number(sheet, x >> 3, y >> 3)
                here = DARKNESS[level_at(sheet.tones, tile, 8 * (y & 7) + (x & 7))]
                if here > darkness[index, k]:
                    darkness[index, k], codes[index, k] = here, sheet.colours[tile]
    return darkness, codes


def _ink(darkness: Array, codes: Array) -> tuple[Array, Array]:
    return np.quantile(darkness, DARKNESS_QUANTILE, axis=-1), np.median(ABSORPTION[codes], axis=-2)


def coloured_alike(example: Example, sheets: Sheets, matches: Records) -> Array:
    """Say of each MATCH whether its ink is like the example's."""
    template, picture, layers = example.template, example.picture, example.layers
    edges = template.scattered[template.scattered["role"] == BODY][:POINTS]
    points = np.column_stack([edges["u"] - edges["nu"] * template.pen / 2, edges["v"] - edges["nv"] * template.pen / 2])
    x, y = ((points + layers.centre) / layers.zoom).clip(0, np.array(picture.grey.shape[::-1]) - 1).astype(int).T
    reach, paper = 2 * math.ceil(1 / layers.zoom) + 1, max(1.0, float(picture.grey.max()))
    darkest = cv2.erode(picture.grey, np.ones((reach, reach), np.uint8))[y, x]
    own_darkness, own_hue = _ink(1 - darkest / paper, 0 * x if picture.colour is None else picture.colour[y, x])
    darkness, hues = _ink(*_sample_inks(sheets, matches, points.astype(float)))
    toned_alike = np.minimum(darkness, own_darkness) >= LEAST_TONE_RATIO * np.maximum(darkness, own_darkness)
    return np.asarray(toned_alike & (np.abs(hues - own_hue).max(axis=-1) <= HUE_SLACK))
