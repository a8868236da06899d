"""Split the picture of a legend into its symbols, and name each from the words beside it."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.reading.page import Words
from indexer.strokes.ink import dark_on_light, find_ink
from indexer.strokes.vectorize import Strokes, vectorize
from retrieval.example import SMALLEST_SYMBOL

#: A straight line is a rule of the legend's table, or its frame, if it spans this share of the picture
#: and this many letter heights. The second keeps the side of a symbol in a legend of one row or column.
RULE_SHARE, RULE_LETTERS = 0.7, 12
#: Pens. The height of letters in a legend that has none.
USUAL_LETTER = 9.0
#: Letter heights. Pieces of ink nearer than this are one symbol; words nearer than this are one caption.
PIECE_GAP, WORD_GAP = 0.7, 1.5
#: Letter heights. A symbol's longer side is at least this. What is smaller is a stray letter or a dash.
SMALLEST_ENTRY = 1.4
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
    boxes = boxes[heights[: len(boxes)] < SMALLEST_ENTRY * height]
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


def _line_from(first: int, words: Words, free: Array, letter: float) -> str:
    """Return the free words that run on from one, either way along its line."""
    boxes = words.boxes
    line = np.flatnonzero(free & (np.abs(boxes[:, 1] + boxes[:, 3] - boxes[first, 1] - boxes[first, 3]) < letter))
    line = line[np.argsort(boxes[line, 0])]
    runs = np.cumsum(np.append(0, boxes[line[1:], 0] - boxes[line[:-1], 2] > WORD_GAP * letter))
    return " ".join(words.texts[word] for word in line[runs == runs[line == first]])


def _captions(symbols: Array, words: Words, letter: float) -> list[str]:
    """Return each symbol's caption. They are all to the right, all to the left or all below: whichever names most."""
    free = np.asarray(~_within(words.boxes, symbols, letter / 2).any(axis=1))
    if not free.any():
        return [""] * len(symbols)
    (x0, y0, x1, y1), (left, top, right, bottom) = symbols.T[..., None], words.boxes.T
    level = np.abs(top + bottom - y0 - y1) / 2
    beside, under = free & (level < (y1 - y0 + letter) / 2), free & (left < x1 + letter) & (right > x0 - letter)
    distances = [
        np.where(along & (gap > -letter / 2) & (gap < reach * letter), gap + aside, np.inf)
        for along, gap, aside, reach in (
            (beside, left - x1, level, CAPTION_RIGHT),
            (under, top - y1, 0, CAPTION_BELOW),
            (beside, x0 - right, level, CAPTION_RIGHT),
        )
    ]
    chosen = max(distances, key=lambda table: len({*table.argmin(axis=1)[np.isfinite(table).any(axis=1)]}))
    return [_line_from(int(row.argmin()), words, free, letter) if np.isfinite(row).any() else "" for row in chosen]


def split_picture(grey: Array, words: Words) -> list[Piece]:
    """Return the symbols of a legend in reading order. `words` are in the picture's pixels."""
    strokes = vectorize(find_ink(dark_on_light(grey)))
    text, letter = _lettering(strokes, words)
    pieces = _boxes_of(_without_rules(np.ascontiguousarray(strokes.ink), letter, strokes.pen))[1]
    lettered = _within(pieces, text, strokes.pen + 1).any(axis=1)
    # A stop, a short word or a lone digit belongs to the line of text that it stands in.
    lines = text + letter * np.array([-WORD_GAP, -0.5, WORD_GAP, 0.5])
    lettered |= _within(pieces, lines, 0).any(axis=1) & (pieces[:, 3] - pieces[:, 1] < SMALLEST_ENTRY * letter)
    boxes = _merge(pieces[~lettered], PIECE_GAP * letter, grey.shape)
    sides = np.sort(boxes[:, 2:] - boxes[:, :2], axis=1)
    boxes = boxes[(sides[:, 1] >= max(SMALLEST_SYMBOL, SMALLEST_ENTRY * letter)) & (sides[:, 0] > 2.5 * strokes.pen)]
    boxes = boxes[np.argsort(boxes[:, 1] + boxes[:, 3], kind="stable")]
    rows = np.cumsum(np.append(0, (boxes[1:, 1] + boxes[1:, 3]) / 2 > boxes[:-1, 3]))[: len(boxes)]
    boxes = boxes[np.lexsort((boxes[:, 0], rows))]
    margin = 2 + round(strokes.pen / 2)
    padded = (boxes + margin * np.array([-1, -1, 1, 1])).clip(0, grey.shape[::-1] * 2)
    return [Piece(*entry) for entry in zip(padded, _captions(boxes, words, letter), strict=True)]
