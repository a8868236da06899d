"""Pictures of hits: one alone, or all of them boxed on a contact sheet under the name of their example."""

import math
import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Literal

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.errors import UsageError
from indexer.reading.page import Box, Page
from retrieval.query.example import prepare_example
from retrieval.query.layers import OF_BODY, OF_LEAD, OF_TEXT, TONE
from retrieval.results.hit_table import Hit, HitTable
from retrieval.results.pages import Pages
from retrieval.results.rendering import encode_png, render_square, write_text
from retrieval.results.saving import check_destination, save_file

SUFFIXES = (".png", ".jpg", ".jpeg")
#: Pixels.
TILE, CAPTION, GAP, HEADING = 120, 18, 6, 34
#: A picture of a hit shows this much round it, as a share of its longer side.
MARGIN = 0.25
#: A larger picture is of no use to look at. The heading says so when there are more hits.
MOST_TILES = 5000
_ACCEPTED, _NEAR_MISS, _GROUND = (60, 160, 0), (0, 140, 255), 238  # blue, green, red
_LETTERING, _STRAY = (220, 90, 20), (200, 200, 235)


def surroundings(pages: Pages, drawing: str, page: int, box: Box, side: int) -> tuple[Array, Array]:
    """Return a square picture of a box and what is round it, and the box's (2, 2) corners in that."""
    sheet = pages.sheet(drawing, page)
    reach = max(sheet.width, sheet.height)
    corners = np.nan_to_num(pages.to_pixels(drawing, page, box)).clip(-reach, 2 * reach).reshape(2, 2)
    span = max(1, round((corners[1] - corners[0]).max() * (1 + 2 * MARGIN)))
    left, top = (corners.mean(axis=0) - span / 2).astype(int).tolist()
    return render_square(sheet, left, top, span, side, coloured=True), (corners - [left, top]) * side / span


def crop_hits(pages: Pages, hits: HitTable) -> list[bytes]:
    """Return the ink in each hit's box as a grey PNG file, in which a line of any colour is dark."""
    return [encode_png(pages.cut(hit.drawing, hit.page, hit.box).grey) for hit in hits]


def draw_roles(picture: Page) -> Array:
    """Return an example with its lettering in blue, and pale where its ink is taken for no part of the symbol."""
    example, shown = prepare_example("", picture), np.full((*picture.grey.shape, 3), 255, np.uint8)
    (left, top), (height, width) = example.crop_corner, example.picture.grey.shape
    planes = cv2.resize(example.layers.planes, (width, height))
    symbol, text = planes[..., [OF_BODY, OF_LEAD]].sum(axis=2, keepdims=True), planes[..., [OF_TEXT]]
    ink = symbol * 255 + text * np.subtract(255, _LETTERING) + (1 - symbol - text) * np.subtract(255, _STRAY)
    shown[top : top + height, left : left + width] = 255 - (planes[..., [TONE]] * ink).clip(0, 255)
    return shown


def _draw_tile(pages: Pages, hit: Hit) -> Array:
    cell = np.full((TILE + CAPTION, TILE, 3), _GROUND, np.uint8)
    picture, corners = surroundings(pages, hit.drawing, hit.page, hit.box, TILE)
    cell[:TILE] = np.atleast_3d(picture)
    first, last = np.add(corners, [[-2], [2]]).astype(int).tolist()
    cv2.rectangle(cell, first, last, _ACCEPTED if hit.accepted else _NEAR_MISS, 2)
    place = PurePosixPath(hit.drawing).stem + (f" p{hit.page}" if hit.page > 1 else "")
    write_text(cell, f"{hit.score:.2f} {place if len(place) <= 15 else '…' + place[-14:]}", 1, TILE + 13, 11)
    return cell


def contact_sheet(
    pages: Pages, results: list[HitTable], totals: list[int], form: Literal[".png", ".jpg"] = ".png"
) -> bytes:
    """Return a picture of each example's hits, which are the best of so many in all."""
    if not 0 < len(results) == len(totals) <= MOST_TILES or sum(map(len, results)) > MOST_TILES:
        raise UsageError(f"a contact sheet takes up to {MOST_TILES:,} hits, and a total for each example")
    columns, bands = max(8, math.ceil(math.sqrt(sum(map(len, results))))), []
    for hits, total in zip(results, totals, strict=True):
        height = HEADING + math.ceil(len(hits) / columns) * (TILE + CAPTION + GAP)
        band = np.full((height, GAP + columns * (TILE + GAP), 3), _GROUND, np.uint8)
        heading = f"{hits.query}: {total} found" + (f", the best {len(hits)} shown" if len(hits) < total else "")
        write_text(band, heading, GAP, HEADING - 11, 17)
        for number, hit in enumerate(hits):
            x, y = GAP + number % columns * (TILE + GAP), HEADING + number // columns * (TILE + CAPTION + GAP)
            band[y : y + TILE + CAPTION, x : x + TILE] = _draw_tile(pages, hit)
        bands.append(band)
    return cv2.imencode(form, np.vstack(bands))[1].tobytes()


def check_picture_path(path: str | os.PathLike[str]) -> None:
    """Refuse a name that no picture can be saved under."""
    check_destination(path, "a picture", SUFFIXES)


def write_contact_sheet(path: str | os.PathLike[str], results: Sequence[HitTable]) -> None:
    """Save a picture of the hits of one or more examples in the same pages."""
    check_picture_path(path)
    shown = [hits[: max(1, MOST_TILES // len(results))] for hits in results]
    form = ".png" if Path(path).suffix.lower() == ".png" else ".jpg"
    save_file(path, results[-1].pages.run(contact_sheet, results=shown, totals=[*map(len, results)], form=form))
