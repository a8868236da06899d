"""The CPU time of a search on sheets that are all hatching, halftone or text, and on four times their area.

python -m benchmarks.traps SET      (its examples are searched for)
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.labelled import examples_of
from benchmarks.speed import cpu_seconds
from indexer.arrays import Array
from indexer.extraction import extract_page
from indexer.store.shard import make_shard
from retrieval.options import Options
from retrieval.query.example import load_example
from retrieval.search import find_places
from symspot.demo.damage import one_bit_scan
from training.drawing.lettering import Font, random_word
from training.drawing.scene import Mark, paint, reproduce, text_mark
from training.searches import as_page

#: Pixels at 300 dpi: an A4 sheet, the pitch of the hatching, and the height of the text. The skew is in degrees.
A4, PITCH, LETTER, SKEW = (2480, 3508), 24, 26, 0.4


def hatching(shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """Return scanned cross-hatching."""
    side, skew = max(shape) + 4 * PITCH, np.exp(1j * np.radians(SKEW))
    rows = [np.array([-side, side]) + 1j * at for at in range(-side, side, PITCH)]
    return one_bit_scan(paint([Mark([skew * way * row for way in (1, 1j) for row in rows], 2.5)], 0, shape, 2), rng)


def halftone(shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """Return a screened picture of slowly changing greys."""
    greys = rng.uniform(90, 250, (shape[0] // 300, shape[1] // 300)).astype(np.uint8)
    return reproduce(cv2.resize(greys, shape[::-1]), "halftone", np.random.default_rng(1))


def text(shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """Return lines of capitals and figures."""
    marks = []
    for y in range(2 * LETTER, shape[0], 2 * LETTER):
        words = " ".join(random_word(rng, int(rng.integers(2, 9))) for _ in range(shape[1] // LETTER // 5))
        marks.append(text_mark(words, Font(-2, 0.9, 0), complex(shape[1] / 2, y), LETTER, 2.5, 1.0))
    return paint(marks, 0, shape, 2)


def main(folder: Path) -> None:
    """Run the benchmark."""
    cv2.setNumThreads(1)
    examples, rng = [load_example(path) for path in examples_of(folder)], np.random.default_rng(0)
    print("| sheet | median example, s | slowest, s | four times the area: median; slowest |\n|---|---|---|---|")
    sheets: list[Callable[..., Array]] = [hatching, halftone, text]
    for draw in sheets:
        shards = [make_shard([extract_page("", 1, as_page(draw((A4[0] * k, A4[1] * k), rng)))]) for k in (1, 2)]
        find_places(examples[0], shards[0], Options())  # loads the kernels
        one, four = (
            np.array([cpu_seconds(partial(find_places, example, shard, Options())) for example in examples])
            for shard in shards
        )
        slowest = f"{one.max():.2f} (`{Path(examples[one.argmax()].name).stem}`)"
        print(f"| {draw.__name__} | {np.median(one):.3f} | {slowest} | {np.median(four):.3f}; {four.max():.2f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
