"""Words from pixels, by RapidOCR: PaddleOCR's networks on ONNX Runtime. They come in its wheel."""

import functools
import importlib.util
import itertools
import math
import re
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.errors import UsageError
from indexer.reading.page import NO_WORDS, Words
from indexer.reading.words import LEAST_WORD_CONTRAST, boxes_through, shown_words

#: Pixels. Lines of text are looked for in tiles of this side, which overlap by more than a long word.
TILE, OVERLAP = 1600, 256
#: A reading with less confidence, from 0 to 1, is of something other than text.
LEAST_CONFIDENCE = 0.7
#: A turned line is read upwards first, as drawings are lettered. Below this confidence it is tried the other way.
SURE = 0.95
#: The other way must be this much surer: 6 and 9 are each other upside down.
UPRIGHT_BONUS = 0.05
#: A line this many times taller than wide is turned. Up to the second ratio it may be one upright letter.
TURNED, SURELY_TURNED = 1.1, 2.0
#: The finder's box has this share of its height as margin on each side.
BOX_MARGIN = 0.15
#: A line is not read if the file's own text covers this share of its box.
KNOWN_SHARE = 0.2
#: Pixels. The finder takes nothing narrower.
SMALLEST_TILE = 32

#: Symbols get read as punctuation, or as one Chinese character.
_WORD = re.compile(r"[0-9A-Za-z]|[^\W_]{2}")


def check_ocr() -> None:
    """Say how to get the engine, if it is missing."""
    if not all(map(importlib.util.find_spec, ("rapidocr", "onnxruntime"))):
        raise UsageError("reading words from pictures needs an extra: pip install 'symspot[ocr]'")


@functools.cache
def _engine(finds: bool) -> Any:
    """Return the engine that finds lines of text, or the one that reads a line."""
    check_ocr()
    from rapidocr import RapidOCR

    params = {
        "Global.log_level": "critical",
        "Global.use_cls": False,
        "Global.use_preprocess_img": False,
        "Global.use_vertical_padding": False,
        "Det.limit_side_len": 32,  # or it enlarges small tiles
        "Rec.rec_img_shape": [3, 48, 96],  # or it pads each short tag to the length of a sentence
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # pages are spread over the cores
    }
    return RapidOCR(params=params | {"Global.use_det": finds, "Global.use_rec": not finds})


def _cuts(length: int) -> Iterator[tuple[int, int, float, float]]:
    """Yield each tile's start and end along one side, and the range in which it is the one that counts."""
    count = max(1, math.ceil((length - OVERLAP) / (TILE - OVERLAP)))
    step = (length - OVERLAP) / count
    for k in range(count):
        start, end = round(k * step), round((k + 1) * step) + OVERLAP
        yield start, end, start + OVERLAP / 2 if k else -math.inf, end - OVERLAP / 2 if k < count - 1 else math.inf


def _recognize(line: Array) -> tuple[str, float]:
    result = _engine(finds=False)(cv2.cvtColor(np.ascontiguousarray(line), cv2.COLOR_GRAY2BGR))
    return (result.txts[0], float(result.scores[0])) if getattr(result, "txts", None) else ("", 0.0)


def _read_line(tile: Array, corners: Array) -> Words:
    """Read the text in a rectangle of any slant, given clockwise from its top left corner."""
    width, height = (float(np.linalg.norm(corners[k] - corners[0])) for k in (1, 3))
    turns = (3, 1) if height > SURELY_TURNED * width else (3, 0, 1) if height > TURNED * width else (0, 2)
    best, text, to_tile, size = LEAST_CONFIDENCE, "", np.eye(2, 3), (0, 0)
    for turn in turns:
        start, end, _, below = np.roll(corners, -turn, axis=0)
        long, high = (max(1, round(side)) for side in ((height, width) if turn % 2 else (width, height)))
        matrix = np.column_stack([(end - start) / long, (below - start) / high, start])
        line = cv2.warpAffine(
            tile, matrix, (long, high), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderValue=(255,)
        )
        read, confidence = _recognize(line)
        if confidence > best:
            best, text, to_tile, size = confidence + UPRIGHT_BONUS, read, matrix, (long, high)
        if best >= SURE:
            break
    margin, words = (
        BOX_MARGIN * min(size),
        [word for word in re.finditer(r"\S+", text) if _WORD.search(word[0])],
    )
    xs = np.linspace(margin, size[0] - margin, len(text) + 1)
    boxes = np.array([(xs[word.start()], margin, xs[word.end()], size[1] - margin) for word in words])
    return Words(boxes_through(boxes, to_tile), [word[0] for word in words])


def _is_known(box: Array, known: Words) -> bool:
    """Say whether the file's own text fills much of a box."""
    sides = np.minimum(known.boxes[:, 2:], box[2:]) - np.maximum(known.boxes[:, :2], box[:2])
    return bool(sides.clip(0).prod(axis=1).sum() > KNOWN_SHARE * (box[2:] - box[:2]).prod())


def add_read_words(grey: Array, known: Words) -> Words:
    """Return the words that a file holds as text, and those that can be read besides on its page of dark ink."""
    boxes, texts = [known.boxes], list(known.texts)
    for (top, bottom, *rows), (left, right, *columns) in itertools.product(*map(_cuts, grey.shape)):
        tile, corner = np.ascontiguousarray(grey[top:bottom, left:right]), np.array([left, top] * 2)
        if min(tile.shape) < SMALLEST_TILE or np.ptp(tile) < LEAST_WORD_CONTRAST:
            continue
        found = getattr(_engine(finds=True)(cv2.cvtColor(tile, cv2.COLOR_GRAY2BGR)), "boxes", None)
        for corners in () if found is None else np.asarray(found, float):
            box = np.concatenate([corners.min(axis=0), corners.max(axis=0)]) + corner
            if box[2] < columns[0] or box[0] > columns[1] or box[3] < rows[0] or box[1] > rows[1]:
                continue
            words = NO_WORDS if _is_known(box, known) else _read_line(tile, corners)
            for place, text in zip(words.boxes + corner, words.texts, strict=True):
                x, y = (place[:2] + place[2:]) / 2
                if columns[0] <= x < columns[1] and rows[0] <= y < rows[1]:
                    boxes.append(place[None])
                    texts.append(text)
    return shown_words(Words(np.concatenate(boxes), texts), grey)
