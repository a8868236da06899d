"""Grow a labelled set into a labelled archive of any size, in which no two pages are alike.

python -m benchmarks.archives SET FOLDER PAGES

A page is the area of an A4 at 300 dpi. A sheet depends on its number alone, so a small archive is the start of a
large one, and sheets that are in FOLDER already are kept.
"""

import io
import math
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from benchmarks.labelled import Box, drawings_of, read_truth, write_truth
from benchmarks.template_matching import read_grey
from indexer.arrays import Array
from symspot.demo.canvas import Canvas, box_of, example_of, posed
from symspot.demo.damage import grey_scan, one_bit_scan
from symspot.demo.symbols import make_symbol

A4_PIXELS = 3508 * 2480
#: A sheet is turned by up to these degrees and resized by up to this factor. This share is scanned, half to 1 bit.
MOST_TURN, MOST_RESIZING, SCANNED = 1.5, 1.1, 0.1
#: Made-up symbols. Each rare one is planted on PLANTINGS of the first RARE_SHEETS sheets, however many follow.
RARE = {"rare_valve": make_symbol("valve", "stem"), "rare_pump": make_symbol("circle", "head_in")}
ABSENT = {"absent_funnel": make_symbol("funnel", "knob"), "absent_diamond": make_symbol("diamond", "cross")}
PLANTINGS, RARE_SHEETS = 5, 100
#: Pixels: a planted symbol's least and greatest size, its pen, and the side of the square that it is drawn in.
RARE_SIZES, RARE_PEN, PATCH = (50, 80), 2.5, 160


class Sheet(NamedTuple):
    """How one sheet of the archive is made."""

    number: int
    source: Path
    size: tuple[int, int]
    warp: Array
    suffix: str

    @property
    def name(self) -> str:
        """Its file's name."""
        return f"{self.number:06}-{self.source.stem}{self.suffix}"


def plan_sheets(folder: Path, pages: float) -> Iterator[Sheet]:
    """Yield sheets until their area is that of `pages`."""
    sources, area = [(path, Image.open(path).size) for path in drawings_of(folder)], 0
    for number in count():
        if area >= pages * A4_PIXELS:
            return
        rng, (turn, place) = np.random.default_rng([0, number]), divmod(number, len(sources))
        source, (width, height) = sources[np.random.default_rng([1, turn]).permutation(len(sources))[place]]
        scale = MOST_RESIZING ** rng.uniform(-1, 1)
        warp = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-MOST_TURN, MOST_TURN), scale)
        warp[:, 2] += np.multiply((width, height), (scale - 1) / 2)
        size = round(width * scale), round(height * scale)
        area += math.prod(size)
        yield Sheet(number, source, size, warp, rng.choice([".jpg", ".tif"]) if rng.random() < SCANNED else ".png")


def _moved(box: Box, warp: Array) -> Box:
    corners = np.array([[x, y, 1] for x in box[::2] for y in box[1::2]]) @ warp.T
    return [*corners.min(axis=0), *corners.max(axis=0)]


def _plant(page: Array, name: str, rng: np.random.Generator) -> Box:
    """Draw a rare symbol on the blankest of some places, and return its box."""
    places = rng.integers(0, np.subtract(page.shape, PATCH), (50, 2))
    top, left = max(places.tolist(), key=lambda at: page[at[0] : at[0] + PATCH, at[1] : at[1] + PATCH].mean())
    canvas = Canvas(PATCH, PATCH, RARE_PEN)
    canvas.draw(symbol := posed(RARE[name], PATCH * (0.5 + 0.5j), rng.uniform(*RARE_SIZES), rng.uniform(0, 360)))
    patch = page[top : top + PATCH, left : left + PATCH]
    np.minimum(patch, canvas.picture(), out=patch)
    return np.add(box_of(symbol, RARE_PEN), [left, top] * 2).tolist()


def _encode(page: Array, suffix: str, rng: np.random.Generator) -> bytes:
    if suffix == ".png":
        return cv2.imencode(suffix, page, [cv2.IMWRITE_PNG_COMPRESSION, 6])[1].tobytes()
    file = io.BytesIO()
    if suffix == ".jpg":
        Image.fromarray(grey_scan(page, rng)).save(file, "JPEG", quality=65)
    else:
        Image.fromarray(one_bit_scan(page, rng) > 0).save(file, "TIFF", compression="group4")
    return file.getvalue()


def _draw(sheet: Sheet, path: Path) -> list[tuple[str, Box, bool]]:
    """Write a sheet unless it is there, and return the labels of what is planted on it."""
    step = RARE_SHEETS // PLANTINGS
    rare = [name for offset, name in enumerate(RARE) if sheet.number < RARE_SHEETS and sheet.number % step == offset]
    if path.exists() and not rare:
        return []
    rng = np.random.default_rng([2, sheet.number])
    page = cv2.warpAffine(read_grey(sheet.source), sheet.warp, sheet.size, borderValue=255)
    labels = [(name, _plant(page, name, rng), False) for name in rare]
    if not path.exists():
        draft = path.parent.with_name(f"{path.name}.draft")
        draft.write_bytes(_encode(page, sheet.suffix, rng))
        draft.rename(path)
    return labels


def generate(source: Path, folder: Path, pages: float) -> list[Sheet]:
    """Write a labelled set with the source's examples, and those of RARE and ABSENT."""
    sheets, truth = list(plan_sheets(source, pages)), read_truth(source)
    (folder / "drawings").mkdir(parents=True, exist_ok=True)
    (folder / "queries").mkdir(exist_ok=True)
    for path in (source / "queries").iterdir():
        shutil.copyfile(path, folder / "queries" / path.name)
    for name, symbol in (RARE | ABSENT).items():
        cv2.imwrite(str(folder / "queries" / f"{name}.png"), example_of(symbol))
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        planted = list(pool.map(_draw, sheets, [folder / "drawings" / sheet.name for sheet in sheets]))
    labels = {
        sheet.name: [(name, _moved(box, sheet.warp), alike) for name, box, alike in truth[sheet.source.stem]] + extra
        for sheet, extra in zip(sheets, planted, strict=True)
    }
    write_truth(folder, labels)
    return sheets


if __name__ == "__main__":
    print(len(generate(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))), "sheets")
