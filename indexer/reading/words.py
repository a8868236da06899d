"""Letters with boxes to words with boxes, for every format that holds text."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from indexer.arrays import Array
from indexer.reading.page import NO_WORDS, Words

#: Letters further apart than this share of the larger one's longer side are in two words, space or no space.
WIDEST_LETTER_GAP = 0.9
#: Grey levels. A word whose box shows less contrast is hidden, clipped away or painted over.
LEAST_WORD_CONTRAST = 24


def boxes_through(boxes: Array, matrix: Array) -> Array:
    """Return the upright boxes round (n, 4) boxes under a (2, 3) affine map, or under one map each."""
    corners = np.asarray(boxes, float).reshape(-1, 4)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    corners = corners @ matrix[..., :2].swapaxes(-1, -2) + matrix[..., None, :, 2]
    return np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1)


def plain_text(text: str) -> str:
    """Return text with one spelling for each accent and ligature, and only characters that print."""
    if text.startswith("\xfe\xff"):  # KiCad's PDFs spell UTF-16 out, byte by byte, in a font of one byte a letter
        text = text.encode("latin-1", "ignore").decode("utf-16", "ignore")
    text = unicodedata.normalize("NFC", text)
    return "".join(
        unicodedata.normalize("NFKC", c) if "\ufb00" <= c <= "\ufb06" else c for c in text if c.isprintable()
    )


def join_letters(letters: Sequence[str], boxes: Array) -> Words:
    """Return the words that letters in reading order make. White space and wide gaps part them."""
    inked = np.array([not letter.isspace() for letter in letters], bool)
    if not inked.any():
        return NO_WORDS
    sizes = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
    gaps = np.maximum(boxes[1:, :2] - boxes[:-1, 2:], boxes[:-1, :2] - boxes[1:, 2:]).max(axis=1)
    parted = ~inked[:-1] | (gaps > WIDEST_LETTER_GAP * np.maximum(sizes[1:], sizes[:-1]))
    starts = np.flatnonzero(np.insert(parted, 0, True)[inked])
    kept, boxes = [letter for letter in letters if not letter.isspace()], boxes[inked]
    texts = ["".join(kept[start:end]) for start, end in zip(starts, [*starts[1:], len(kept)], strict=True)]
    return Words(
        np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)]), texts
    )


def shown_words(words: Words, grey: Array) -> Words:
    """Return the words that a viewer sees on a page, each once: plotters overstrike for bold."""
    height, width = grey.shape
    windows = (np.nan_to_num(words.boxes) + np.array([-1, -1, 2, 2])).clip(0, [width, height] * 2).astype(int)
    kept: dict[tuple[str, int, int], int] = {}
    for number, (left, top, right, bottom) in enumerate(windows.tolist()):
        under, text = grey[top:bottom, left:right], plain_text(words.texts[number])
        if text and under.size and under.max() - under.min() >= LEAST_WORD_CONTRAST:
            kept.setdefault((text, left >> 2, top >> 2), number)
    return Words(words.boxes[list(kept.values())].astype(np.float32), [text for text, _, _ in kept])
