"""A picture of answers: each image, and beside it the models that were found for it."""

import os
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.errors import UsageError
from retrieval.results.picture import CAPTION, GAP, MOST_TILES, TILE, check_picture_path
from retrieval.results.rendering import write_text
from retrieval.results.saving import save_file

#: Tiles in a row, unless one image has more models.
COLUMNS = 12
#: The longest caption, in characters.
LONGEST_CAPTION = 19
_GROUND = 225

#: A grey picture or a PNG, or nothing; and its caption.
Shown = tuple[Array | bytes | None, str]


def thumbnail(grey: Array) -> Array:
    """Return a picture at the size of a tile."""
    zoom = TILE / max(grey.shape)
    size = [max(1, round(length * zoom)) for length in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)


def check_naming_picture(path: str | os.PathLike[str], tiles: int) -> None:
    """Refuse a picture that cannot be saved, or would be too large to look at."""
    check_picture_path(path)
    if tiles > MOST_TILES:
        raise UsageError(f"{path} would show {tiles:,} symbols, and the most is {MOST_TILES:,}; give fewer images")


def _draw(canvas: Array, shown: Shown, x: int, y: int) -> None:
    picture, caption = shown
    canvas[y : y + TILE, x : x + TILE] = 255
    if picture is not None:
        grey = cv2.imdecode(np.frombuffer(picture, np.uint8), 0) if isinstance(picture, bytes) else picture
        small = thumbnail(np.asarray(grey))
        top, left = y + (TILE - small.shape[0]) // 2, x + (TILE - small.shape[1]) // 2
        canvas[top : top + small.shape[0], left : left + small.shape[1]] = small
    text = caption if len(caption) <= LONGEST_CAPTION else caption[: LONGEST_CAPTION - 1] + "…"
    write_text(canvas, text, x + 1, y + TILE + 13, 11)


def write_naming_picture(path: str | os.PathLike[str], groups: Sequence[Sequence[Shown]]) -> None:
    """Save groups of pictures, each being an image and then its models."""
    longest = max(map(len, groups))
    abreast = min(len(groups), max(1, COLUMNS // longest))
    width, height = longest * (TILE + 1) + 3 * GAP, TILE + CAPTION + GAP
    canvas = np.full((GAP + height * -(-len(groups) // abreast), width * abreast - GAP), _GROUND, np.uint8)
    for number, group in enumerate(groups):
        for column, shown in enumerate(group):
            _draw(canvas, shown, GAP + number % abreast * width + column * (TILE + 1), GAP + number // abreast * height)
    save_file(path, cv2.imencode(Path(path).suffix.lower(), canvas)[1].tobytes())
