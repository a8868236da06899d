"""A contact sheet: every hit as a small picture, boxed, under the name of its example."""

import math
import os
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.errors import SymspotError, UsageError

SUFFIXES = (".png", ".jpg", ".jpeg")
#: Pixels.
TILE, CAPTION, GAP, HEADING = 120, 18, 6, 34
#: A larger picture is of no use to look at. The heading says so when there are more hits.
MOST_TILES = 5000
_ACCEPTED, _NEAR_MISS, _TEXT, _GROUND = (60, 160, 0), (0, 140, 255), (40, 40, 40), 238  # blue, green, red


class Tile(NamedTuple):
    """One hit."""

    ink: Array  #: a square mask
    corners: Array  #: (2, 2) of the box within it
    score: float
    accepted: bool
    drawing: str
    page: int


def check_picture_path(path: str | os.PathLike[str]) -> None:
    """Refuse a name that no picture can be saved under."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise UsageError(f"{path}: a picture's name must end in one of {', '.join(SUFFIXES)}")
    if not Path(path).parent.is_dir():
        raise UsageError(f"{path}: there is no folder {Path(path).parent}")


def _write(canvas: Array, text: str, x: int, y: int, size: int) -> None:
    cv2.putText(canvas, text, (x, y), _TEXT, cv2.FontFace("sans"), size)


def _draw_tile(tile: Tile) -> Array:
    cell = np.full((TILE + CAPTION, TILE, 3), _GROUND, np.uint8)
    zoom = TILE / len(tile.ink)
    cell[:TILE] = (
        255
        - cv2.resize(tile.ink, (TILE, TILE), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)[..., None]
    )
    first, last = (tile.corners * zoom + [[-2], [2]]).astype(int).tolist()
    cv2.rectangle(cell, first, last, _ACCEPTED if tile.accepted else _NEAR_MISS, 2)
    place = PurePosixPath(tile.drawing).stem + (f" p{tile.page}" if tile.page > 1 else "")
    _write(cell, f"{tile.score:.2f} {place if len(place) <= 15 else '…' + place[-14:]}", 1, TILE + 13, 11)
    return cell


def write_contact_sheet(path: str | os.PathLike[str], sections: Sequence[tuple[str, int, Iterable[Tile]]]) -> None:
    """Save a picture of sections: the example's name, the number of its hits, and their tiles."""
    check_picture_path(path)
    shown = [min(count, max(1, MOST_TILES // len(sections))) for _, count, _ in sections]
    columns, bands = max(8, math.ceil(math.sqrt(sum(shown)))), []
    for (name, count, tiles), drawn in zip(sections, shown, strict=True):
        height = HEADING + math.ceil(drawn / columns) * (TILE + CAPTION + GAP)
        band = np.full((height, GAP + columns * (TILE + GAP), 3), _GROUND, np.uint8)
        _write(
            band,
            f"{name}: {count} found" + (f", the best {drawn} shown" if drawn < count else ""),
            GAP,
            HEADING - 11,
            17,
        )
        for number, tile in enumerate(islice(tiles, drawn)):
            x, y = GAP + number % columns * (TILE + GAP), HEADING + number // columns * (TILE + CAPTION + GAP)
            band[y : y + TILE + CAPTION, x : x + TILE] = _draw_tile(tile)
        bands.append(band)
    try:
        Path(path).write_bytes(cv2.imencode(Path(path).suffix.lower(), np.vstack(bands))[1].tobytes())
    except OSError as error:
        raise SymspotError(f"{path} cannot be written: {error.strerror}") from None
