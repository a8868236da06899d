"""Make a large archive with examples, for `benchmarks.scale`.

    python -m benchmarks.archives FOLDER PAGES SET              warped copies of a set's sheets
    python -m benchmarks.archives FOLDER PAGES SET... --distinct      the sets' own sheets, and generated ones

Warped copies are counted by area, in A4 pages at 300 dpi. Generated sheets have other symbols on every second one,
and only every fifth example of the sets goes with them.
Both archives also get two rare symbols, whose places are in `truth.json`, and two absent ones.
"""

import argparse
import io
import math
import shutil
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from benchmarks.labelled import Box, Truth, drawings_of, examples_of, write_truth
from benchmarks.template_matching import read_grey
from indexer.arrays import Array
from symspot.demo.canvas import Canvas, box_of, example_of, posed
from symspot.demo.damage import grey_scan, one_bit_scan
from symspot.demo.symbols import make_symbol
from training.drawing.pages import draw_set
from training.workers import in_processes

A4_PIXELS = 3508 * 2480
#: A sheet is turned by up to these degrees and resized by up to this factor. This share is scanned, half to 1 bit.
MOST_TURN, MOST_RESIZING, SCANNED = 1.5, 1.1, 0.1
#: Made-up symbols. Each rare one is planted on PLANTINGS of the first RARE_SHEETS sheets, however many follow.
RARE = {"rare_valve": make_symbol("valve", "stem"), "rare_pump": make_symbol("circle", "head_in")}
ABSENT = {"absent_funnel": make_symbol("funnel", "knob"), "absent_diamond": make_symbol("diamond", "cross")}
PLANTINGS, RARE_SHEETS = 5, 100
#: Pixels: a planted symbol's least and greatest size, its pen, and the side of the square that it is drawn in.
RARE_SIZES, RARE_PEN, PATCH = (50, 80), 2.5, 160
#: Generated sheets come from the seeds after this one, unseen in training. One set in so many gives an example.
FIRST_SEED, EXAMPLE_EVERY = 10**8, 48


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
        yield Sheet(number, source, size, warp, str(rng.choice([".jpg", ".tif"])) if rng.random() < SCANNED else ".png")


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


def _with_rare(page: Array, number: int) -> list[tuple[str, Box, bool]]:
    """Plant the rare symbols that the sheet of a number is to have, and return their labels."""
    step, rng = RARE_SHEETS // PLANTINGS, np.random.default_rng([2, number])
    rare = [name for offset, name in enumerate(RARE) if number < RARE_SHEETS and number % step == offset]
    return [(name, _plant(page, name, rng), False) for name in rare if min(page.shape) > PATCH]


def _warped(folder: Path, sheet: Sheet) -> Truth:
    page = cv2.warpAffine(read_grey(sheet.source), sheet.warp, sheet.size, borderValue=255)
    labels, rng = _with_rare(page, sheet.number), np.random.default_rng([3, sheet.number])
    (folder / "drawings" / sheet.name).write_bytes(_encode(page, sheet.suffix, rng))
    return {sheet.name: labels}


def _generated(folder: Path, number: int) -> Truth:
    (sheets, examples), labels = draw_set(FIRST_SEED + number, 1), {}
    for page, sheet in enumerate(sheets, 2 * number):
        grey = np.pad(sheet.grey, ((0, 0), (0, 2 * PATCH * (page < RARE_SHEETS))), "maximum")
        labels[f"{page:06}.png"] = _with_rare(grey, page)
        cv2.imwrite(str(folder / "drawings" / f"{page:06}.png"), grey)
    if examples and number % EXAMPLE_EVERY == 0:
        cv2.imwrite(str(folder / "queries" / f"generated-{number}.png"), examples[0].grey)
    return labels


def main() -> None:
    """Write the archive."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pages", type=int)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--distinct", action="store_true")
    arguments = parser.parse_args()
    folder, given = arguments.folder, [(one, path) for one in arguments.sets for path in drawings_of(one)]
    for name in ("drawings", "queries"):
        (folder / name).mkdir(parents=True)
    for source in arguments.sets:
        for path in examples_of(source)[:: 5 if arguments.distinct else 1]:
            shutil.copyfile(path, folder / "queries" / f"{source.name}-{path.name}")
    for name, symbol in (RARE | ABSENT).items():
        cv2.imwrite(str(folder / "queries" / f"{name}.png"), example_of(symbol))
    if arguments.distinct:
        for source, path in given:
            shutil.copyfile(path, folder / "drawings" / f"{source.name}-{path.name}")
        planted = in_processes(partial(_generated, folder), range(-((len(given) - arguments.pages) // 2)))
    else:
        planted = in_processes(partial(_warped, folder), plan_sheets(arguments.sets[0], arguments.pages))
    write_truth(folder, {name: labels for some in planted for name, labels in some.items()})


if __name__ == "__main__":
    main()
