"""Connected pieces of ink, and which of them are lettering: small ones, side by side, of one height."""

import math

import numpy as np

from indexer.arrays import Array, Record, Records
from indexer.compiled import inlined, kernel
from indexer.strokes.graph import Graph, find_root
from indexer.strokes.paths import FREE_FINISH, FREE_START, short_segments

#: Pens. Letters are no taller; a larger heading has a bolder pen too, but is rare enough to index in full.
TALLEST_LETTER = 20.0
#: Shares of the height: the widest gap between letters, and how far their feet and their tops may differ.
LETTER_GAP, FOOT_OFFSET, TOP_OFFSET = 0.75, 0.13, 0.45
#: Heights. One letter is at most this wide. Several that have run together are wider, but then hold
#: RUN_TOGETHER times their width in strokes, which a symbol on the end of a wire does not.
WIDEST_LETTER, WIDEST_RUN, RUN_TOGETHER = 1.25, 6.0, 2.7
#: Pieces whose strokes differ in length by less than this share may be copies of each other.
SAME_PIECE = 0.08
#: A word has at least this many free ends. A symbol's strokes mostly end on each other.
WORD_TIPS = 4
#: With this many letters a page has a usual letter height. A lone character is within this share of it.
FEWEST_LETTERS, LETTER_SPREAD = 12, 0.25
#: Pens. A longer straight stroke is a line and no part of a letter.
LONGEST_LETTER_STROKE = 11.0

#: `tips` are free ends. `letters` is the number of pieces in this one's word, or 0 if it is not lettering.
COMPONENT = np.dtype(
    [
        ("x0", "f4"),
        ("y0", "f4"),
        ("x1", "f4"),
        ("y1", "f4"),
        ("length", "f4"),
        ("segments", "i4"),
        ("tips", "i4"),
        ("letters", "i4"),
    ]
)


@inlined
def extent_of(component: Record) -> float:
    """Return the longer side of a component's box."""
    return float(max(component.x1 - component.x0, component.y1 - component.y0))


@kernel
def _measure(segments: Records, count: int) -> Array:
    components = np.zeros(count, COMPONENT)
    for segment in segments:
        box = components[segment.component]
        if box.segments == 0:
            box.x0, box.y0, box.x1, box.y1 = math.inf, math.inf, -math.inf, -math.inf
        box.x0, box.x1 = min(box.x0, segment.x0, segment.x1), max(box.x1, segment.x0, segment.x1)
        box.y0, box.y1 = min(box.y0, segment.y0, segment.y1), max(box.y1, segment.y0, segment.y1)
        box.length += math.hypot(segment.x1 - segment.x0, segment.y1 - segment.y0)
        box.segments += 1
        box.tips += (segment.marks & FREE_START != 0) + (segment.marks & FREE_FINISH != 0)
    return components


@kernel
def _mark_words(components: Records, order: Array, boxes: Array, pen: float) -> None:
    """Join neighbours along rows. `boxes` are (start, top, end, foot) of components[order], sorted by start."""
    parent = np.arange(len(order))
    for one in range(len(order)):
        height = boxes[one, 3] - boxes[one, 1]
        for other in range(one + 1, len(order)):
            gap = boxes[other, 0] - boxes[one, 2]
            if gap > 2 * LETTER_GAP * height + pen:
                break
            taller = max(height, boxes[other, 3] - boxes[other, 1])
            top, foot = abs(boxes[one, 1] - boxes[other, 1]), abs(boxes[one, 3] - boxes[other, 3])
            aligned = min(top, foot) <= FOOT_OFFSET * taller + 0.5 and max(top, foot) <= TOP_OFFSET * taller
            if aligned and -pen <= gap <= LETTER_GAP * taller + pen:
                parent[find_root(parent, one)] = find_root(parent, other)
    pieces, shaped = np.zeros(len(order), np.int32), np.zeros(len(order), np.int32)
    varied = np.zeros(len(order), np.bool_)
    for one in range(len(order)):
        word = find_root(parent, one)
        piece, first = components[order[one]], components[order[word]]
        pieces[word] += 1
        shaped[word] += piece.segments > 1
        varied[word] |= abs(piece.length - first.length) > SAME_PIECE * first.length or abs(piece.tips - first.tips) > 0
    for one in range(len(order)):
        word, component = find_root(parent, one), components[order[one]]
        # Bare dashes in a row are hatching, and equal pieces in a row are symbols.
        if varied[word] and 2 * shaped[word] >= pieces[word]:
            component.letters = max(component.letters, pieces[word])


def find_components(segments: Records, pen: float) -> Array:
    """Return the COMPONENT array that the segments' `component` refers to."""
    components = _measure(segments, int(segments["component"].max(initial=-1)) + 1)
    for fields in (("x0", "y0", "x1", "y1"), ("y0", "x0", "y1", "x1")):
        boxes = np.column_stack([components[field] for field in fields])
        width, height = boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1]
        widest = np.where(components["length"] >= RUN_TOGETHER * width, WIDEST_RUN, WIDEST_LETTER) * height
        small = np.flatnonzero((height >= 2 * pen) & (height <= TALLEST_LETTER * pen) & (width <= widest))
        order = small[np.argsort(boxes[small, 0], kind="stable")]
        _mark_words(components, order, boxes[order], pen)
    return components


def _sides(components: Records) -> Array:
    """Return the shorter and the longer sides of the boxes."""
    return np.sort([components["x1"] - components["x0"], components["y1"] - components["y0"]], axis=0)


def is_word(components: Records) -> Array:
    """Say which components are long and tangled like letters that have run together."""
    short, long = _sides(components)
    return np.asarray(
        (components["length"] >= RUN_TOGETHER * long)
        & (long > WIDEST_LETTER * short)
        & (components["tips"] >= WORD_TIPS)
    )


def is_winding(components: Records) -> Array:
    """Say which components wander as characters do. Dashes, rings and arrows do not."""
    return np.asarray((components["segments"] > components["tips"]) & (components["tips"] > 0))


def find_labels(graph: Graph, vertices: Records, components: Records, pen: float) -> Array:
    """Return the COMPONENTs of lettering that is less sure: lone characters, and those that touch a line.

    They are found by their likeness in size to the page's plain lettering.
    """
    (short, long), letters = _sides(components), components["letters"] > 2
    height = float(np.median(long[letters])) if letters.sum() >= FEWEST_LETTERS else 0.0
    lone = (np.abs(long - height) <= LETTER_SPREAD * height) | (
        is_winding(components) & (short <= (1 + LETTER_SPREAD) * height) & (long <= WIDEST_RUN * height)
    )
    pieces = find_components(short_segments(graph, vertices, max(LONGEST_LETTER_STROKE * pen, 1.5 * height)), pen)
    short, long = _sides(pieces)
    tangled = (
        (pieces["tips"] >= 2)
        & (pieces["segments"] >= pieces["tips"] + 4)
        & (pieces["length"] >= 2 * long)
        & (short <= (1 + 2 * LETTER_SPREAD) * height)
    )
    return np.concatenate(
        [components[lone], pieces[(pieces["letters"] > 2) | tangled | (is_word(pieces) & (short <= 2 * height))]]
    )
