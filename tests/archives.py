"""Small archives that tests may change."""

import numpy as np
from PIL import Image

import symspot
from symspot.demo.archive import SYMBOLS
from symspot.demo.pages import Style, draw_page


def draw(path, seed):
    """Write a small drawing with one valve, in a pose that depends on the seed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    page, _ = draw_page([("valve", SYMBOLS["valve"])], Style(crossings=0), np.random.default_rng(seed))
    Image.fromarray(page).save(path)


def draw_many(folder, count):
    for number in range(count):
        draw(folder / f"{number:02}.png", number)
    return folder


def hits_in(index, example):
    with symspot.connect(index) as client:
        return sorted(client.search(example, near_misses=True), key=lambda hit: (hit.drawing, hit.page, hit.box))


def drawings_hit(index, example):
    return sorted(hit.drawing for hit in hits_in(index, example) if hit.accepted)
