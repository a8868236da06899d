"""The demo's archive: a few pages of symbols, turned, resized and crossed by lines, saved in several formats."""

from pathlib import Path

import numpy as np
from PIL import Image

from symspot.demo.canvas import example_of
from symspot.demo.damage import grey_scan, one_bit_scan
from symspot.demo.pages import Style, draw_page
from symspot.demo.symbols import make_symbol

SYMBOLS = {
    "valve": make_symbol("valve"),
    "ball_valve": make_symbol("valve", "dot"),
    "pump": make_symbol("circle", "head_in"),
    "resistor": make_symbol("zigzag"),
    "capacitor": make_symbol("plates"),
    "gate": make_symbol("dome", height=0.8),
}
#: The ones that the demo searches for. The valve has a near twin that must not be found.
EXAMPLES = ("valve", "pump", "resistor")


def draw_archive(archive: Path, examples: Path) -> dict[Path, int]:
    """Write the drawings and the examples. Return how often each example was drawn."""
    rng = np.random.default_rng(0)
    style = Style(sizes=(45, 100), crossings=0.4)
    pages, truths = zip(*(draw_page(2 * list(SYMBOLS.items()), style, rng) for _ in range(4)), strict=True)
    archive.mkdir(parents=True, exist_ok=True)
    examples.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pages[0]).save(archive / "plot.png")
    Image.fromarray(pages[1]).save(archive / "print.pdf", resolution=300, quality=95)
    Image.fromarray(grey_scan(pages[2], rng)).save(archive / "grey-scan.jpg", quality=90)
    Image.fromarray(one_bit_scan(pages[3], rng)).convert("1").save(archive / "1-bit-scan.tif", compression="group4")
    for name in EXAMPLES:
        Image.fromarray(example_of(SYMBOLS[name])).save(examples / f"{name}.png")
    return {
        examples / f"{name}.png": sum(instance.name == name for truth in truths for instance in truth)
        for name in EXAMPLES
    }
