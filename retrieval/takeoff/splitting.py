"""Split the picture of a legend into its symbols, and name each from the words beside it."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.reading.page import Words
from indexer.strokes.ink import dark_on_light, find_ink
from indexer.strokes.vectorize import Strokes, vectorize
from retrieval.query.example import SMALLEST_SYMBOL

#: A straight line is a rule of the legend's table, or its frame, if it spans this share of the picture
#: and this many letter heights. The second keeps the side of a symbol in a legend of one row or column.
RULE_SHARE, RULE_LETTERS = 0.7, 12
#: A shorter line is a rule too if it meets this many, as where a table's columns end above its notes.
RULE_CROSSINGS = 3
#: Pens. The height of letters in a legend that has none.
USUAL_LETTER = 9.0
#: Letter heights. Pieces of ink nearer than this are one symbol; words nearer than this are one caption.
PIECE_GAP, WORD_GAP = 0.7, 1.5
#: Letter heights. Pieces up to this far apart may still be one symbol: the plates of a capacitor, which are nearer
#: than this share of their height, or the rays of a lamp, which have no caption of their own.
WIDEST_GAP, PLATE_GAP = 2.0, 0.7
#: Letter heights. A symbol's longer side is at least the first; a line of text is at most as tall as the second.
SMALLEST_ENTRY, TALLEST_LINE = 0.9, 1.5
#: A heading is a row of at least this many pieces that have this share of its height, and are not all as wide.
HEADING_LETTERS, HEADING_SHARE = 5, 0.85
#: Letter heights. A word this near to a symbol is part of it, and no caption.
LABEL_GAP = 0.4
#: Letter heights from one line of a caption to the next, at most.
LINE_PITCH = 2.0
#: Letter heights. A caption starts at most this far to the right of its symbol, or this far below it.
CAPTION_RIGHT, CAPTION_BELOW = 25, 3


class Piece(NamedTuple):
    """One symbol of a legend."""

    box: Array  #: pixels, with a little margin
    caption: str  #: empty where the words are not known


def _without_rules(ink: Array, letter: float, pen: float) -> Array:
    rules: Array = np.zeros_like(ink)
    bold: Array = cv2.dilate(ink, np.ones((3, 3), np.uint8))  # a scan's rules are a little skew
    for axis in (0, 1):
        length = round(max(RULE_SHARE * ink.shape[axis], RULE_LETTERS * letter)) | 1
        line = np.ones((1, length) if axis else (length, 1), np.uint8)
        rules |= cv2.morphologyEx(bold, cv2.MORPH_OPEN, line, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    # Short rules hang on the long ones, as in a table of two rows.
    _, labels = cv2.connectedComponents(bold)
    ruled = np.isin(labels, np.unique(labels[rules > 0])).view(np.uint8) * np.uint8(255) & bold
    for axis in (0, 1):
        length = round(max(RULE_SHARE * cv2.boundingRect(ruled)[3 - axis], 4 * pen)) | 1
        rules |= cv2.morphologyEx(ruled, cv2.MORPH_OPEN, np.ones((1, length) if axis else (length, 1), np.uint8))
    for axis in (0, 1):
        line = np.ones((1, round(4 * letter) | 1), np.uint8)
        along, across = (line, line.T) if axis else (line.T, line)
        count, runs = cv2.connectedComponents(cv2.morphologyEx(ruled, cv2.MORPH_OPEN, along))
        _, crossings = cv2.connectedComponents(cv2.morphologyEx(rules, cv2.MORPH_OPEN, across))
        both = (runs > 0) & (crossings > 0)
        met = np.bincount(np.unique(np.stack([runs[both], crossings[both]]), axis=1)[0], minlength=count)
        rules[np.isin(runs, np.flatnonzero(met >= RULE_CROSSINGS))] = 255
    return cv2.subtract(ink, cv2.dilate(rules, np.ones((3, 3), np.uint8)))


def _boxes_of(mask: Array) -> tuple[Array, Array]:
    """Return the labels of a mask's connected pieces, from 1, and their boxes."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    return labels, np.column_stack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]])


def _within(boxes: Array, others: Array, slack: float) -> Array:
    """Say for each box and each of the others whether the first lies in the second."""
    starts, ends = boxes[:, None, :2] >= others[:, :2] - slack, boxes[:, None, 2:] <= others[:, 2:] + slack
    return np.asarray((starts & ends).all(axis=2))


def _lettering(strokes: Strokes, words: Words) -> tuple[Array, float]:
    """Return the boxes of letters and words, and the usual height of a letter."""
    letters = strokes.components[strokes.components["letters"] > 2]
    boxes = np.column_stack([letters[name] for name in ("x0", "y0", "x1", "y1")])
    heights = (boxes[:, 2:] - boxes[:, :2]).max(axis=1) + strokes.pen
    if not len(heights):
        heights = (words.boxes[:, 2:] - words.boxes[:, :2]).min(axis=1)
    height = float(np.quantile(heights, 0.75)) if len(heights) else USUAL_LETTER * strokes.pen
    # Round symbols in a row pass for letters, but not for letters of that height.
    boxes = boxes[heights[: len(boxes)] < TALLEST_LINE * height]
    return np.concatenate([boxes, words.boxes]), height


