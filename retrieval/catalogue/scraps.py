"""What recurs and is no symbol: characters, bare strokes, plain rectangles and bits of cross-hatching."""

import functools
import string

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.strokes.lettering import TALLEST_LETTER
from retrieval.catalogue.patches import filled
from retrieval.catalogue.shapes.textures import find_faces
from retrieval.results.rendering import write_text

#: A piece of ink is a character if its thumbnail correlates this well with one's.
LIKE_CHARACTER = 0.7
#: A picture is no symbol if this share of its ink is characters outside the rest.
LOOSE_CHARACTERS = 0.08
#: A piece of a table has this share of its ink in level and upright lines, and so many of them leave it.
RULED, FEWEST_RULES = 0.75, 3
#: The side of a thumbnail, and the deviations of the two Gaussians whose difference it is filtered with.
THUMBNAIL, FINE_BLUR, COARSE_BLUR = 20, 1.0, 3.0
#: A picture with this many holes under this many pens across is a bit of cross-hatching.
MESH_HOLES, MESH = 12, 6.0
#: An open stroke is bare if it keeps within this share of its size of the outline of its hull, as an arc or a corner.
BARE = 0.12
#: A rectangle fills this share of its box.
RECTANGULAR = 0.93


def thumbnail_of(mask: Array) -> Array:
    """Return the ink's box, stretched to a square. The product of two is their correlation."""
    left, top, width, height = cv2.boundingRect(mask)
    cut = mask[top : top + height, left : left + width].astype(np.float32)
    small = np.pad(cv2.resize(cut, (THUMBNAIL - 4,) * 2, interpolation=cv2.INTER_AREA), 2)
    small = cv2.GaussianBlur(small, (0, 0), FINE_BLUR) - cv2.GaussianBlur(small, (0, 0), COARSE_BLUR)
    return np.asarray((small - small.mean()) / max(float(small.std()) * THUMBNAIL, 1e-6))


@functools.cache
def _characters() -> Array:
    """Return the thumbnails of digits and capitals, upright and turned either way."""
    thumbnails = []
    for character in string.digits + string.ascii_uppercase.replace("I", ""):
        write_text(picture := np.full((80, 80), 255, np.uint8), character, 8, 64, 56)
        thumbnails += [np.rot90(thumbnail_of((picture < 128).view(np.uint8)), turn).ravel() for turn in (-1, 0, 1)]
    return np.array(thumbnails)


def without_characters(ink: Array, pen: float) -> Array:
    """Return a mask less its characters. A piece that holds another, or has a lead, is none."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    drawn, led = ink.copy(), np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    for piece in (
        labels == number
        for number in range(1, count)
        if number not in led and stats[number, 2:4].max() <= TALLEST_LETTER * pen
    ):
        mask = piece.view(np.uint8)
        if (filled(mask) & ink).sum() <= 1.1 * mask.sum() and (
            _characters() @ thumbnail_of(mask).ravel()
        ).max() >= LIKE_CHARACTER:
            drawn[piece] = 0
    return drawn


def is_lettering(ink: Array, drawn: Array) -> bool:
    """Say whether a mask has characters that are not within what is `drawn`: it is a word, or a label is part of it."""
    return not drawn.any() or ink[filled(drawn) == 0].sum() >= LOOSE_CHARACTERS * ink.sum()


def is_ruled(drawn: Array, pen: float) -> bool:
    """Say whether a mask is a piece of a table or a grid: level and upright lines that run on, out of the picture."""
    run = round(3 * pen + 3) | 1
    level, upright = (cv2.morphologyEx(drawn, cv2.MORPH_OPEN, np.ones(line, np.uint8)) for line in ((1, run), (run, 1)))
    rim = drawn.copy()
    rim[2:-2, 2:-2] = 0
    return bool((level | upright).sum() >= RULED * drawn.sum() and cv2.connectedComponents(rim)[0] > FEWEST_RULES)


def is_scrap(ink: Array, pen: float) -> bool:
    """Say whether a mask is a bare stroke, an empty rectangle or cross-hatching. Each is found everywhere."""
    faces, hull = find_faces(ink), filled(ink)
    if sum(cv2.contourArea(face) < (MESH * pen) ** 2 for face in faces) >= MESH_HOLES:
        return True
    breadth, size = sorted(np.add(cv2.minAreaRect(cv2.findNonZero(ink))[1], 1))
    depth = cv2.distanceTransform(np.pad(hull, 1), cv2.DIST_L2, cv2.DIST_MASK_3)[1:-1, 1:-1][ink > 0].max()
    if faces:
        return bool(hull.sum() >= RECTANGULAR * breadth * size and depth <= min(2 * pen + 2, breadth / 3))
    return bool(cv2.connectedComponents(ink)[0] == 2 and depth <= min(max(BARE * size, 1.5 * pen + 1), breadth / 3))
