"""What recurs and is no symbol: characters, bare strokes, plain rectangles and pieces of a pattern."""

import functools
import string

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.strokes.cleanup import measure_pen
from indexer.strokes.lettering import TALLEST_LETTER
from retrieval.catalogue.patches import filled, numbered, ruled, widened
from retrieval.catalogue.shapes.textures import find_faces
from retrieval.results.rendering import write_text

#: A piece of ink is a character if its thumbnail correlates this well with one's.
LIKE_CHARACTER = 0.7
#: A piece that is too large for the page's pen may be of a heading, if it is at most this wide for its height.
NARROW = 0.9
#: A character's hull holds at most this many times its own ink: only its neighbours reach into it.
KERNED = 1.1
#: A picture is a word if this share of its ink is characters that no other piece holds.
LOOSE_CHARACTERS = 0.08
#: Pieces beside the largest, of up to this share of its size, are a label if one is this much like a character.
LABEL_SIZE, LIKE_LABEL = 0.5, 0.55
#: A dot or a bar fills more than this share of its hull.
SOLID_MARK = 0.8
#: A piece of a table has this share of its ink in level and upright lines, and so many of them leave it.
RULED, FEWEST_RULES = 0.85, 3
#: The side of a thumbnail, and the deviations of the two Gaussians whose difference it is filtered with.
THUMBNAIL, FINE_BLUR, COARSE_BLUR = 20, 1.0, 3.0
#: A picture with this many holes under this many pens across is a bit of cross-hatching.
MESH_HOLES, MESH = 12, 6.0
#: An open stroke is bare if it keeps within this share of its size of the outline of its hull, as an arc or a corner.
BARE = 0.12
#: So is one whose edge is at most this many times as long as its hull's: a line, bent or not. A zigzag's is longer.
TAUT = 1.15
#: A mask lies on a page's ink if this share of it does.
COVERED = 0.9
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


def _is_character(piece: Array, ink: Array, pen: float, least: float) -> bool:
    """Say whether a piece of some ink correlates with a character. One that holds another does not."""
    short, long = sorted(cv2.boundingRect(piece)[2:])
    heading = short <= NARROW * long and long <= TALLEST_LETTER * measure_pen(np.pad(piece, 1))
    if not (heading or long <= TALLEST_LETTER * pen) or (filled(piece) & ink).sum() > KERNED * piece.sum():
        return False
    return bool((_characters() @ thumbnail_of(piece).ravel()).max() >= least)


def without_lettering(ink: Array, pen: float) -> Array:
    """Return a mask less a label beside it. Nothing is left of a word. A piece with a lead is no character."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    pieces = {number: (labels == number).view(np.uint8) for number in range(1, count)}
    if not pieces:
        return ink
    sizes, led = stats[:, 2:4].max(axis=1), np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    hull = filled(pieces[main := max(pieces, key=sizes.__getitem__)])
    beside = [number for number, piece in pieces.items() if number not in led and not (piece & hull).any()]
    small = [number for number in beside if sizes[number] <= LABEL_SIZE * sizes[main]]
    if any(
        pieces[number].sum() <= SOLID_MARK * filled(pieces[number]).sum()
        and _is_character(pieces[number], ink, pen, LIKE_LABEL)
        for number in small
    ):
        return np.asarray(ink * ~np.isin(labels, small))
    letters = [
        number
        for number in (main, *beside)
        if number not in led and _is_character(pieces[number], ink, pen, LIKE_CHARACTER)
    ]
    return np.asarray(ink * (stats[letters, cv2.CC_STAT_AREA].sum() < LOOSE_CHARACTERS * ink.sum()))


def is_ruled(ink: Array, pen: float, tangled: bool) -> bool:
    """Say whether a mask is a piece of a table or a grid: level and upright lines that run on.

    Those of a `tangled` one are known to.
    """
    labels = numbered(ink)[1]
    ink = (labels == np.bincount(labels[ink > 0]).argmax()).view(np.uint8)  # less the cells' lettering
    edge = ink > cv2.erode(ink, np.ones((3, 3), np.uint8))  # so that a hairline counts beside thick ones
    rim = ink.copy()
    rim[2:-2, 2:-2] = 0
    runs_on = tangled or numbered(rim)[0] > FEWEST_RULES
    slanted = ruled(ink, round(3 * pen + 3))[edge] == 0
    return bool(runs_on and 1 - slanted.mean() >= RULED and slanted.sum() < max(ink.shape))  # not a whole diagonal


def is_scrap(ink: Array, pen: float) -> bool:
    """Say whether a mask is a bare stroke, an empty rectangle or cross-hatching. Each is found everywhere."""
    faces, hull = find_faces(ink), filled(ink)
    if sum(cv2.contourArea(face) < (MESH * pen) ** 2 for face in faces) >= MESH_HOLES:
        return True
    breadth, size = sorted(np.add(cv2.minAreaRect(cv2.findNonZero(ink))[1], 1))
    depth = cv2.distanceTransform(np.pad(hull, 1), cv2.DIST_L2, cv2.DIST_MASK_3)[1:-1, 1:-1][ink > 0].max()
    if faces:
        return bool(hull.sum() >= RECTANGULAR * breadth * size and depth <= min(2 * pen + 2, breadth / 3))
    edge, *others = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    thin = cv2.distanceTransform(np.pad(ink, 1), cv2.DIST_L2, cv2.DIST_MASK_3).max() <= pen + 1
    taut = cv2.arcLength(cv2.approxPolyDP(edge, 1, True), True) <= TAUT * cv2.arcLength(cv2.convexHull(edge), True)
    return bool(not others and ((thin and taut) or depth <= min(max(BARE * size, 1.5 * pen + 1), breadth / 3)))


def is_broken_off(ink: Array) -> bool:
    """Say whether a mask is an open figure that runs out of its picture at an end of a side, as half a letter does."""
    left, top, width, height = cv2.boundingRect(ink)
    sides = *ink[[0, -1], left : left + width], *ink[top : top + height, [0, -1]].T
    return any(side[:2].any() or side[-2:].any() for side in sides) and not find_faces(ink)


def is_pattern(body: Array, around: Array, pen: float) -> bool:
    """Say whether a mask also lies on the ink round it when shifted either way, as a piece of a grid or a table does.

    The mask was cut from the middle of `around`.
    """
    cover = cv2.matchTemplate(widened(around).clip(0, 1).astype(np.float32), body.astype(np.float32), cv2.TM_CCORR)
    shifts = np.argwhere(cover >= COVERED * body.sum()) - np.subtract(cover.shape, 1) / 2
    return len(shifts) > 2 and min(cv2.minAreaRect(shifts.astype(np.float32))[1]) > 2 * (pen + 2)