def _merge(boxes: Array, gap: float, shape: tuple[int, ...]) -> Array:
    """Join boxes that are nearer than a gap, until none are."""
    reach = max(1, round(gap / 2))
    while True:
        mask = np.zeros((shape[0] + 2 * reach, shape[1] + 2 * reach), np.uint8)
        for left, top, right, bottom in boxes.tolist():
            mask[top : bottom + 2 * reach, left : right + 2 * reach] = 1
        merged = _boxes_of(mask)[1] - [0, 0, 2 * reach, 2 * reach]
        if len(merged) == len(boxes):
            return merged
        boxes = merged


def _gaps(boxes: Array, others: Array) -> Array:
    """Return the (boxes, others, 2) gaps in x and y, negative where they overlap."""
    return np.asarray(np.maximum(others[:, :2] - boxes[:, None, 2:], boxes[:, None, :2] - others[:, 2:]))


def _join_parts(boxes: Array, text: Array, letter: float, shape: tuple[int, ...]) -> Array:
    """Join boxes that are parts of one symbol, though well apart."""
    across, down = np.moveaxis(_gaps(boxes, text), 2, 0)
    beside = (down < -letter / 2) & (across < CAPTION_RIGHT * letter)
    under = (across < 0) & (text[:, 1] > boxes[:, 3:]) & (down < CAPTION_BELOW * letter)
    captioned = ((beside | under) & (np.maximum(across, down) > 0).all(axis=0)).any(axis=1)
    gaps, heights, unions = _gaps(boxes, boxes), boxes[:, 3] - boxes[:, 1], boxes.copy()
    plates = (gaps[..., 1] < 0) & (gaps[..., 0] < PLATE_GAP * np.minimum.outer(heights, heights))
    apart = np.where(plates | (~captioned[:, None] & captioned), gaps.max(axis=2), np.inf)
    np.fill_diagonal(apart, np.inf)
    for one in np.flatnonzero((apart < WIDEST_GAP * letter).any(axis=1)):
        pair = boxes[[one, apart[one].argmin()]]
        unions[one] = *pair[:, :2].min(axis=0), *pair[:, 2:].max(axis=0)
    return _merge(unions, 0, shape)


def _line_through(word: int, boxes: Array, free: Array, letter: float) -> Array:
    """Return the free words that run on from one, either way along its line."""
    line = np.flatnonzero(free & (np.abs(boxes[:, 1] + boxes[:, 3] - boxes[word, 1] - boxes[word, 3]) < letter))
    line = line[np.argsort(boxes[line, 0])]
    runs = np.cumsum(np.append(0, boxes[line[1:], 0] - boxes[line[:-1], 2] > WORD_GAP * letter))
    return np.asarray(line[runs == runs[line == word]])


def _caption_from(first: int, words: Words, free: Array, own: Array, letter: float) -> str:
    """Return the line through a word, with those of the symbol's `own` words that are lines above and below it."""
    boxes = words.boxes
    line = _line_through(first, boxes, free, letter)
    pitches = np.abs(boxes[:, 1] - boxes[first, 1])
    stacked = (
        own & (boxes[:, 0] < boxes[line[0], 2]) & (boxes[:, 2] > boxes[line[0], 0]) & (pitches < LINE_PITCH * letter)
    )
    lines = {(*_line_through(word, boxes, free, letter).tolist(),) for word in [first, *np.flatnonzero(stacked)]}
    return " ".join(words.texts[word] for line in sorted(lines, key=lambda line: boxes[line[0], 1]) for word in line)


def _captions(symbols: Array, words: Words, letter: float) -> list[str]:
    """Return each symbol's caption. They are all to the right, all to the left or all below: whichever names most."""
    (x0, y0, x1, y1), (left, top, right, bottom) = symbols.T[..., None], words.boxes.T
    apart = _gaps(symbols, words.boxes).max(axis=2)
    if not len(symbols) or not (free := np.asarray((apart > LABEL_GAP * letter).all(axis=0))).any():
        return [""] * len(symbols)
    level = np.abs(top + bottom - y0 - y1) / 2
    beside, under = free & (level < (y1 - y0) / 2 + letter), free & (left < x1 + letter) & (right > x0 - letter)
    distances = [
        np.where(along & (gap > 0) & (gap < reach * letter), gap + 3 * aside, np.inf)
        for along, gap, aside, reach in (
            (beside, left - x1, level, CAPTION_RIGHT),
            (under, top - y1, 0, CAPTION_BELOW),
            (beside, x0 - right, level, CAPTION_RIGHT),
        )
    ]
    chosen = max(distances, key=lambda table: len({*table.argmin(axis=1)[np.isfinite(table).any(axis=1)]}))
    own = free & np.isfinite(chosen) & (chosen == chosen.min(axis=0))
    return [
        _caption_from(int(row.argmin()), words, free, mine, letter) if np.isfinite(row).any() else ""
        for row, mine in zip(chosen, own, strict=True)
    ]


