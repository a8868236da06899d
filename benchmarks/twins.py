"""Write a labelled set of made-up near twins on clean, scanned and overprinted pages.

python -m benchmarks.twins FOLDER [SEED]
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks.labelled import Truth, write_truth
from symspot.demo.canvas import example_of
from symspot.demo.damage import grey_scan, one_bit_scan
from symspot.demo.pages import Style, draw_page
from symspot.demo.symbols import MARKS, OUTLINES, can_carry, make_symbol

TWINS = 3
#: Style, damage, and how much the size of a mark may differ from the example's, as between draughtsmen.
PAGES = [
    (Style((22, 40), 2.0, any_angle=False, crossings=0.15), None, 0.0),
    (Style((35, 80), 2.2, crossings=0.5), None, 0.0),
    (Style((70, 130), 4.0, crossings=0.3, overprints=0.1), None, 0.0),
    (Style((35, 55), 2.2, any_angle=False, stretch=0.25, crossings=0.0), None, 0.2),
    (Style((18, 36), 1.6, any_angle=False, crossings=0.05), one_bit_scan, 0.0),
    (Style((18, 36), 1.6, any_angle=False, crossings=0.05), grey_scan, 0.0),
    (Style((30, 60), 1.8, crossings=0.15), one_bit_scan, 0.0),
    (Style((80, 130), 2.6, crossings=0.6, overprints=0.3), grey_scan, 0.0),
    (Style((150, 220), 6.0, any_angle=False, crossings=0.1), None, 0.0),
]


def write_set(folder: Path, seed: int) -> None:
    """Write `drawings/`, `queries/` and `truth.json`."""
    rng = np.random.default_rng(seed)
    recipes = {}
    for outline in OUTLINES:
        height, leads = rng.uniform(0.45, 0.85), int(rng.integers(3))
        marks = [mark for mark in rng.permutation(MARKS[1:]) if can_carry(outline, mark)][:TWINS]
        for mark in [*marks, "plain"] if leads else marks:
            recipes[f"{outline}_{mark}"] = (outline, mark, height, rng.uniform(0.24, 0.34), leads)
    for name in ("drawings", "queries"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, recipe in recipes.items():
        size = np.exp(rng.uniform(np.log(35), np.log(220)))
        picture = example_of(make_symbol(*recipe), size, max(2.0, size * rng.uniform(0.012, 0.05)))
        cv2.imwrite(str(folder / "queries" / f"{name}.png"), picture)
    truth: Truth = {}
    for number, (style, damage, variety) in enumerate(2 * PAGES):
        symbols = [
            (name, make_symbol(outline, mark, height, size * (1 + variety * rng.uniform(-1, 1)), leads))
            for name, (outline, mark, height, size, leads) in recipes.items()
        ]
        page, instances = draw_page(symbols, style, rng)
        drawing = f"page{number // len(PAGES)}_{number % len(PAGES)}.png"
        cv2.imwrite(str(folder / "drawings" / drawing), damage(page, rng) if damage else page)
        truth[drawing] = [(instance.name, instance.box, False) for instance in instances]
    write_truth(folder, truth)


if __name__ == "__main__":
    write_set(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