def _unlettered(pieces: Array, text: Array, letter: float, pen: float) -> Array:
    """Return the pieces of ink that are no part of a line of text."""
    lettered = np.asarray(_within(pieces, text, pen + 1).any(axis=1))
    widths, heights = (pieces[:, 2:] - pieces[:, :2]).T
    letter_like = (np.abs(heights - letter) < 0.25 * letter) & (widths < heights)
    low = heights < TALLEST_LINE * letter
    # A stop, a short word or a letter that was not recognised belongs to the line that it stands in.
    fresh = text
    while len(fresh):
        rest = np.flatnonzero(low & ~lettered)
        reach = fresh + letter * np.array([-WORD_GAP, -0.5, WORD_GAP, 0.5])
        # So does a letter that starts the next line of a paragraph or of a list.
        flush = np.abs(pieces[rest, :1] - fresh[:, 0]) < 0.3 * letter
        stacked = flush & (_gaps(pieces[rest], fresh)[..., 1] < 0.8 * letter) & letter_like[rest, None]
        joined = rest[(_within(pieces[rest], reach, 0) | stacked).any(axis=1)]
        lettered[joined], fresh = True, pieces[joined]
    return np.asarray(pieces[~lettered])


def _is_word(box: Array, pieces: Array, letter: float) -> bool:
    """Say whether a box is one line tall, and holds three or more pieces as tall as small letters, side by side."""
    inside = pieces[_within(pieces, box[None], 0)[:, 0] & (pieces[:, 3] - pieces[:, 1] > 0.45 * letter)]
    inside = inside[np.argsort(inside[:, 0])]
    return bool(box[3] - box[1] < TALLEST_LINE * letter and np.sum(inside[1:, 0] >= inside[:-1, 2] - 1) >= 2)


def _is_heading(box: Array, pieces: Array) -> bool:
    """Say whether a box holds a line of capitals of any size."""
    sides = np.diff(pieces[_within(pieces, box[None], 0)[:, 0]].reshape(-1, 2, 2), axis=1)[:, 0]
    widths = sides[sides[:, 1] >= HEADING_SHARE * (box[3] - box[1]), 0]
    return bool(len(widths) >= HEADING_LETTERS and np.ptp(widths) > 0.1 * (box[3] - box[1]))


def split_picture(grey: Array, words: Words) -> list[Piece]:
    """Return the symbols of a legend in reading order. `words` are in the picture's pixels."""
    strokes = vectorize(find_ink(dark_on_light(grey)))
    text, letter = _lettering(strokes, words)
    pieces = _boxes_of(_without_rules(np.ascontiguousarray(strokes.ink), letter, strokes.pen))[1]
    pieces = _unlettered(pieces, text, letter, strokes.pen)
    boxes = _merge(pieces, PIECE_GAP * letter, grey.shape)
    headings = boxes[[_is_heading(box, pieces) for box in boxes]]
    lines = headings + np.array([-1, 0, 1, 0]) * grey.shape[1]  # a heading's short words are on its line
    in_heading = np.asarray(_within(boxes, lines, strokes.pen).any(axis=1))
    boxes = boxes[
        [not (titled or _is_word(box, pieces, letter)) for box, titled in zip(boxes, in_heading, strict=True)]
    ]
    boxes = _join_parts(boxes, text, letter, grey.shape)
    sides = np.sort(boxes[:, 2:] - boxes[:, :2], axis=1)
    broad = sides[:, 0] > 2 * strokes.pen
    boxes, large = boxes[broad], sides[broad, 1] >= max(SMALLEST_SYMBOL, SMALLEST_ENTRY * letter)
    # A small piece is a symbol too if it has a caption of its own.
    taken = {"", *_captions(boxes[large], words, letter)}
    boxes = boxes[large | np.array([caption not in taken for caption in _captions(boxes, words, letter)], bool)]
    boxes = boxes[np.argsort(boxes[:, 1] + boxes[:, 3], kind="stable")]
    rows = np.cumsum(np.append(0, (boxes[1:, 1] + boxes[1:, 3]) / 2 > boxes[:-1, 3]))[: len(boxes)]
    boxes = boxes[np.lexsort((boxes[:, 0], rows))]
    margin = 2 + round(strokes.pen / 2)
    padded = (boxes + margin * np.array([-1, -1, 1, 1])).clip(0, grey.shape[::-1] * 2)
    return [Piece(*entry) for entry in zip(padded, _captions(boxes, words, letter), strict=True)]
